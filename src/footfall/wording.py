"""Numbers and lists as they read in messages and in the report."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from typing import Any

_LONGEST_QUOTE = 60


def quoted(value: object) -> str:
    """A user's value for a message: short, and with control characters made visible."""
    text = str(value)
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…")


def listed(words: Iterable[str], last: str = "and", most: int = 12) -> str:
    """
    >>> listed(["a", "b", "c"]), listed("abcd", most=2)
    ('a, b and c', 'a, b and 2 more')
    """
    names = list(words)
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return f" {last} ".join([", ".join(names[:-1]), names[-1]] if len(names) > 1 else names)


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """
    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def unused_rows(accounts: Mapping[str, Any]) -> Iterator[str]:
    """From a manifest's `rows`."""
    for name, rows in accounts.items():
        if rows["not_used"]:
            reasons = ", ".join(f"{why}: {count:,}" for why, count in rows["not_used"].items())
            yield f"Used {rows['used']:,} of {rows['read']:,} rows of {name} ({reasons})."


def duration(seconds: float) -> str:
    """
    >>> [duration(s) for s in (0.8, 45, 1800, 3599, 4500)]
    ['0.8 s', '45 s', '30 min', '1 h', '1 h 15 min']
    """
    if seconds < 10:
        return f"{seconds:.2g} s"
    if seconds < 100:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    parts = [f"{hours:,} h" * (hours > 0), f"{minutes} min" * (minutes > 0)]
    return " ".join(filter(None, parts))


def percent(share: float) -> str:
    """
    >>> [percent(s) for s in (0, 0.0002, 0.034, 0.5)]
    ['0%', '<0.1%', '3.4%', '50%']
    """
    if 0 < share < 0.001:
        return "<0.1%"
    return f"{share:.1%}" if 0 < share < 0.095 else f"{share:.0%}"


def day(value: date) -> str:
    """
    >>> day(date(2026, 3, 2))
    '2 Mar 2026'
    """
    return f"{value.day} {value:%b %Y}"
