"""Times as people write them, as microseconds on a clock that is not yet tied to a zone."""

import re
from dataclasses import dataclass

import polars as pl

from footfall.io.dates import from_any_spelling
from footfall.io.habits import Habits
from footfall.io.numbers import AmbiguousError, extremes, parse_numbers, tidy
from footfall.options import ReadOptions
from footfall.tables import DAY, SECOND

LATEST = 230 * 365 * DAY  # the year 2199; numbers past it are codes or compact dates
_BY_SIZE = {"s": 1e11, "ms": 1e14, "us": 1e17}
FIRST_EPOCH = 10**8 * SECOND  # 1973: smaller numbers count from the start of a recording
UNITS = {"s": SECOND, "ms": 1e3, "us": 1, "ns": 1e-3, "days": DAY}
_SERIAL_EPOCH = 25569  # 1970-01-01 in a spreadsheet's days
SERIAL_YEARS = (32874, 58440)  # 1990 to 2060

_NUMBER = r"^[-+−]?[\d.,' ]+([eE][-+]?\d+)?$"
_COMPACT = r"^20[0-4]\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(([01]\d|2[0-3])([0-5]\d){1,2})?$"
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ])\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d(?::?\d\d)?)?")
TIME_OF_DAY = r"(?i)^\s*(1899-12-3[01] )?\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?\s*$"


@dataclass
class Times:
    micros: pl.Series
    is_wall: pl.Series  # written with no offset, so on the venue's own clock
    elapsed: bool = False  # plain seconds from the start of a recording
    zone: str | None = None  # the zone that a typed column came with


def _all(micros: pl.Series, is_wall: bool, elapsed: bool = False, zone: str | None = None) -> Times:
    return Times(micros, pl.repeat(is_wall, len(micros), eager=True), elapsed, zone)


def parse_times(cells: pl.Series, options: ReadOptions, habits: Habits | None = None) -> Times:
    dtype, habits = cells.dtype, habits or Habits()
    if isinstance(dtype, pl.Duration):
        return _all(cells.dt.total_microseconds(), is_wall=False, elapsed=True)
    if isinstance(dtype, pl.Datetime | pl.Date):
        zone = getattr(dtype, "time_zone", None)
        times = _all(cells.dt.epoch("us"), is_wall=zone is None, zone=zone)
    elif (kind := _kind(cells, options, habits)) == "compact":
        digits = cells.cast(pl.String).str.pad_end(14, "0")
        times = _all(
            digits.str.to_datetime("%Y%m%d%H%M%S", strict=False).dt.epoch("us"), is_wall=True
        )
    elif kind == "number" or dtype.is_numeric():
        return _from_numbers(cells, options, habits)
    else:
        times = _from_text(cells.cast(pl.String), options, habits)
    times.micros = _within_reason(times.micros, extremes(times.micros))
    return times


def _kind(cells: pl.Series, options: ReadOptions, habits: Habits) -> str:
    question = f"kind of {cells.dtype}"
    if question in habits.fixed or not cells.count():
        return str(habits.fixed.get(question, "text"))
    if options.time_unit is None and _are_compact_dates(cells):
        return habits.fix(question, "compact")
    is_number = cells.dtype.is_numeric() or _looks_numeric(cells.cast(pl.String))
    return habits.fix(question, "number" if is_number else "text")


def _within_reason(micros: pl.Series, bounds: tuple[float, float]) -> pl.Series:
    if max(map(abs, bounds)) > LATEST:
        return micros.set(~micros.is_between(-LATEST, LATEST), None)
    return micros


def join_parts(parts: list[pl.Series], origin: str, habits: Habits) -> pl.Series:
    """One text from a date and an hour, or from a year, a month, a day and perhaps an hour."""
    texts = [tidy(part.cast(pl.String)) for part in parts]
    if len(texts) > 2:
        texts = [texts[0] + "-" + texts[1] + "-" + texts[2], *texts[3:]]
    if len(texts) == 1:
        return texts[0]
    # A spreadsheet gives a date a midnight, and a time of day a date in 1899.
    day = texts[0].str.replace(r"[ T]00:00:00(\.0+)?$", "")
    clock = texts[1].str.replace(r"^1899-12-3[01][ T]", "")
    for part in texts[2:]:
        clock = clock + ":" + part.str.zfill(2)
    digits = clock.str.extract(r"^(\d+)$").str.len_chars().fill_null(0).to_numpy().max(initial=0)
    widest = habits.fix("digits of the clock", dict[str, int]())  # in all of a file's parts so far
    widest[origin] = max(widest.get(origin, 0), digits)
    return day + " " + _with_colons(clock, widest[origin])


def _with_colons(clock: pl.Series, width: int) -> pl.Series:
    """
    >>> _with_colons(pl.Series(["9", "10:30"]), 1).to_list()
    ['9:00', '10:30']
    >>> _with_colons(pl.Series(["5", "1030"]), 4).to_list()
    ['00:05', '10:30']
    """
    if width > 2:
        padded = clock.str.zfill(4 if width <= 4 else 6)
        clock = padded.str.replace(r"^(\d\d)(\d\d)(\d\d)$", "$1:$2:$3").str.replace(
            r"^(\d\d)(\d\d)$", "$1:$2"
        )
    clock = clock.str.replace(r"^(\d{1,2})[.h](\d\d)$", "$1:$2").str.replace(
        r"^(\d{1,2})$", "$1:00"
    )
    # Anything else would be taken for a part of the date, and lost.
    return clock.zip_with(clock.str.contains(":").fill_null(True), clock + " ?")


