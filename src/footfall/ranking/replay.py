"""Telling each visitor their rows in order, to see what was known at each moment."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

import polars as pl

from footfall import progress
from footfall.io.ids import as_text
from footfall.ranking.features import Recipe
from footfall.ranking.logs import Logs
from footfall.ranking.visitor import CLICK, PRESENCE, SEARCH, Features, Visitor

_BATCH = 50_000
_Row = tuple[Any, ...]  # person, time, kind, order, text, end, and the context's features


def at_each_click(logs: Logs, recipe: Recipe) -> Iterator[tuple[_Row, str | None, Features]]:
    """Each click as (person, time, item), the visit's last item, and the features before it.

    Clicks that neither time nor `order` tells apart do not see each other.
    """
    presence = _latest_before(logs.clicks, logs.presence)
    for person, rows in groupby(_rows(logs, presence, recipe), itemgetter(0)):
        visitor = recipe.visitor()
        for (time, kind, _), tied in groupby(rows, itemgetter(1, 2, 3)):
            together = list(tied)
            if kind == CLICK:
                for row in together:
                    features = recipe.features(visitor, time, list(row[6:]))
                    yield (person, time, row[4]), visitor.last_item(time), features
            for row in together:
                _tell(visitor, row)


def after_last_rows(logs: Logs, recipe: Recipe) -> Iterator[tuple[int, int, Visitor]]:
    """Each person, the time of their last row, and their state."""
    latest = logs.presence.filter(pl.col("time") == pl.col("time").max().over("person"))
    for person, rows in groupby(_rows(logs, latest, recipe), itemgetter(0)):
        visitor = recipe.visitor()
        for row in rows:
            _tell(visitor, row)
        yield person, row[1], visitor


def _tell(visitor: Visitor, row: _Row) -> None:
    _, time, kind, _, text, end, *context = row
    visitor.tell(time, kind, text, context if kind == CLICK else end)


def _latest_before(clicks: pl.DataFrame, presence: pl.DataFrame) -> pl.DataFrame:
    """Only a visitor's latest presence row matters, and most are never that at a click."""
    moments = presence.select("person", "time").sort("time").with_columns(latest="time")
    needed = clicks.select("person", "time").sort("time")
    needed = needed.join_asof(moments, on="time", by="person", check_sortedness=False)
    return presence.join(needed.select("person", time="latest"), ["person", "time"], how="semi")


def _rows(logs: Logs, presence: pl.DataFrame, recipe: Recipe) -> Iterator[_Row]:
    def of_kind(rows: pl.DataFrame, kind: int, text: str, **others: Any) -> pl.DataFrame:
        words = pl.col(text).cast(pl.String)
        return rows.select("person", "time", kind=pl.lit(kind, pl.Int8), text=words, **others)

    context = {f"context {n}": each for n, each in enumerate(_context(logs, recipe))}
    parts = [
        of_kind(presence, PRESENCE, "place", end="end"),
        of_kind(logs.searches, SEARCH, "query"),
        of_kind(logs.clicks, CLICK, "item", order="order", **context),
    ]
    rows = pl.concat(parts, how="diagonal")
    rows = rows.sort("person", "time", "kind", "order", "end", "text", *context)
    rows = rows.select("person", "time", "kind", "order", "text", "end", *context)
    for done in range(0, rows.height, _BATCH):
        progress.step("Following visitors", done, rows.height)
        yield from rows.slice(done, _BATCH).rows()


def _context(logs: Logs, recipe: Recipe) -> Iterator[pl.Series]:
    """Each column as the names of its features."""
    for column in recipe.columns:
        if column.name not in logs.columns:
            yield pl.repeat(None, logs.clicks.height, dtype=pl.String, eager=True)
            continue
        values = as_text(logs.context(column.name))
        distinct = values.drop_nulls().unique()
        names = pl.Series([column.feature(value) for value in distinct], dtype=pl.String)
        yield values.replace_strict(distinct, names, default=None, return_dtype=pl.String)
