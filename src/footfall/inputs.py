"""Reading one job's tables onto one map and one clock."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from footfall.errors import InputError
from footfall.io.clock import Clock
from footfall.io.folder import LOG, find_tables
from footfall.io.reader import Reader, Table
from footfall.io.sheet import Source
from footfall.io.stacking import stacked
from footfall.options import ReadOptions, one_of, parsed
from footfall.tables import LOGS, PARTIES, REQUESTS, SCHEMAS, SCORED, RowCounts, Schema
from footfall.venue.locate import check_floors
from footfall.venue.places import venue_from_places
from footfall.venue.sensors import with_sensors
from footfall.venue.siting import Site
from footfall.venue.venue import Venue
from footfall.wording import listed

VISIT_TABLES = (LOG, *LOGS, "places", "sensors", "links", "visitors", "counts")
_SCHEMAS: dict[str, tuple[Schema, ...]] = {name: (schema,) for name, schema in SCHEMAS.items()} | {
    LOG: tuple(SCHEMAS[name] for name in LOGS),
    REQUESTS.name: (REQUESTS,),
    PARTIES.name: (PARTIES,),
    SCORED.name: (SCORED,),
}


@dataclass
class Inputs:
    tables: dict[str, Table]
    venue: Venue
    clock: Clock

    @property
    def logs(self) -> list[Table]:
        return _logs_among(self.tables)

    def rows(self, name: str) -> pl.DataFrame | None:
        return self.tables[name].rows if name in self.tables else None

    def add(self, name: str, rows: pl.DataFrame) -> None:
        """Bring in a table of checked rows: ids as text or Enums, and times on this clock."""
        table = Table(name, name, stacked(name, [rows]), RowCounts(rows.height), self.clock.elapsed)
        table.put_in_order()
        if name == "positions":
            # They may be from before the venue changed its kind of coordinates.
            blanks = {axis: pl.lit(None, pl.Float64) for axis in "xy" if axis not in rows.columns}
            table.rows = table.rows.with_columns(**blanks)
            table.rows = _one_fix_a_moment(table, Site([], self.venue.projection))
        if table.rows.height:
            self.tables[name] = table


def _logs_among(tables: Mapping[str, Table]) -> list[Table]:
    """Interactions stand in where there is no log of places."""
    return [tables[name] for name in LOGS if name in tables] or [tables["interactions"]]


def gather_sources(
    log: Source, given: Mapping[str, Source | None], wanted: tuple[str, ...] | None = VISIT_TABLES
) -> dict[str, Any]:
    """The tables in or at `log` that the job wants, and over them those given one by one."""
    found = {n: s for n, s in find_tables(log).items() if wanted is None or n in wanted}
    return found | {name: source for name, source in given.items() if source is not None}


def read_inputs(
    sources: Mapping[str, Any],
    options: ReadOptions,
    *,
    needs_zone: bool = False,
    venue: Venue | None = None,
) -> Inputs:
    """Read all sources. `venue` is one that a model was trained with, in place of a table."""
    reader = Reader(options)
    tables = [reader.read(sources[name], *schemas_of(name)) for name in logs_first(sources)]
    reader.finder.refuse_unmet_choices()
    by_name = {table.name: table for table in tables}
    site = Site(tables, None if venue is None else venue.projection)
    clock = site.clock(options.timezone, usable_logs(by_name), needs_zone)
    for table in tables:
        reader.settle(table, clock)
    venue = described_venue(by_name, site) if venue is None else venue
    if "positions" in by_name:
        by_name["positions"].rows = _one_fix_a_moment(by_name["positions"], site)
    return Inputs(by_name, venue, clock)


def schemas_of(name: str) -> tuple[Schema, ...]:
    return _SCHEMAS[name]


def logs_first(names: Iterable[str]) -> list[str]:
    """A visitor goes by the log's spelling, and the map centres on the log."""
    return sorted(names, key=lambda name: name not in (LOG, *LOGS))


def usable_logs(tables: Mapping[str, Table]) -> list[Table]:
    """The logs, with one that has rows first."""
    logs = sorted(_logs_among(tables), key=lambda log: log.counts.used == 0)
    if logs[0].counts.used == 0:
        reasons = listed(f"{rows:,} with {why}" for why, rows in logs[0].counts.not_used.items())
        raise InputError(
            f"{logs[0].origin} has no rows that can be used{f' ({reasons})' * bool(reasons)}. "
            "Give a log with a visitor, a time, and a place or a position in each row."
        )
    return logs


def described_venue(tables: Mapping[str, Table], site: Site) -> Venue:
    """From the places and sensors among settled tables."""
    venue = Venue(projection=site.projection)
    if "places" in tables:
        venue = venue_from_places(tables["places"], site)
    for name in {"positions", "sensors"}.intersection(tables):
        check_floors(venue, tables[name].rows, name)
    if "sensors" in tables:
        venue = with_sensors(venue, _located(tables["sensors"], site), tables["sensors"].origin)
    return venue


def _located(table: Table, site: Site) -> pl.DataFrame:
    rows = site.in_metres(table)
    if "x" not in rows.columns:
        raise InputError(f"{table.origin} has lat, lon, but the venue is in metres. Give x, y.")
    located = rows.drop_nulls(["x", "y"])
    table.counts.drop("no coordinates", rows.height - located.height)
    return located


def _one_fix_a_moment(table: Table, site: Site) -> pl.DataFrame:
    rows = _located(table, site)
    rows = _blanks_filled(rows)
    if not table.has_ties:
        return rows
    moment = pl.col("visitor", "time").to_physical()
    distinct = rows.filter(pl.any_horizontal(moment.ne_missing(moment.shift())))
    table.counts.drop("second position at the same time", rows.height - distinct.height)
    return distinct


def _blanks_filled(fixes: pl.DataFrame) -> pl.DataFrame:
    """A fix with no floor or height is where the visitor last was, not on a floor of its own."""
    for name in {"floor", "z"}.intersection(fixes.columns):
        if fixes[name].has_nulls():
            fixes = fixes.with_columns(pl.col(name).forward_fill().backward_fill().over("visitor"))
    return fixes


def read_table(source: Source, table: str, **options: Any) -> pl.DataFrame:
    """One input table as footfall understands it: checked, with our column names."""
    schema = SCHEMAS[parsed("table", table, one_of(*SCHEMAS))]
    reader = Reader(ReadOptions.of(options))
    read = reader.read(source, schema)
    reader.finder.refuse_unmet_choices()
    clock = Site([read]).clock(reader.options.timezone, [read], needs_zone=False)
    reader.settle(read, clock)
    return read.typed(clock)