def _are_compact_dates(cells: pl.Series) -> bool:
    """Digits such as 202603021030, which would otherwise pass for milliseconds in 1976."""
    if cells.dtype != pl.String and not cells.dtype.is_integer():
        return False
    parts = (cells.head(20), cells)
    return cells.count() > 0 and all(
        part.cast(pl.String).str.contains(_COMPACT).all() for part in parts
    )


def _looks_numeric(cells: pl.Series) -> bool:
    sample = tidy(cells.drop_nulls().head(200))
    numbers = sample.str.contains(_NUMBER) & ~sample.str.contains(r"[. ]\d{1,2}[. ]")
    return 2 * numbers.sum() > sample.str.contains(r"\d").sum()


def _numbers(cells: pl.Series, options: ReadOptions, habits: Habits) -> pl.Series:
    if cells.dtype == pl.Int64:
        return cells
    cells = cells if cells.dtype.is_numeric() else cells.cast(pl.String)
    return parse_numbers(cells, habits, decimal=options.decimal)


def _refuse_serial_dates(numbers: pl.Series, options: ReadOptions, habits: Habits) -> None:
    def are_seconds(cells: pl.Series) -> bool | None:
        low, high = extremes(_numbers(cells, options, habits))
        return low < SERIAL_YEARS[0] or high > SERIAL_YEARS[1] or None

    found = habits.fixed.get("not_serial") or are_seconds(numbers)
    is_open = not found and _has_fine_fractions(numbers)
    if is_open and not (found := habits.look("not_serial", are_seconds)):
        raise AmbiguousError(
            numbers.is_not_null(),
            "looks like a spreadsheet's serial date. "
            "Add --time-unit days if it is, or --time-unit s if these are seconds",
        )
    if found:
        habits.fix("not_serial", True)


def _from_numbers(cells: pl.Series, options: ReadOptions, habits: Habits) -> Times:
    numbers, unit = _numbers(cells, options, habits), options.time_unit
    low, high = extremes(numbers)
    # Seconds that go on from an earlier part of a recording may have any size.
    if unit is None and not habits.earlier.get("elapsed"):
        _refuse_serial_dates(numbers, options, habits)
    value, lowest, highest = pl.first(), unit_by_size(low), unit_by_size(high)
    if unit == "days":
        micros = ((value - _SERIAL_EPOCH) * 86400).round() * SECOND
    elif unit is not None or lowest == highest:
        scale = UNITS[unit or highest]
        is_exact = numbers.dtype == pl.Int64 and scale >= 1 and max(-low, high) * scale < 2**63
        micros = value * int(scale) if is_exact else value * float(scale)
    else:
        micros = value * UNITS["ns"]
        for name, below in reversed(_BY_SIZE.items()):
            micros = pl.when(value.abs() < below).then(value * float(UNITS[name])).otherwise(micros)
    whole = numbers.to_frame().select(micros.round().cast(pl.Int64, strict=False)).to_series()
    ends = pl.DataFrame({"ends": [low, high]}, {"ends": pl.Float64}).select(micros).to_series()
    earliest, latest = ends if unit or lowest == highest else extremes(whole)
    elapsed = latest < FIRST_EPOCH
    if earliest < FIRST_EPOCH <= latest:
        elapsed = 2 * (whole < FIRST_EPOCH).sum() > whole.count()
    elapsed = bool(habits.learn("elapsed", elapsed if whole.count() else None))
    return _all(_within_reason(whole, (earliest, latest)), unit == "days", elapsed)


def unit_by_size(number: float) -> str:
    return next((name for name, below in _BY_SIZE.items() if abs(number) < below), "ns")


def _has_fine_fractions(numbers: pl.Series) -> bool:
    return bool(((numbers * 1000).round() - numbers * 1000).abs().gt(1e-4).any())


def _from_text(cells: pl.Series, options: ReadOptions, habits: Habits) -> Times:
    times = _all(pl.repeat(None, len(cells), dtype=pl.Int64, eager=True), is_wall=True)
    if iso := _ISO.fullmatch(next(iter(cells.drop_nulls().head(1)), "")):
        layout = f"%Y-%m-%d{iso[1]}%H:%M:%S" + "%.f" * bool(iso[2]) + "%#z" * bool(iso[3])
        parse = pl.first().str.to_datetime(layout, time_unit="us", strict=False).dt.epoch("us")
        times = _all(cells.to_frame().lazy().select(parse).collect().to_series(), not iso[3])
    rest = (times.micros.is_null() & cells.is_not_null()).arg_true()
    if len(rest):
        try:
            spelled = from_any_spelling(cells.gather(rest), options, habits)
        except AmbiguousError as ambiguous:
            ambiguous.row = rest[ambiguous.row]
            raise
        times.micros.scatter(rest, spelled["micros"])
        times.is_wall.scatter(rest, spelled["is_wall"].fill_null(True))
    return times
