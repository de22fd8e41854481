"""FreeRADIUS's radacct table, saved as CSV or TSV with its header."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.io.clock import Clock
from footfall.io.delimited import read_delimited
from footfall.io.formats.export import CUT_OFF, ORIGIN, Export, Tables
from footfall.io.formats.fields import INSTANT, access_points, measured_end, seconds
from footfall.io.formats.text import blocks
from footfall.io.habits import TableHabits
from footfall.io.numbers import AmbiguousError
from footfall.io.times import parse_times
from footfall.tables import SESSION_SO_FAR
from footfall.wording import listed

_REQUIRED = {"visitor": "callingstationid", "place": "calledstationid", "time": "acctstarttime"}
_COLUMNS = _REQUIRED | {
    "stop": "acctstoptime",
    "update": "acctupdatetime",
    "lasted": "acctsessiontime",
    "cause": "acctterminatecause",
    "session": "acctuniqueid",
    "address": "framedipaddress",
}
_NULLS = ["", "NULL", "null", "\\N", "0000-00-00 00:00:00"]


def read(export: Export) -> Tables:
    parts = [
        cells.with_columns(file=pl.lit(number, pl.UInt32))
        for number, file in export.each_file()
        for cells in _cells(file, export)
    ]
    if not parts:
        return {}
    rows = _with_times(pl.concat(parts), export)
    # A restart closes all of an access point's sessions, however long ago their devices left.
    stop = pl.when(~pl.col("restarted")).then("stop")
    counted_up = pl.col("time") + pl.duration(seconds="lasted")
    still_open = pl.when(pl.col("stop").is_null()).then(counted_up)
    rows = rows.with_columns(end=pl.coalesce(stop, "update", still_open))
    rows = export.latest_of_each(rows, "session", pl.col("stop").is_not_null(), "end")
    place = access_points(rows["place"])
    so_far = seconds("time", "end").fill_null(0).alias(SESSION_SO_FAR)
    columns = (*ORIGIN, "visitor", "time", place, "address", so_far)
    return {"presence": rows.select(*columns, end=measured_end())}


def _cells(file: Path, export: Export) -> Iterator[pl.DataFrame]:
    """The columns that are used. Each block is read under the file's own header."""
    header, rows_before = "", 0
    for block in blocks(file):
        if header and not block.endswith("\n") and _is_cut_short(block, header):
            export.not_used[CUT_OFF] += 1
            continue
        text = header + block
        sheet = read_delimited(text.encode(), str(file), _HeaderOf(file), rows_before)
        names, cells = _plain(sheet.headers), sheet.cells.with_row_index("row", sheet.first_row)
        if not header:
            header = block.split("\n", sheet.first_row - 1)[sheet.first_row - 2] + "\n"
            rows_before -= 1
        rows_before += block.count("\n")
        at = {role: names.index(name) + 1 for role, name in _COLUMNS.items() if name in names}
        cells = cells.select(
            "row",
            spills=pl.last().str.strip_chars().fill_null("") != "",
            **{role: _cell(at.get(role)) for role in _COLUMNS},
        )
        reasons = {
            "empty row": pl.all_horizontal(pl.col(*_REQUIRED).is_null()),
            "header repeated": pl.col("time").str.to_lowercase() == _REQUIRED["time"],
        }
        yield (
            export.without(cells, reasons.items())
            .with_columns(
                pl.col("lasted").cast(pl.UInt32, strict=False),
                session=pl.when(pl.col("session").is_not_null()).then(pl.col("session").hash()),
                address=pl.col("address").str.strip_suffix("/32"),  # PostgreSQL's inet as text
                restarted=pl.col("cause").eq_missing("NAS-Reboot"),
            )
            .drop("cause")
        )


def _cell(index: int | None) -> pl.Expr:
    if index is None:
        return pl.lit(None, pl.String)
    text = pl.nth(index).str.strip_chars(' \t"')
    return pl.when(~text.is_in(_NULLS)).then(text)


def _plain(headers: Sequence[str]) -> list[str]:
    return [re.sub("[^a-z]", "", header.lower()) for header in headers]


class _HeaderOf:
    def __init__(self, file: Path) -> None:
        self._file = file

    def __call__(self, rows: Sequence[Sequence[str]]) -> int:
        for number, row in enumerate(rows):
            if set(_REQUIRED.values()) <= set(_plain(row)):
                return number
        raise InputError(
            f"{self._file} has no header row with {listed(_REQUIRED.values())}. "
            "Export radacct as CSV, with the names of its columns."
        )


def _is_cut_short(line: str, header: str) -> bool:
    separator = max(",;\t|", key=header.count)
    return line.count(separator) < header.count(separator) or line.count('"') % 2 == 1


def _with_times(rows: pl.DataFrame, export: Export) -> pl.DataFrame:
    """Instants where the dump or --database-timezone tells them, else the venue's wall clock."""
    problem = "it has more cells than the header. Cells that hold the separator need quotes"
    rows = export.readable(rows, pl.col("spills"), problem)
    roles, height, options = ("time", "update", "stop"), rows.height, export.options
    try:
        habits = TableHabits(export.learned).of("radacct", "time")
        times = parse_times(pl.concat(rows[role] for role in roles), options, habits)
    except AmbiguousError as doubt:
        where = export.where(*rows.select(ORIGIN).row(doubt.row % height))
        raise InputError(f"{where}: its time {doubt}.") from None
    micros, is_wall = times.micros, times.is_wall.filter(times.micros.is_not_null())
    if is_wall.any() and not is_wall.all() and not (options.database_timezone or options.timezone):
        raise InputError(
            f"{export.files[0]} has times with and without an offset. "
            "Name the zone of the latter with --database-timezone."
        )
    if is_wall.all() and options.database_timezone is None:
        typed = micros.cast(pl.Datetime("us"))
        progress.note(
            "radacct's times have no offset, and are taken as the venue's. "
            "If the database keeps another zone, name it, as in --database-timezone UTC."
        )
    else:
        placed = Clock(options.database_timezone or options.timezone).from_wall(pl.lit(micros))
        typed = pl.select(pl.when(times.is_wall).then(placed).otherwise(micros)).to_series()
        typed = typed.cast(INSTANT)
    parsed = {role: typed.slice(n * height, height) for n, role in enumerate(roles)}
    unread = [pl.col(role).is_not_null() & parsed[role].is_null() for role in roles]
    rows = rows.with_columns(unread=pl.any_horizontal(unread), **parsed)
    problem = "one of its times cannot be read. Write them like 2026-03-31 14:05:00"
    return export.readable(rows, pl.col("unread"), problem, "time")
