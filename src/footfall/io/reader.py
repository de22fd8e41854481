"""The one reader: any source to a checked table with our column names."""

from collections.abc import Iterable, Iterator, Sequence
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
from footfall.io.cutting import Cutter, in_repeating_hour
from footfall.io.formats.reading import Exports
from footfall.io.habits import Learned, TableHabits, copied
from footfall.io.ids import Hashing, VisitorNames
from footfall.io.order import sorted_distinct
from footfall.io.pieces import Pieces
from footfall.io.sessions import MERGED, has_marks, joined_sessions
from footfall.io.sheet import Sheet, Source
from footfall.io.strays import drop_strays
from footfall.options import PrivacyOptions, ReadOptions
from footfall.tables import DAY, LOGS, MAX_ROW_DAYS, SCHEMAS, SECOND, RowCounts, Schema
from footfall.wording import listed, quoted

_EXPORTED_AS = {"queries": "searches"}
_FAIR_SAMPLE = 100_000  # rows, at least, by which a column is judged as a whole
_SURVEY_ROWS = 500_000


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

    def put_in_order(self, joins_sessions: bool = True) -> None:
        """Drop duplicates, and sort a log. Rows that are to be stored keep their sessions apart."""
        self._sort("duplicate", self.rows)
        if joins_sessions and self.name in LOGS and has_marks(self.rows):
            self._sort(MERGED, joined_sessions(self.rows))

    def _sort(self, reason: str, rows: pl.DataFrame) -> None:
        if self.name in LOGS:
            rows, self.has_ties = sorted_distinct(rows)
        else:
            rows = rows.unique(maintain_order=True)
        self.counts.drop(reason, max(0, self.rows.height - rows.height))
        self.rows = rows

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

    def __init__(
        self, options: ReadOptions, hasher: Hashing | None = None, learned: Learned | None = None
    ) -> None:
        """`learned` is an earlier reader's. It answers what this one's sources leave open."""
        self.options = options
        self.finder = ColumnFinder(options.column or {})
        self.visitor_names = VisitorNames(hasher)
        self._learned = copied(learned or {})
        self._exports = Exports(options, self._learned)

    @property
    def learned(self) -> Learned:
        """How columns have been read so far, such as day first. It can be saved as JSON."""
        return copied(self._learned)

    def sheets(self, source: Source | Sequence[Path], *schemas: Schema) -> Iterator[Sheet]:
        """A source's cells, before they are checked."""
        return (piece.read(0, piece.height) for piece in self._pieces(source, schemas).all())

    def read(self, source: Source | Sequence[Path], *schemas: Schema) -> Table:
        """Read a source as the first of the schemas that its columns satisfy."""
        pieces = self._pieces(source, schemas)
        sheets = (piece.read(0, piece.height) for piece in pieces.all())
        return self._table(self._cells(sheets, schemas, TableHabits(self._learned)), pieces)

    def batches(
        self, source: Source | Sequence[Path], *schemas: Schema, rows: int, skip: int = 0
    ) -> Iterator[Table]:
        """A log in its own order, about `rows` rows at a time, less the first `skip` batches.

        An optional column that only some files have is only in the batches that hold those.
        """
        pieces, habits = self._pieces(source, schemas), TableHabits(self._learned)
        tied = partial(in_repeating_hour, schemas=schemas, finder=self.finder, options=self.options)
        cutter = Cutter(pieces.all(sparing=True), tied)

        def survey(role: str) -> Iterator[pl.Series]:
            again = Cutter(pieces.again())
            while again.has_more:
                cells = Cells(again.take(_SURVEY_ROWS), schemas, self.finder, True, habits)
                yield from (column for column in cells.frame if column.name == role)

        def vet() -> None:
            """Judge the columns by enough of the first rows, whichever batch is asked for."""
            nonlocal schemas
            habits.survey = survey
            sheets = Cutter(pieces.again()).take(max(rows, _FAIR_SAMPLE))
            if (cells := self._cells(sheets, schemas, habits)).parts:
                values.parse(cells, self.options, self.visitor_names)
                schemas, habits.is_vetted = (cells.schema,), True

        def batch(is_first: bool) -> Table:
            nonlocal schemas
            sheets: Iterable[Sheet] = cutter.take(rows)
            if is_first and rows < _FAIR_SAMPLE:
                sheets = list(sheets)
                if cutter.has_more:
                    vet()
            cells = self._cells(sheets, schemas, habits)
            if cutter.has_more:
                habits.survey = survey
            table = self._table(cells, pieces, tell=is_first)
            schemas, habits.is_vetted = (cells.schema,), True
            return table

        for _ in range(skip):
            cutter.skip(rows)
        if not skip:
            yield batch(is_first=True)
        elif cutter.has_more:
            vet()
        while cutter.has_more:
            yield batch(is_first=False)

    def _pieces(self, source: Source | Sequence[Path], schemas: Sequence[Schema]) -> Pieces:
        find_header = partial(self.finder.header_row, schemas=schemas)
        wanted = [_EXPORTED_AS.get(each.name, each.name) for each in schemas]
        return Pieces(source, find_header, self._exports, wanted)

    def _cells(
        self, sheets: Iterable[Sheet], schemas: Sequence[Schema], habits: TableHabits
    ) -> Cells:
        return Cells(sheets, schemas, self.finder, self.options.skip_bad_rows, habits)

    def _table(self, cells: Cells, source: Pieces, tell: bool = True) -> Table:
        if not cells.parts:
            raise InputError(f"{source} is empty. Give a table with a header row.")
        progress.step(f"Checking {cells.schema.name}")
        parsed = values.parse(cells, self.options, self.visitor_names)
        if tell:
            _tell_columns(cells)
        name, origin = cells.schema.name, listed(cells.origins, most=1)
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
            if clock.zone is None and table.has_instants:
                raise InputError(
                    f"{table.origin} has absolute times, and nothing says where the venue is. "
                    "Name its time zone, such as --timezone Asia/Seoul."
                )
            rows = _with_ends(place_wall_times(rows, clock), cells)
            rows = rows.drop("time_is_wall", "end_is_wall", strict=False)
        if table.name == "counts":
            rows = checked_counts(rows, cells)
        if whole and table.name in LOGS and not table.elapsed:
            drop_strays(rows["time"], cells)
        if not cells.in_use.all():
            rows = rows.filter(cells.in_use)
        table.cells, table.rows = None, rows
        del cells
        if table.name in LOGS:
            progress.step(f"Sorting {table.name}")
        table.put_in_order(joins_sessions=not isinstance(self.options, PrivacyOptions))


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
