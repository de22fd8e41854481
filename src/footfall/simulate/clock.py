"""The calendar and opening hours. Inside the simulator a time is seconds since the log began."""

from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from footfall.kernels import Floats, Ints

MINUTE, HOUR, DAY = 60.0, 3600.0, 86400.0
TIMEZONE = "Europe/Berlin"
FIRST_DAY = date(2026, 3, 2)  # a Monday, four weeks before the clocks change
SATURDAY, SUNDAY = 5, 6
_WEEKDAY_HOURS, _SUNDAY_HOURS = (9, 22), (11, 19)
OPENING_HOURS = "Mo-Sa {:02}:00-{:02}:00; Su {:02}:00-{:02}:00".format(
    *_WEEKDAY_HOURS, *_SUNDAY_HOURS
)


def date_of(day: int) -> date:
    return FIRST_DAY + timedelta(days=day)


def _epoch(day: int, hour: int) -> float:
    return datetime.combine(date_of(day), time(hour), ZoneInfo(TIMEZONE)).timestamp()


def hours_on(weekday: int) -> tuple[int, int]:
    return _SUNDAY_HOURS if weekday == SUNDAY else _WEEKDAY_HOURS


def instants(seconds: Floats | Ints) -> pl.Series:
    """Zone-aware times, in whole seconds."""
    micros = (seconds.astype(np.int64) + int(_epoch(0, 0))) * 1_000_000
    return pl.Series(micros).cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(TIMEZONE)


def time_order(seconds: Floats) -> Ints:
    """The stable order of whole seconds. Sorting packed numbers is far faster than `argsort`."""
    packed = (seconds.astype(np.int64) << 32) | np.arange(len(seconds))
    packed.sort()
    return packed & 0xFFFFFFFF


class Calendar:
    """The days that the log covers, with arrays indexed by day."""

    def __init__(self, days: int) -> None:
        self.days = days
        self.weekday = np.arange(days) % 7
        self.length = _epoch(days, 0) - _epoch(0, 0)
        self.hours = round(self.length / HOUR)
        self.refit_day = max(1, days // 2)  # the day on which one unit changes tenant
        # Counting from noon keeps daytime hours right on the days when the clocks change.
        self._noon: Floats = np.array([_epoch(day, 12) for day in range(days)]) - _epoch(0, 0)
        hours = np.array([hours_on(day % 7) for day in range(days)], dtype=np.float64)
        self.opens = self.at(np.arange(days), hours[:, 0])
        self.closes = self.at(np.arange(days), hours[:, 1])

    def at(self, day: Ints, hour: Floats) -> Floats:
        """The time of a daytime wall-clock hour."""
        return self._noon[day] + (hour - 12) * HOUR
