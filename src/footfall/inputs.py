"""Reading one job's tables onto one map and one clock."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from footfall.errors import InputError
from footfall.io.clock import Clock
from footfall.io.folder import LOG, find_tables
from footfall.io.ids import Hashing, as_text, categories, in_natural_order
from footfall.io.order import sorted_distinct
from footfall.io.reader import Reader, Table
from footfall.io.sheet import Source
from footfall.options import ReadOptions, one_of, parsed
from footfall.tables import LOGS, PARTIES, REQUESTS, SCHEMAS, SCORED, RowCounts
from footfall.venue.locate import check_floors
from footfall.venue.places import venue_from_places
from footfall.venue.sensors import with_sensors
from footfall.venue.siting import Site
from footfall.venue.venue import Venue
from footfall.wording import listed

VISIT_TABLES = (LOG, *LOGS, "places", "sensors", "links", "visitors", "counts")
_IDS = {"visitor", "place", "floor", "item"}
_SCHEMAS = {name: (schema,) for name, schema in SCHEMAS.items()} | {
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
    randomised_share: float | None

    @property
    def logs(self) -> list[Table]:
        return _logs_among(self.tables)

    def rows(self, name: str) -> pl.DataFrame | None:
        return self.tables[name].rows if name in self.tables else None

    def add(self, name: str, rows: pl.DataFrame) -> None:
        """Put checked rows with a table's own: ids as text, and times on this clock."""
        new = Table(name, "the live events", rows, RowCounts(rows.height), self.clock.elapsed)
        site = Site([], self.venue.projection)
        if name == "positions":
            # They may be from before the venue changed its kind of coordinates.
            blanks = {axis: pl.lit(None, pl.Float64) for axis in "xy" if axis not in rows.columns}
            new.rows = rows.with_columns(**blanks)
            rows = _located(new, site)
        if rows.is_empty() and name not in self.tables:
            return
        table = self.tables.setdefault(name, new)
        if table is not new:
            table.counts.read += new.counts.read
            table.counts.drop("no coordinates", new.counts.read - new.counts.used)
        frames = [rows] if table is new else [table.rows, rows]
        both = _stacked(frames, _IDS.intersection(SCHEMAS[name].roles))
        if name in LOGS:
            table.rows, table.has_ties = sorted_distinct(both)
        else:
            table.rows = both.unique(maintain_order=True)
        table.counts.drop("duplicate", both.height - table.rows.height)
        if name == "positions":
            table.rows = _one_fix_a_moment(table, site)


def _logs_among(tables: Mapping[str, Table]) -> list[Table]:
    """Interactions stand in where there is no log of places."""
    return [tables[name] for name in LOGS if name in tables] or [tables["interactions"]]


def _stacked(frames: list[pl.DataFrame], id_columns: set[str]) -> pl.DataFrame:
    """One frame, with the ids of all in one Enum. A column of two types is read as text."""
    types: dict[str, pl.DataType] = {}
    for name in dict.fromkeys(name for frame in frames for name in frame.columns):
        columns = [frame[name] for frame in frames if name in frame.columns]
        if name in id_columns:
            ids = (categories(each) if each.dtype == pl.Enum else each for each in columns)
            types[name] = pl.Enum(in_natural_order(pl.concat(ids)))
        elif len({column.dtype for column in columns}) > 1:
            types[name] = pl.String()
    alike = (
        frame.with_columns(
            as_text(each) if types[each.name] == pl.String else each.cast(types[each.name])
            for each in frame
            if each.name in types
        )
        for frame in frames
    )
    return pl.concat(alike, how="diagonal")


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
    hasher: Hashing | None = None,
    venue: Venue | None = None,
) -> Inputs:
    """Read all sources. `venue` is one that a model was trained with, in place of a table."""
    reader = Reader(options, hasher)
    # Logs first: a visitor goes by the log's spelling, and the map centres on the log.
    names = sorted(sources, key=lambda name: name not in (LOG, *LOGS))
    tables = {t.name: t for t in (reader.read(sources[name], *_SCHEMAS[name]) for name in names)}
    reader.finder.refuse_unmet_choices()
    logs = _logs_among(tables)
    logs.sort(key=lambda log: log.counts.used == 0)
    if logs[0].counts.used == 0:
        reasons = listed(f"{rows:,} with {why}" for why, rows in logs[0].counts.not_used.items())
        raise InputError(
            f"{logs[0].origin} has no rows that can be used{f' ({reasons})' * bool(reasons)}. "
            "Give a log with a visitor, a time, and a place or a position in each row."
        )
    site = Site(list(tables.values()), None if venue is None else venue.projection)
    clock = site.clock(options.timezone, logs, needs_zone)
    for table in tables.values():
        reader.settle(table, clock)
    if venue is None:
        venue = Venue(projection=site.projection)
        if "places" in tables:
            venue = venue_from_places(tables["places"], site)
        for name in {"positions", "sensors"}.intersection(tables):
            check_floors(venue, tables[name].rows, name)
        if "sensors" in tables:
            sensors = _located(tables["sensors"], site)
            venue = with_sensors(venue, sensors, tables["sensors"].origin)
    if "positions" in tables:
        tables["positions"].rows = _one_fix_a_moment(tables["positions"], site)
    return Inputs(tables, venue, clock, reader.visitor_names.randomised_share)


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
