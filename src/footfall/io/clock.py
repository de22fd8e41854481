"""The venue's clock: its zone, and times placed on it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

import polars as pl

from footfall.tables import DAY, SECOND

_QUARTER_HOUR = 900 * SECOND
_SMALL_HOURS = (22, 23, 0, 1, 2, 3)  # no zone's clocks go back at any other


@dataclass(frozen=True)
class Clock:
    """Instants in a zone; wall-clock times with no zone; or time since a recording began."""

    zone: str | None = None
    elapsed: bool = False

    def typed(self, micros: pl.Expr) -> pl.Expr:
        """As users see times: datetimes, or plain seconds if that is what they gave."""
        if self.elapsed:
            return (micros / SECOND).round(6)
        return micros.cast(pl.Int64).cast(pl.Datetime("us", self.zone))

    def with_times(self, rows: pl.DataFrame) -> pl.DataFrame:
        """With any time, start or end that is in microseconds typed."""
        micros = [name for name in ("time", "start", "end") if rows.schema.get(name) == pl.Int64]
        return rows.with_columns(self.typed(pl.col(name)) for name in micros)

    def to_wall(self, micros: pl.Expr) -> pl.Expr:
        """What a clock on the venue's wall showed, in microseconds."""
        if self.zone is None:
            return micros
        return self.typed(micros).dt.replace_time_zone(None).to_physical()

    def from_wall(self, micros: pl.Expr, second_time: bool | pl.Expr = False) -> pl.Expr:
        """The instant of a wall-clock time. `second_time` picks within an hour that repeats."""
        if self.zone is None:
            return micros

        def placed(wall: pl.Expr) -> pl.Expr:
            which = pl.when(second_time).then(pl.lit("latest")).otherwise(pl.lit("earliest"))
            return (
                wall.cast(pl.Datetime("us"))
                .dt.replace_time_zone(self.zone, ambiguous=which, non_existent="null")
                .to_physical()
            )

        # A skipped hour was written by a clock not yet put forward, so the day before's offset.
        return placed(micros).fill_null(placed(micros - DAY) + DAY)


def may_repeat(wall: pl.Series, zone: str | None) -> pl.Series:
    """Which wall-clock times come twice in the zone, or in any if that is not yet known."""
    quarters = wall // _QUARTER_HOUR
    twice = [each for each in quarters.drop_nulls().unique() if _comes_twice(each, zone)]
    return quarters.is_in(twice).fill_null(False)


def _comes_twice(quarter: int, zone: str | None) -> bool:
    time = datetime(1970, 1, 1) + timedelta(microseconds=quarter * _QUARTER_HOUR)
    zones = [ZoneInfo(zone)] if zone else _all_zones() if time.hour in _SMALL_HOURS else []
    again, same = time.replace(fold=1), timedelta()
    return any((each.utcoffset(time) or same) > (each.utcoffset(again) or same) for each in zones)


@cache
def _all_zones() -> list[ZoneInfo]:
    return [ZoneInfo(name) for name in available_timezones() - {"localtime"}]


def clock_of(manifest: Mapping[str, Any]) -> Clock:
    """An analysis's."""
    return Clock(manifest["timezone"], elapsed=not isinstance(manifest["span"][0], str))


def place_wall_times(rows: pl.DataFrame, clock: Clock) -> pl.DataFrame:
    """Turn the `time` and `end` of rows marked `time_is_wall` and `end_is_wall` into instants."""
    time, end = pl.col("time"), pl.col("end")
    first, second = clock.from_wall(time), clock.from_wall(time, second_time=True)
    if rows["time_is_wall"].any():
        rows = rows.lazy().with_columns(_first=first, _second=second).collect()
        repeats = rows.with_row_index("_row").filter(
            "time_is_wall", pl.col("_first") != pl.col("_second")
        )
        later = _second_time_round(repeats)
        placed = rows["_first"].scatter(later["_row"], later["_second"])
        start = pl.when("time_is_wall").then(placed).otherwise(time)
    else:
        start = time
    rows = rows.with_columns(_start=start)
    if "end" in rows.columns and rows["end_is_wall"].any():
        start = pl.col("_start")
        first, second = clock.from_wall(end), clock.from_wall(end, second_time=True)
        rows = rows.with_columns(
            end=pl.when(~pl.col("end_is_wall"))
            .then(end)
            .when(first >= start)
            .then(first)
            .when(second >= start)
            .then(second)
            .when("time_is_wall")
            .then(start + end - time)
            .otherwise(first)
        )
    return rows.with_columns(time="_start").drop("_start", "_first", "_second", strict=False)


def _second_time_round(repeats: pl.DataFrame) -> pl.DataFrame:
    """Of the rows in an hour that repeats, those written after the clock went back.

    The sign is a visitor's rows stepping back once, or a row that comes twice.
    """
    night = [pl.col("time") // DAY, *(["visitor"] if "visitor" in repeats.columns else [])]
    steps_back = (pl.col("time").diff() < 0).fill_null(False)
    after_the_step = ((steps_back.sum() == 1) & (steps_back.cum_sum() > 0)).over(night)
    again = pl.int_range(pl.len()).over(repeats.drop("_row").columns) == 1
    return repeats.filter(after_the_step | again)
