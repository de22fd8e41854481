"""Reading interactions, with the searches and presence that go with them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.io.clock import Clock
from footfall.io.folder import LOG, find_tables, read_settings
from footfall.io.reader import Reader
from footfall.io.sheet import Source
from footfall.options import ReadOptions
from footfall.ranking.options import RankingOptions
from footfall.tables import SCHEMAS
from footfall.venue.siting import Site
from footfall.wording import listed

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
        person_of = _people(tables)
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


def _people(tables: Mapping[str, pl.DataFrame]) -> Callable[[pl.Series], pl.Series]:
    """Codes for those who clicked or searched. A linked device goes by its (first) login."""
    links = tables.get("links", pl.DataFrame(schema=["id", "visitor"]))
    logins = links.select(pl.col("id", "visitor").cast(pl.String)).group_by("visitor").min()

    def names(ids: pl.Series) -> pl.Series:
        assert isinstance(ids.dtype, pl.Enum)
        return ids.dtype.categories.replace(logins["visitor"], logins["id"])

    active = [names(tables[t]["visitor"]) for t in ("interactions", "searches") if t in tables]
    people = pl.Enum(pl.concat(active).unique(maintain_order=True))

    def person_of(ids: pl.Series) -> pl.Series:
        codes = names(ids).cast(people, strict=False).to_physical().cast(pl.UInt32)
        return codes.gather(ids.to_physical())

    return person_of


def read_logs(source: Source, given: Mapping[str, Source | None], options: ReadOptions) -> Logs:
    """From interactions or a folder of tables, and over those the tables given one by one."""
    sources = _sources(source) | {name: each for name, each in given.items() if each is not None}
    reader = Reader(options)
    tables = [reader.read(each, SCHEMAS[name]) for name, each in sources.items()]
    if not read_settings(source).get("column"):  # those may be for tables that are not read here
        reader.finder.refuse_unmet_choices()
    clock = Site(tables).clock(options.timezone, tables, needs_zone=False)
    for table in tables:
        reader.settle(table, clock)
    counts = tables[0].counts
    unused = listed(f"{rows:,} ({why})" for why, rows in counts.not_used.items())
    if not counts.used:
        raise InputError(
            f"{tables[0].origin} has no rows that can be used{f': {unused}' * bool(unused)}. "
            "Give a table with a visitor, a time and an item in each row."
        )
    if unused:
        progress.note(f"Interactions not used: {unused}.")
    return Logs.of({table.name: table.rows for table in tables}, clock)


def read_training_logs(source: Source, keywords: dict[str, Any]) -> tuple[Logs, RankingOptions]:
    tables = {name: keywords.pop(name, None) for name in COMPANIONS}
    options = RankingOptions.of(keywords, read_settings(source))
    return read_logs(source, tables, options), options


def _sources(source: Source) -> dict[str, Any]:
    found = find_tables(source, logs=["interactions"])
    first = found.get("interactions", found.get(LOG))
    return {"interactions": first} | {name: found[name] for name in COMPANIONS if name in found}
