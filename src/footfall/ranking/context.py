"""Choosing the context columns: those known before a click, and not those that describe it."""

import difflib
import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.io.ids import as_text, clean_text
from footfall.ranking.features import Column, as_number
from footfall.ranking.logs import Logs
from footfall.wording import listed, quoted

MAX_CONTEXT = 40  # columns
_SETTLED = 0.95  # the share of wrong guesses at one column that knowing another must mend
_FEWEST_WRONG = 20  # with fewer, that share is chance
_SAMPLE = 50_000
_MOST_CODES = 100  # whole numbers with more values than this are amounts
_BANDS = 8
# These are known before a click, however well they foretell it.
_SURELY_CONTEXT = r"(?i)(device|platform|os|browser|country|language|locale|screen|channel)"


def choose_columns(logs: Logs, named: Sequence[str] | None) -> tuple[Column, ...]:
    """Those named, or else all the other columns but those that give the answer away."""
    names = logs.columns if named is None else _found(named, logs.columns)
    if len(names) > MAX_CONTEXT:
        raise InputError(
            f"Ranking takes at most {MAX_CONTEXT} context columns, and there are {len(names):,}. "
            "Choose among them with --context."
        )
    if not names:
        return ()
    sample = logs.clicks.sort("person", "time", "order", "item")
    sample = sample.gather_every(1 + sample.height // _SAMPLE)
    values = {name: clean_text(as_text(sample["context"].struct[name])) for name in names}
    telling = _giving_away(values, sample["item"].to_physical(), sample["person"])
    if telling and named is None:
        names = [name for name in names if name not in telling]
        progress.note(
            f"Not used as context, since they describe the item clicked: "
            f"{listed(map(quoted, telling))}. "
            "If one is known before a click, name it with --context."
        )
    elif telling:
        progress.note(
            f"Check that these are known before a click, since they give the item away: "
            f"{listed(map(quoted, telling))}."
        )
    if names and named is None:
        progress.note(f"Context: {listed(map(quoted, names))}. Choose with --context.")
    return tuple(Column(name, _edges(values[name])) for name in names)


def column_named(name: str, present: Sequence[str], option: str) -> str:
    """The column that a user means, whatever the case."""
    by_key = {each.lower(): each for each in present} | {each: each for each in present}
    if found := by_key.get(name.strip()) or by_key.get(name.strip().lower()):
        return found
    near = difflib.get_close_matches(name, present, n=1)
    others = f"Choose from {listed(map(quoted, present))}." if present else "There are none."
    remedy = f"Did you mean {quoted(near[0])}?" if near else others
    raise InputError(f"{option} {quoted(name)} names no context column. {remedy}")


def _found(named: Sequence[str], present: Sequence[str]) -> list[str]:
    """A name may list several columns with commas, and `none` stands for no column."""
    parts = (p for name in named for p in ([name] if name in present else name.split(",")))
    wanted = (part for part in parts if part in present or part.lower() not in ("", "none"))
    return list(dict.fromkeys(column_named(part, present, "--context") for part in wanted))


def _giving_away(values: dict[str, pl.Series], item: pl.Series, person: pl.Series) -> list[str]:
    """Columns that settle the item, such as a product's code, and those that either settles."""
    suspects = {
        name: column
        for name, column in values.items()
        if not re.fullmatch(_SURELY_CONTEXT, name) and not _is_personal(column, person)
    }
    codes = [name for name, column in suspects.items() if _settles(column, item, person)]
    causes = [item, *(suspects[name] for name in codes[:3])]
    return [
        name
        for name, column in suspects.items()
        if name in codes or any(_settles(cause, column, person) for cause in causes)
    ]


def _is_personal(column: pl.Series, person: pl.Series) -> bool:
    """Whether it stays the same through each visitor's clicks, as an age band does."""
    follows = (person == person.shift()).fill_null(False)
    return follows.sum() >= _FEWEST_WRONG and not (column != column.shift()).filter(follows).any()


def _settles(cause: pl.Series, effect: pl.Series, person: pl.Series) -> bool:
    """Goodman and Kruskal's lambda, over values of the cause that come more than once."""
    # One visitor's repeats count once, or a session's id would seem to settle everything.
    pairs = pl.DataFrame({"cause": cause, "effect": effect, "person": person}).drop_nulls().unique()
    repeated = pairs.filter(pl.col("cause").is_duplicated())
    if repeated.is_empty():
        return False
    # A value's first row is guessed right by definition, and so is no evidence.
    commonest = repeated.group_by("cause", "effect").len().group_by("cause").agg(pl.max("len"))
    wrong = repeated.height - int(commonest["len"].sum())
    blind = 1 - repeated["effect"].unique_counts().to_numpy().max() / repeated.height
    expected = blind * (repeated.height - commonest.height)
    return bool(expected >= _FEWEST_WRONG and wrong <= (1 - _SETTLED) * expected)


def _edges(values: pl.Series) -> tuple[float, ...]:
    """Where the bands of a column of amounts meet, rounded so as to be nobody's own value."""
    numbers = np.array([as_number(value) for value in values.drop_nulls()])
    numbers = numbers[np.isfinite(numbers)]
    most = _MOST_CODES if (numbers % 1 == 0).all() else 2 * _BANDS
    if len(numbers) < 0.9 * values.count() or len(np.unique(numbers)) <= most:
        return ()
    edges = np.quantile(numbers, np.arange(1, _BANDS) / _BANDS)
    return tuple(sorted({float(f"{edge:.3g}") for edge in edges}))
