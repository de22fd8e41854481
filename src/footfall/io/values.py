"""From raw cells to typed values, role by role."""

from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from footfall import progress
from footfall.io import addresses, coordinates, ids
from footfall.io.cells import Cells
from footfall.io.columns import date_and_clock, is_date_header
from footfall.io.floors import renamed_floors
from footfall.io.numbers import (
    AmbiguousError,
    is_blank,
    parse_clock_lengths,
    parse_flags,
    parse_numbers,
)
from footfall.io.times import SERIAL_YEARS, TIME_OF_DAY, Times, parse_times
from footfall.options import PrivacyOptions, ReadOptions
from footfall.tables import DAY, LOGS, MARKS
from footfall.wording import listed, quoted

_IDS = ("place", "sensor", "item")
_COUNTS = ("dwell", "entries")
_NUMBERS = ("x", "y", "z", "lat", "lon", "rating", "order", *_COUNTS, *MARKS)
_FLAGS = ("staff", "intentful", "sensitive")
_DATES = ("open_from", "open_until")


@dataclass
class Parsed:
    rows: pl.DataFrame
    elapsed: bool
    zone: str | None


def parse(cells: Cells, options: ReadOptions, visitor_names: ids.VisitorNames) -> Parsed:
    columns: dict[str, pl.Series] = {}
    times: dict[str, Times] = {}
    for raw in cells.frame:
        role = raw.name
        try:
            if role not in cells.schema.roles or role == "geometry":
                columns[role] = raw
            elif role in ("time", "end"):
                times[role] = _times(cells, raw, options)
                columns |= {role: times[role].micros, f"{role}_is_wall": times[role].is_wall}
            elif role in _DATES:
                columns[role] = _dates(cells, raw, options)
            elif role in _NUMBERS:
                columns[role] = _numbers(cells, raw, options)
            elif role in _FLAGS:
                columns[role] = parse_flags(raw)
                _refuse_unread(cells, raw, columns[role], "is neither yes nor no. Mend it")
            elif role in ("visitor", "id"):
                columns[role] = _visitors(cells, raw, visitor_names)
            elif role in _IDS:
                columns[role] = ids.encode(raw, ids.clean_text)
            elif role == "floor":
                columns[role] = ids.encode(raw, partial(renamed_floors, options=options))
            else:
                columns[role] = ids.clean_text(ids.as_text(raw))
        except AmbiguousError as ambiguous:
            cells.fail(ambiguous.row, role, str(ambiguous))
    if "end" in times and _share_a_date(cells):
        # One date for a start and an end: an earlier end is the next morning's.
        columns["end"] = columns["end"] + DAY * (columns["end"] < columns["time"]).cast(pl.Int64)
    for role in cells.schema.required:
        cells.drop(columns[role].is_null(), f"no {role}")
    if isinstance(options, PrivacyOptions):  # the job stores its rows
        columns = _without_addresses(columns, cells)
    rows = coordinates.checked(pl.DataFrame(columns), cells)
    time = times.get("time")
    return Parsed(rows, bool(time and time.elapsed), time.zone if time else None)


def _without_addresses(columns: dict[str, pl.Series], cells: Cells) -> dict[str, pl.Series]:
    table = cells.schema.name
    if table == "searches":
        cells.drop(columns["query"].str.contains(addresses.IN_A_QUERY), addresses.PRIVATE_QUERY)
    if table not in ("visitors", "interactions"):
        return columns
    others = [name for name in cells.frame.columns if name not in cells.schema.roles]
    named = [name for name in others if addresses.names_someone(name, table)]
    kept = {name: addresses.without_addresses(columns[name]) for name in others}
    if private := [name for name in others if name in named or kept[name] is not columns[name]]:
        progress.note(
            f"Names and addresses in {table} are not kept: {listed(map(quoted, private))}."
        )
    return {name: column for name, column in (columns | kept).items() if name not in named}


def _share_a_date(cells: Cells) -> bool:
    columns = cells.parts[0].columns
    return "end" in columns and columns["end"].indices[0] == columns["time"].indices[0]


def _refuse_unread(cells: Cells, raw: pl.Series, parsed: pl.Series, problem: str) -> None:
    if parsed.null_count() > raw.null_count():
        unread = parsed.is_null()
        rows = unread.arg_true()
        cells.refuse(unread.scatter(rows, ~is_blank(raw.gather(rows))), raw.name, problem)


