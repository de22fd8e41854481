"""The times in requests and answers, on the analysis's clock."""

import re
import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from footfall.io import times
from footfall.io.clock import Clock
from footfall.tables import SECOND

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)
_DATE_AND_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")
_NO_ZONE = (
    "is an absolute time, but the analysis has no time zone. "
    "Send the venue's wall-clock time, or analyse with --timezone"
)


class Times:
    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self._zone = ZoneInfo(clock.zone) if clock.zone else UTC

    def read(self, given: str | float) -> int:
        """Microseconds from ISO 8601 or a number. A ValueError's text follows the value's name."""
        is_text = isinstance(given, str) and _DATE_AND_TIME.match(given)
        micros, is_elapsed = (
            (self._of_text(str(given)), False) if is_text else self._of_number(given)
        )
        if is_elapsed != self.clock.elapsed:
            kinds = ("dates", "plain seconds from its start")
            raise ValueError(f"does not suit the analysed log, which has {kinds[not is_elapsed]}")
        if not (is_text or is_elapsed or self.clock.zone):
            raise ValueError(_NO_ZONE)
        if abs(micros) > times.LATEST:
            raise ValueError("is out of range")
        return micros

    def _of_text(self, text: str) -> int:
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            raise ValueError("is not a time. Write it like 2026-03-31T14:05:00+02:00") from None
        if moment.tzinfo is None:
            moment = moment.replace(tzinfo=self._zone)
        elif not (self.clock.zone or self.clock.elapsed):
            raise ValueError(_NO_ZONE)
        return (moment - _EPOCH) // _TICK

    def _of_number(self, given: str | float) -> tuple[int, bool]:
        try:
            number = float(given) if isinstance(given, str) else given
            micros = round(number * times.UNITS[times.unit_by_size(number)])
        except (ValueError, OverflowError):
            raise ValueError("is not a time. Write it like 2026-03-31T14:05:00+02:00") from None
        return micros, micros < times.FIRST_EPOCH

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
