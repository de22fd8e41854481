"""Times in any spelling but ISO's, and whether their dates put the day or the month first."""

import re
from datetime import UTC, datetime, timedelta

import polars as pl
from dateutil import parser

from footfall.io.habits import Habits
from footfall.io.numbers import AmbiguousError, tidy
from footfall.options import ReadOptions
from footfall.tables import DAY, SECOND

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MOST_FAILED_DATES = 1_000
_LONGEST_DATE = 80
_CONVINCING_DATES = 3  # fewer that can be read only one way round may be slips

_DAY_AND_MONTH = r"^(?:\p{L}+,? )?(\d{1,2})[-/. ] ?(\d{1,2})[-/. ] ?\d{2,4}\b"
_AROUND_THE_CLOCK = (
    r"(?i)^(?<date>.*?)(?:[T\s,:_]+(?<hour>\d{1,2}):(?<minute>[0-5]\d)"
    r"(?::(?<second>(?:[0-5]\d|60)(?:[.,]\d+)?))?\s*(?:(?<half>[ap])\.?m\.?)?(?<rest>(?:[^:\d].*)?))?$"
)


def _parts(cells: pl.Series) -> pl.DataFrame:
    """The clock is taken off first, so that the date parser sees each date once, not each row."""
    parts = tidy(cells).str.extract_groups(_AROUND_THE_CLOCK).struct.unnest()
    rest = pl.col("rest").fill_null("").str.replace(r"(?:UTC|GMT)([-+])", "$1")
    return parts.with_columns(date=pl.col("date") + " 00:00 " + rest)


def from_any_spelling(cells: pl.Series, options: ReadOptions, habits: Habits) -> pl.DataFrame:
    """Each cell's `micros`, and whether it `is_wall`."""
    parts = _parts(cells)
    dates = parts["date"].drop_nulls().unique(maintain_order=True)
    day_first = _is_day_first(parts["date"], dates, options, habits)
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


def _is_day_first(cells: pl.Series, dates: pl.Series, options: ReadOptions, habits: Habits) -> bool:
    if options.day_first or options.month_first:
        return options.day_first
    seen = habits.fix("short dates", set[tuple[str, str]]())
    short = dates.str.extract_groups(r"^(\d\d)[-/.]\d\d[-/.](\d\d) ").struct.unnest().drop_nulls()
    seen.update(short.rows())
    if len({last for _, last in seen}) > max(2, len({first for first, _ in seen})):
        raise AmbiguousError(
            cells.is_not_null(), "seems to begin with a two-digit year. Write the year in full"
        )
    lead, open_dates = _lead(dates)
    if len(open_dates) and abs(lead) < _CONVINCING_DATES and "day_first" not in habits.fixed:
        for more in habits.survey():
            dates = pl.concat([dates, _parts(more.cast(pl.String))["date"]]).unique()
            if abs(lead := _lead(dates)[0]) >= _CONVINCING_DATES:
                break
    if not lead and not len(open_dates):
        return False
    day_first = habits.learn("day_first", lead > 0 if lead else None)
    if day_first is None:
        raise AmbiguousError(
            cells == open_dates[0],
            "could be day first or month first. Add --day-first or --month-first",
        )
    return day_first


def _lead(dates: pl.Series) -> tuple[int, pl.Series]:
    """How many more dates must be day first than month first, and those where it matters."""
    pairs = dates.str.extract_groups(_DAY_AND_MONTH).struct.unnest().cast(pl.Int32)
    lead = int((pairs["1"] > 12).sum()) - int((pairs["2"] > 12).sum())
    return lead, dates.filter(pairs["1"] != pairs["2"])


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