def _visitors(cells: Cells, raw: pl.Series, visitor_names: ids.VisitorNames) -> pl.Series:
    def name(distinct: pl.Series) -> pl.Series:
        if distinct.str.contains(ids.ROUNDED_ID).any():
            cells.refuse(
                ids.as_text(raw).str.contains(ids.ROUNDED_ID),
                raw.name,
                "is an id that a spreadsheet has rounded. Export the ids as text",
            )
        return visitor_names(distinct)

    return ids.encode(raw, name)


def _times(cells: Cells, raw: pl.Series, options: ReadOptions) -> Times:
    times = parse_times(raw, options, cells.habits_of(raw.name))
    if raw.name in ("time", "end") and raw.count():
        _refuse_half_a_time(cells, raw, times, options)
    _refuse_unread(
        cells, raw, times.micros, "is not a time. Write it like 2026-03-31 14:05:00 or in seconds"
    )
    in_utc = [raw.name in part.columns and part.columns[raw.name].is_utc for part in cells.parts]
    if any(in_utc):
        times.is_wall &= ~cells.per_row(in_utc)
    return times


def _refuse_half_a_time(cells: Cells, raw: pl.Series, times: Times, options: ReadOptions) -> None:
    """A date alone would put every visit at midnight, and 1030 alone would be 17 minutes."""
    first, part = int(raw.is_not_null().arg_max() or 0), cells.parts[0]
    if raw.name not in part.columns or len(part.columns[raw.name].indices) > 1:
        return
    header, headers = part.columns[raw.name].header, part.sheet.headers
    remedy = f"--column {raw.name}={date_and_clock(headers, header)}"
    is_clock = (
        raw.slice(first, 1).cast(pl.String).str.contains(TIME_OF_DAY).all()
        if raw.dtype in (pl.String, pl.Time)
        else False
    )
    beside_a_date = not is_date_header(header) and any(map(is_date_header, headers))
    if (is_clock and not cells.habits.is_vetted) or (
        times.elapsed and beside_a_date and options.time_unit is None
    ):
        cells.fail(first, raw.name, f"has no date. Add it with {remedy}")
    if cells.schema.name in LOGS and is_date_header(header):
        habits = cells.habits_of(raw.name)

        def has_clock(more: pl.Series) -> bool | None:
            return (parse_times(more, options, habits).micros % DAY != 0).any() or None

        if not ((times.micros % DAY != 0).any() or habits.look("has_clock", has_clock)):
            cells.fail(first, raw.name, f"has no time of day. Add it with {remedy}")
        habits.fix("has_clock", True)


def _dates(cells: Cells, raw: pl.Series, options: ReadOptions) -> pl.Series:
    """A tenant's first or last day. The year 9999 is how databases say there is none."""
    text = ids.as_text(raw)
    text = text.set(text.str.contains(r"\b9999\b").fill_null(False), None)
    if (
        text.count()
        and text.cast(pl.Float64, strict=False).is_between(*SERIAL_YEARS).sum() == text.count()
    ):
        options = replace(options, time_unit="days")
    times = _times(cells, text, options)
    if times.elapsed:
        cells.fail(
            text.is_not_null().arg_max() or 0, raw.name, "is not a date. Write it like 2026-03-31"
        )
    return (times.micros // DAY).cast(pl.Date)


def _numbers(cells: Cells, raw: pl.Series, options: ReadOptions) -> pl.Series:
    role = raw.name
    if raw.dtype == pl.Duration:
        return raw.dt.total_microseconds() / 1e6
    # Degrees never reach a thousand, and semicolons separate cells where commas are decimal.
    semicolons = cells.parts[0].sheet.separator == ";" and role not in _COUNTS
    likely = "comma" if semicolons or role in ("lat", "lon") else None
    text = raw if raw.dtype.is_numeric() else raw.cast(pl.String)
    habits, whole = cells.habits_of(role), role in _COUNTS
    numbers = parse_numbers(text, habits, decimal=options.decimal, likely=likely, whole=whole)
    scales = [part.columns[role].scale if role in part.columns else 1.0 for part in cells.parts]
    if any(scale != 1 for scale in scales):
        numbers = numbers * cells.per_row(scales)
    if role == "dwell" and numbers.null_count() > raw.null_count() and text.dtype == pl.String:
        numbers = numbers.fill_null(parse_clock_lengths(text))
    _refuse_unread(cells, raw, numbers, "is not a number. Write digits only, with no unit")
    if role in _COUNTS:
        cells.refuse(numbers < 0, role, "is below zero. Mend it")
    return numbers
