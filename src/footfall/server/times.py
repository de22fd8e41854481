"""The times in requests and answers, on the analysis's clock."""

import re
import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl

from footfall.io import times
from footfall.io.clock import Clock
from footfall.io.numbers import AmbiguousError
from footfall.options import ReadOptions
from footfall.tables import SECOND

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)
_DATE_AND_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")
_MAYBE_COMPACT = re.compile(r"20(\d{6}|\d{8}|\d{10}|\d{12})")
_EITHER_WAY = re.compile(r"\W*([^\W\d]+,? )?\d\d?[-/. ] ?\d\d?[-/. ] ?\d\d")
_NO_TIME = "is not a time. Write it like 2026-03-31T14:05:00+02:00"
_NO_ZONE = (
    "is an absolute time, but the analysis has no time zone. "
    "Send the venue's wall-clock time, or analyse with --timezone"
)


class Times:
    def __init__(self, clock: Clock, dates: ReadOptions | None = None) -> None:
        """`dates` says whether a day comes before its month."""
        self.clock, self._dates = clock, dates or ReadOptions()
        self._zone = ZoneInfo(clock.zone) if clock.zone else UTC

    def read(self, given: str | float) -> int:
        """Microseconds from any time that a log may have. A ValueError's text follows its name."""
        found = self._plainly(given)
        if found is None:
            found = self._as_in_a_log(str(given))
        is_elapsed = isinstance(found, int) and found < times.FIRST_EPOCH
        if is_elapsed != self.clock.elapsed:
            kinds = ("dates", "plain seconds from its start")
            raise ValueError(f"does not suit the analysed log, which has {kinds[not is_elapsed]}")
        is_wall = isinstance(found, datetime) and found.tzinfo is None
        if not (is_wall or is_elapsed or self.clock.zone):
            raise ValueError(_NO_ZONE)
        if isinstance(found, datetime):
            found = ((found.replace(tzinfo=self._zone) if is_wall else found) - _EPOCH) // _TICK
        if abs(found) > times.LATEST:
            raise ValueError("is out of range")
        return found

    def _plainly(self, given: str | float) -> datetime | int | None:
        """ISO 8601 or a number, each in a microsecond where a log's reader takes milliseconds."""
        try:
            if isinstance(given, str) and _DATE_AND_TIME.match(given):
                return datetime.fromisoformat(given)
            if not self.clock.elapsed and _MAYBE_COMPACT.fullmatch(str(given)):
                return None
            number = float(given) if isinstance(given, str) else given
            return round(number * times.UNITS[times.unit_by_size(number)])
        except (ValueError, OverflowError):
            return None

    def _as_in_a_log(self, text: str) -> datetime | int:
        # Refused even as 31/03, or a sender would work until the first of the month.
        if _EITHER_WAY.match(text) and not (self._dates.day_first or self._dates.month_first):
            raise ValueError(f"{_NO_TIME}, or analyse with --day-first or --month-first")
        try:
            read = times.parse_times(pl.Series([text]), self._dates)
        except AmbiguousError:
            raise ValueError(_NO_TIME) from None
        micros: int | None = read.micros.item()
        if micros is None:
            raise ValueError(_NO_TIME)
        return (_EPOCH + micros * _TICK).replace(tzinfo=None) if read.is_wall.item() else micros

    def written(self, micros: int) -> str | float:
        if self.clock.elapsed:
            return micros / SECOND
        moment = (_EPOCH + micros * _TICK).astimezone(self._zone)
        return (moment if self.clock.zone else moment.replace(tzinfo=None)).isoformat()

    def of_instant(self, micros: int) -> int:
        """A moment of this machine's. With no zone, the venue is taken to share the machine's."""
        return micros if self.clock.zone else micros + time.localtime().tm_gmtoff * SECOND


def machine_now() -> int:
    return time.time_ns() // 1000
