"""Times as people write them, as microseconds on a clock that is not yet tied to a zone."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
from dateutil import parser

from footfall.io.numbers import AmbiguousError, extremes, parse_numbers, tidy
from footfall.options import ReadOptions
from footfall.tables import DAY, SECOND

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
LATEST = 230 * 365 * DAY  # the year 2199; numbers past it are codes or compact dates
_BY_SIZE = {"s": 1e11, "ms": 1e14, "us": 1e17}
FIRST_EPOCH = 10**8 * SECOND  # 1973: smaller numbers count from the start of a recording
UNITS = {"s": SECOND, "ms": 1e3, "us": 1, "ns": 1e-3, "days": DAY}
_SERIAL_EPOCH = 25569  # 1970-01-01 in a spreadsheet's days
SERIAL_YEARS = (32874, 58440)  # 1990 to 2060
_MOST_FAILED_DATES = 1_000
_LONGEST_DATE = 80

_NUMBER = r"^[-+−]?[\d.,' ]+([eE][-+]?\d+)?$"
_COMPACT = r"^20[0-4]\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(([01]\d|2[0-3])([0-5]\d){1,2})?$"
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ])\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d(?::?\d\d)?)?")
_DAY_AND_MONTH = r"^(?:\p{L}+,? )?(\d{1,2})[-/. ] ?(\d{1,2})[-/. ] ?\d{2,4}\b"
_AROUND_THE_CLOCK = (
    r"(?i)^(?<date>.*?)(?:[T\s,:_]+(?<hour>\d{1,2}):(?<minute>[0-5]\d)"
    r"(?::(?<second>(?:[0-5]\d|60)(?:[.,]\d+)?))?\s*(?:(?<half>[ap])\.?m\.?)?(?<rest>(?:[^:\d].*)?))?$"
)
TIME_OF_DAY = r"(?i)^\s*(1899-12-3[01] )?\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?\s*$"


@dataclass
class Times:
    micros: pl.Series
    is_wall: pl.Series  # written with no offset, so on the venue's own clock
    elapsed: bool = False  # plain seconds from the start of a recording
    zone: str | None = None  # the zone that a typed column came with


def _all(micros: pl.Series, is_wall: bool, elapsed: bool = False, zone: str | None = None) -> Times:
    return Times(micros, pl.repeat(is_wall, len(micros), eager=True), elapsed, zone)


def parse_times(cells: pl.Series, options: ReadOptions) -> Times:
    dtype = cells.dtype
    if isinstance(dtype, pl.Duration):
        return _all(cells.dt.total_microseconds(), is_wall=False, elapsed=True)
    if isinstance(dtype, pl.Datetime | pl.Date):
        zone = getattr(dtype, "time_zone", None)
        times = _all(cells.dt.epoch("us"), is_wall=zone is None, zone=zone)
    elif options.time_unit is None and _are_compact_dates(cells):
        digits = cells.cast(pl.String).str.pad_end(14, "0")
        times = _all(
            digits.str.to_datetime("%Y%m%d%H%M%S", strict=False).dt.epoch("us"), is_wall=True
        )
    elif dtype.is_numeric() or _looks_numeric(cells := cells.cast(pl.String)):
        numbers = cells if dtype == pl.Int64 else parse_numbers(cells, decimal=options.decimal)
        return _from_numbers(numbers, options.time_unit)
    else:
        times = _from_text(cells, options)
    times.micros = _within_reason(times.micros, extremes(times.micros))
    return times


def _within_reason(micros: pl.Series, bounds: tuple[float, float]) -> pl.Series:
    if max(map(abs, bounds)) > LATEST:
        return micros.set(~micros.is_between(-LATEST, LATEST), None)
    return micros


def join_parts(parts: list[pl.Series]) -> pl.Series:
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
    return day + " " + _with_colons(clock)


def _with_colons(clock: pl.Series) -> pl.Series:
    """
    >>> _with_colons(pl.Series(["9", "10:30"])).to_list()
    ['9:00', '10:30']
    >>> _with_colons(pl.Series(["5", "1030"])).to_list()
    ['00:05', '10:30']
    """
    digits = clock.str.extract(r"^(\d+)$").str.len_chars().to_numpy()
    width = np.nan_to_num(digits.astype(float)).max(initial=0)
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


def _from_numbers(numbers: pl.Series, unit: str | None) -> Times:
    low, high = extremes(numbers)
    if (
        unit is None
        and SERIAL_YEARS[0] <= low <= high <= SERIAL_YEARS[1]
        and _has_fine_fractions(numbers)
    ):
        raise AmbiguousError(
            numbers.is_not_null(),
            "looks like a spreadsheet's serial date. "
            "Add --time-unit days if it is, or --time-unit s if these are seconds",
        )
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
    return _all(_within_reason(whole, (earliest, latest)), unit == "days", elapsed)


def unit_by_size(number: float) -> str:
    return next((name for name, below in _BY_SIZE.items() if abs(number) < below), "ns")


def _has_fine_fractions(numbers: pl.Series) -> bool:
    return bool(((numbers * 1000).round() - numbers * 1000).abs().gt(1e-4).any())


def _from_text(cells: pl.Series, options: ReadOptions) -> Times:
    times = _all(pl.repeat(None, len(cells), dtype=pl.Int64, eager=True), is_wall=True)
    if iso := _ISO.fullmatch(next(iter(cells.drop_nulls().head(1)), "")):
        layout = f"%Y-%m-%d{iso[1]}%H:%M:%S" + "%.f" * bool(iso[2]) + "%#z" * bool(iso[3])
        parse = pl.first().str.to_datetime(layout, time_unit="us", strict=False).dt.epoch("us")
        times = _all(cells.to_frame().lazy().select(parse).collect().to_series(), not iso[3])
    rest = (times.micros.is_null() & cells.is_not_null()).arg_true()
    if len(rest):
        try:
            spelled = _from_any_spelling(tidy(cells.gather(rest)), options)
        except AmbiguousError as ambiguous:
            ambiguous.row = rest[ambiguous.row]
            raise
        times.micros.scatter(rest, spelled["micros"])
        times.is_wall.scatter(rest, spelled["is_wall"].fill_null(True))
    return times


def _from_any_spelling(text: pl.Series, options: ReadOptions) -> pl.DataFrame:
    """The clock is taken off first, so that the date parser sees each date once, not each row."""
    parts = text.str.extract_groups(_AROUND_THE_CLOCK).struct.unnest()
    rest = pl.col("rest").fill_null("").str.replace(r"(?:UTC|GMT)([-+])", "$1")
    parts = parts.with_columns(date=pl.col("date") + " 00:00 " + rest)
    dates = parts["date"].drop_nulls().unique(maintain_order=True)
    day_first = _is_day_first(parts["date"], dates, options)
    midnights: list[tuple[str, int, bool]] = []
    for seen, date in enumerate(dates):
        if midnight := _parse_date(date, day_first):
            since = midnight.replace(tzinfo=midnight.tzinfo or UTC) - _EPOCH
            midnights.append((date, since // timedelta(microseconds=1), midnight.tzinfo is None))
        elif seen - len(midnights) > _MOST_FAILED_DATES:
            break
    schema = pl.Schema({"date": pl.String(), "midnight": pl.Int64(), "is_wall": pl.Boolean()})
    hour, half = pl.col("hour").cast(pl.Int64).fill_null(0), pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    second = pl.col("second").str.replace(",", ".").cast(pl.Float64).fill_null(0)
    clock = (hour * 3600 + pl.col("minute").cast(pl.Int64).fill_null(0) * 60 + second) * SECOND
    return parts.join(
        pl.DataFrame(midnights, schema, orient="row"), on="date", how="left", maintain_order="left"
    ).select(
        "is_wall",
        micros=pl.when(clock <= DAY).then(pl.col("midnight") + clock.round().cast(pl.Int64)),
    )


def _is_day_first(cells: pl.Series, dates: pl.Series, options: ReadOptions) -> bool:
    if options.day_first or options.month_first:
        return options.day_first
    short = dates.str.extract_groups(r"^(\d\d)[-/.]\d\d[-/.](\d\d) ").struct.unnest().drop_nulls()
    if short["2"].n_unique() > max(2, short["1"].n_unique()):
        raise AmbiguousError(
            cells.is_not_null(), "seems to begin with a two-digit year. Write the year in full"
        )
    pairs = dates.str.extract_groups(_DAY_AND_MONTH).struct.unnest().cast(pl.Int32)
    days_first, days_second = (pairs["1"] > 12).sum(), (pairs["2"] > 12).sum()
    open_dates = dates.filter(pairs["1"] != pairs["2"])
    if days_first == days_second and len(open_dates):
        raise AmbiguousError(
            cells == open_dates[0],
            "could be day first or month first. Add --day-first or --month-first",
        )
    return days_first > days_second


def _parse_date(text: str, day_first: bool) -> datetime | None:
    def offset(name: str | None, seconds: int | None) -> int | None:
        if name and seconds is None:
            raise ValueError("zone abbreviations such as CST stand for several offsets")
        return seconds

    if len(text) > _LONGEST_DATE:
        return None
    pair = re.match(_DAY_AND_MONTH.replace(r"\p{L}", r"[^\W\d]"), text)
    try:
        # Two defaults give two results if the text leaves a part of the date out.
        first, second = (
            parser.parse(text, default=default, dayfirst=bool(pair) and day_first, tzinfos=offset)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        )
        other_way_round = pair and first.month != int(pair[2 if day_first else 1])
        return None if first != second or other_way_round else first
    except (ValueError, OverflowError):
        return None
