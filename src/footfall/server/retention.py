"""Deleting the live events that are older than the analysis's retention period."""

from contextlib import closing

from footfall.errors import InputError
from footfall.server import log
from footfall.server.served import Served
from footfall.server.times import machine_now
from footfall.store.database import UnavailableError, open_database
from footfall.tables import DAY, MINUTE, SECOND

_SWEEPS = 100  # in a period, or one a day if that is more. Each may rewrite the whole database.
_SHORTEST = SECOND
_AFTER_A_FAILURE = MINUTE


class Sweeper:
    def __init__(self, database: str) -> None:
        self._database, self._period, self._due = database, 0, 0

    def is_due(self, served: Served) -> bool:
        period = _period(served)
        return bool(period) and (period != self._period or machine_now() >= self._due)

    def sweep(self, served: Served) -> None:
        if not (period := _period(served)):
            return
        step, now = max(_SHORTEST, min(period // _SWEEPS, DAY)), machine_now()
        # All workers keep to the same steps, so that the first leaves the others nothing to do.
        moment = now // step * step if period == self._period else now
        self._period, self._due = period, (now // step + 1) * step
        try:
            with closing(open_database(self._database)) as database:
                database.expire(served.times.of_instant(moment) - period)
        except (InputError, UnavailableError) as problem:
            log.logger.error("Expired events are not yet all gone: %s", problem)
            self._due = min(self._due, machine_now() + _AFTER_A_FAILURE)


def _period(served: Served) -> int:
    """0 for none. Plain seconds since a recording began say nothing of an event's age."""
    seconds = None if served.times.clock.elapsed else served.manifest["options"].get("retention")
    return min(round((seconds or 0) * SECOND), 2**62)
