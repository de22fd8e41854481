"""Reading interactions, with the searches and presence that go with them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from footfall.interactions import account_for, find_interactions, people, read_interactions
from footfall.io.clock import Clock
from footfall.io.folder import read_settings
from footfall.io.sheet import Source
from footfall.options import ReadOptions
from footfall.ranking.options import RankingOptions
from footfall.tables import SCHEMAS

COMPANIONS = ("presence", "searches", "links")


@dataclass(frozen=True)
class Logs:
    """Each frame has `person`, a code that linked ids share, and `time` in microseconds.

    `clicks` has visitor, item, order, and the other columns as one struct, `context`, if any.
    """

    clicks: pl.DataFrame
    searches: pl.DataFrame
    presence: pl.DataFrame
    clock: Clock

    @classmethod
    def of(cls, tables: Mapping[str, pl.DataFrame], clock: Clock) -> "Logs":
        active = (
            tables[name]["visitor"] for name in ("interactions", "searches") if name in tables
        )
        behind = people(tables.get("links"), *active)

        def person_of(ids: pl.Series) -> pl.Series:
            return behind(ids).to_physical().cast(pl.UInt32)

        rows = tables["interactions"]
        others = [name for name in rows.columns if name not in SCHEMAS["interactions"].roles]
        clicks = rows.select("visitor", "time", "item").with_columns(
            order=rows["order"] if "order" in rows.columns else pl.lit(None, pl.Float64),
            person=person_of(rows["visitor"]),
        )
        if others:
            clicks = clicks.with_columns(context=rows[others].to_struct())

        def beside(name: str, **types: Any) -> pl.DataFrame:
            schema = {"visitor": pl.Enum([]), "time": pl.Int64, **types}
            rows = tables.get(name, pl.DataFrame(schema=schema))
            missing = (pl.lit(None, t).alias(c) for c, t in types.items() if c not in rows.columns)
            rows = rows.with_columns(missing).select(*schema, person=person_of(rows["visitor"]))
            return rows.drop_nulls("person")

        searches = beside("searches", query=pl.String)
        return cls(clicks, searches, beside("presence", place=pl.String, end=pl.Int64), clock)

    @property
    def columns(self) -> list[str]:
        """Those of the interactions that could be context."""
        return self.clicks["context"].struct.fields if "context" in self.clicks.columns else []

    def context(self, column: str) -> pl.Series:
        return self.clicks["context"].struct.field(column)

    def where(self, kept: pl.Expr) -> "Logs":
        clicks, searches = self.clicks.filter(kept), self.searches.filter(kept)
        return Logs(clicks, searches, self.presence.filter(kept), self.clock)


def read_logs(source: Source, given: Mapping[str, Source | None], options: ReadOptions) -> Logs:
    """From interactions or a folder of tables, and over those the tables given one by one."""
    found = find_interactions(source) | {n: each for n, each in given.items() if each is not None}
    inputs = read_interactions(source, found, COMPANIONS, options)
    account_for(inputs.tables["interactions"])
    return Logs.of({name: table.rows for name, table in inputs.tables.items()}, inputs.clock)


def read_training_logs(source: Source, keywords: dict[str, Any]) -> tuple[Logs, RankingOptions]:
    tables = {name: keywords.pop(name, None) for name in COMPANIONS}
    options = RankingOptions.of(keywords, read_settings(source))
    return read_logs(source, tables, options), options
