"""Calendar patterns: a year, a month, a day and a weekday, each of which may be any."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import combinations

import numpy as np

from footfall.kernels import Bools

Pattern = tuple[int | None, ...]

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_RANGES = (range(1, 10_000), range(1, 13), range(1, 32))
FEWEST_DAYS = 3  # that a discovered pattern must select


def parse_pattern(text: str) -> Pattern:
    """
    >>> parse_pattern("2026/*/*/sat"), parse_pattern("Monday")
    ((2026, None, None, 5), (None, None, None, 0))
    """
    parts = [part.strip() for part in str(text).split("/")]
    *numbers, weekday = ["*", "*", "*", *parts] if len(parts) == 1 else parts
    names = [n for n, name in enumerate(_WEEKDAYS) if weekday.title() in (name[:2], name[:3], name)]
    valid = len(numbers) == 3 and all(
        part == "*" or (part.isdecimal() and int(part) in allowed)
        for part, allowed in zip(numbers, _RANGES, strict=True)
    )
    if not valid or not (names or weekday == "*"):
        raise ValueError("write YEAR/MONTH/DAY/WEEKDAY with * for any, such as 2026/*/*/Sat")
    return (*(None if part == "*" else int(part) for part in numbers), names[0] if names else None)


def pattern_text(pattern: Pattern) -> str:
    *numbers, weekday = pattern
    parts = ["*" if number is None else str(number) for number in numbers]
    return "/".join([*parts, "*" if weekday is None else _WEEKDAYS[weekday][:3]])


def _fields(days: Sequence[date]) -> np.ndarray:
    return np.array([(day.year, day.month, day.day, day.weekday()) for day in days]).reshape(-1, 4)


def selected(pattern: Pattern, days: Sequence[date]) -> Bools:
    fixed = [n for n, value in enumerate(pattern) if value is not None]
    return np.asarray((_fields(days)[:, fixed] == [pattern[n] for n in fixed]).all(axis=1))


def all_patterns(days: Sequence[date]) -> Iterator[tuple[Pattern, Bools]]:
    """Every pattern with enough days. Of those that select the same days, the most general."""
    fields, seen = _fields(days), set()
    for count in range(4):
        for fixed in combinations((3, 2, 1, 0), count):
            values, which = np.unique(fields[:, list(fixed)], axis=0, return_inverse=True)
            for number, row in enumerate(values.tolist()):
                chosen = which.ravel() == number
                if chosen.sum() >= FEWEST_DAYS and chosen.tobytes() not in seen:
                    seen.add(chosen.tobytes())
                    yield tuple(dict(zip(fixed, row, strict=True)).get(n) for n in range(4)), chosen
