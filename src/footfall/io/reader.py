"""The one reader: any source to a checked table with our column names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.io import values
from footfall.io.cells import Cells
from footfall.io.clock import Clock, place_wall_times
from footfall.io.columns import ColumnFinder
from footfall.io.counters import checked_counts
from footfall.io.files import read_sheets
from footfall.io.formats.reading import Exports
from footfall.io.ids import Hashing, VisitorNames
from footfall.io.order import sorted_distinct
from footfall.io.sheet import Sheet, Source
from footfall.io.strays import drop_strays
from footfall.options import ReadOptions
from footfall.tables import DAY, LOGS, MAX_ROW_DAYS, SCHEMAS, SECOND, RowCounts, Schema
from footfall.wording import listed, quoted

_EXPORTED_AS = {"queries": "searches"}


@dataclass
class Table:
    """Rows under our column names. Ids are Enums in sorted order; times are microseconds."""

    name: str
    origin: str
    rows: pl.DataFrame
    counts: RowCounts
    elapsed: bool = False
    zone: str | None = None
    cells: Cells | None = field(default=None, repr=False)  # until the times are settled
    has_ties: bool = False  # rows of one visitor at one time

    @property
    def has_instants(self) -> bool:
        """Whether any time is absolute, so that local hours need the venue's zone."""
        return "time" in self.rows.columns and not (self.elapsed or self.rows["time_is_wall"].all())

    @property
    def has_wall_times(self) -> bool:
        return "time" in self.rows.columns and self.rows["time_is_wall"].any()

    def typed(self, clock: Clock) -> pl.DataFrame:
        """The settled rows as users see them: times as times, and ids as text."""
        times = {"time", "end"}.intersection(SCHEMAS[self.name].roles, self.rows.columns)
        rows = self.rows.with_columns(clock.typed(pl.col(name)) for name in times)
        return rows.with_columns(pl.col(pl.Enum).cast(pl.String))


class Reader:
    """Reads the tables of one job, so that they share options and name visitors alike.

    Reading has two steps, since the zone may come from the coordinates in any of the tables:
    `read` each one, then `settle` each one on the venue's clock.
    """

    def __init__(self, options: ReadOptions, hasher: Hashing | None = None) -> None:
        self.options = options
        self.finder = ColumnFinder(options.column or {})
        self.visitor_names = VisitorNames(hasher)
        self._exports = Exports(options)

    def sheets(self, source: Source | Sequence[Path], *schemas: Schema) -> Iterator[Sheet]:
        """A source's cells, before they are checked."""
        find_header = partial(self.finder.header_row, schemas=schemas)
        wanted = [_EXPORTED_AS.get(each.name, each.name) for each in schemas]
        return read_sheets(source, find_header, self._exports, wanted)

    def read(self, source: Source | Sequence[Path], *schemas: Schema) -> Table:
        """Read a source as the first of the schemas that its columns satisfy."""
        cells = Cells(
            self.sheets(source, *schemas), schemas, self.finder, self.options.skip_bad_rows
        )
        if not cells.parts:
            paths = source if isinstance(source, list) else [source]
            raise InputError(f"{listed(map(str, paths))} is empty. Give a table with a header row.")
        progress.step(f"Checking {cells.schema.name}")
        parsed = values.parse(cells, self.options, self.visitor_names)
        _tell_columns(cells)
        origin = listed((part.sheet.origin for part in cells.parts), most=1)
        name = cells.schema.name
        return Table(name, origin, parsed.rows, cells.counts, parsed.elapsed, parsed.zone, cells)

    def settle(self, table: Table, clock: Clock, whole: bool = True) -> None:
        """Place times on the clock, drop unused rows and duplicates, and sort a log.

        A batch is not `whole`: which of its times are strays depends on the other batches.
        """
        cells, rows = table.cells, table.rows
        if cells is None:
            return
        if "time" in rows.columns:
            if table.elapsed != clock.elapsed and rows.height:
                kinds = ("dates", "plain seconds")
                raise InputError(
                    f"{table.origin} has {kinds[table.elapsed]} for times, but the log has "
                    f"{kinds[clock.elapsed]}. Write the times of both alike."
                )
            rows = _with_ends(place_wall_times(rows, clock), cells)
            rows = rows.drop("time_is_wall", "end_is_wall", strict=False)
        if table.name == "counts":
            rows = checked_counts(rows, cells)
        if whole and table.name in LOGS and not table.elapsed:
            drop_strays(rows["time"], cells)
        if not cells.in_use.all():
            rows = rows.filter(cells.in_use)
        table.cells = None
        del cells
        if table.name in LOGS:
            progress.step(f"Sorting {table.name}")
            distinct, table.has_ties = sorted_distinct(rows)
        else:
            distinct = rows.unique(maintain_order=True)
        table.counts.drop("duplicate", rows.height - distinct.height)
        table.rows = distinct


def _tell_columns(cells: Cells) -> None:
    """Say how a log's headers were understood, unless they are simply our own."""
    part = cells.parts[0]
    unused = list(map(quoted, part.other_headers))
    renamed = [f"{role}={it.header}" for role, it in part.columns.items() if it.header != role]
    if cells.schema.name in LOGS and (renamed or unused):
        told = [f"Columns: {', '.join(renamed)}."] * bool(renamed)
        progress.note(" ".join(told + [f"Not used: {listed(unused)}."] * bool(unused)))


def _with_ends(rows: pl.DataFrame, cells: Cells) -> pl.DataFrame:
    longest = MAX_ROW_DAYS * DAY
    too_long = f"makes the row last over {MAX_ROW_DAYS} days. Mend it"
    if "end" in rows.columns:
        length = rows["end"] - rows["time"]
        cells.refuse(length < 0, "end", "is before the row's start. Mend it")
        cells.refuse(length > longest, "end", too_long)
    if "dwell" in rows.columns:
        length = rows["dwell"] * SECOND
        cells.refuse(length > longest, "dwell", too_long)
        end = pl.col("time") + length.round().cast(pl.Int64, strict=False)
        rows = rows.with_columns(end=pl.coalesce("end", end) if "end" in rows.columns else end)
    return rows.drop("dwell", strict=False)
