"""Everyone's last hour or so, followed in the database so that it holds every worker's events."""

import polars as pl

from footfall.intent.evidence import PLAIN_QUERY
from footfall.server.served import Served
from footfall.server.sightings import SIGHTINGS, sightings_of
from footfall.server.times import machine_now
from footfall.store import events
from footfall.store.database import Database
from footfall.tables import HOUR, MINUTE, SECOND

WINDOW = HOUR
STEP = 5 * MINUTE
_FARTHEST_BACK = 300_000  # events read to catch up, after a start or a time with no viewer
_A_READ = 50_000
_MOST_ROWS = 1_000_000
_PULSE = 2 * SECOND  # the events received in this last stretch set the time
_LATE, _EARLY = 6 * HOUR, 5 * MINUTE  # beyond these, events are a replay and not the present
_SAME = ("visitor", "place", "floor", "depth", "outside", "is_fix", "is_open")


class Recent:
    def __init__(self, served: Served) -> None:
        self.served, self._erasure = served, 0
        self._start_again()

    def _start_again(self) -> None:
        self._read = 0
        self._pulse = pl.DataFrame(schema={"time": pl.Int64, "received": pl.Int64})
        self.sightings = SIGHTINGS.to_frame()
        self.searches = events.as_table(events.as_frame([]), "search")

    def catch_up(self, database: Database) -> None:
        if erasures := database.erasures(self._erasure):
            self._erasure = erasures[-1][0]
            self._start_again()
        last = database.last_number()
        for after in range(max(self._read, last - _FARTHEST_BACK), last, _A_READ):
            if stored := database.between(after, min(after + _A_READ, last)):
                rows = events.as_frame([each.event for each in stored])
                self._add(rows.with_columns(received=pl.Series([each.received for each in stored])))
        self._read = last

    def now(self) -> tuple[int, bool]:
        """The venue's time, and whether that is a replay's, which runs on from its last events."""
        machine, times = machine_now(), self.served.times
        if self._pulse.is_empty():
            return (0, False) if times.clock.elapsed else (times.of_instant(machine), False)
        usual, latest, received = self._pulse.select(
            pl.col("time").quantile(0.5, "higher").alias("usual"), pl.max("time", "received")
        ).row(0)
        if not times.clock.elapsed and -_LATE < usual - times.of_instant(received) < _EARLY:
            present = times.of_instant(machine)
            return min(
                max(present, latest), present + _EARLY
            ), False  # a sender's clock may be fast
        return latest + max(0, machine - received), True

    def _add(self, rows: pl.DataFrame) -> None:
        served = self.served
        pulse = pl.concat([self._pulse, rows.select("time", "received")])
        self._pulse = pulse.filter(pl.col("received") >= pl.max("received") - _PULSE)
        since = self.now()[0] - WINDOW - STEP - served.gap
        rows = rows.filter(
            pl.coalesce("end", "time") >= since,
            ~pl.col("visitor").is_in(served.past.staff.implode()),
        )
        seen = sightings_of(rows, served.venue, served.calendar, served.rules)
        self.sightings = (
            pl.concat([self.sightings.filter(pl.col("end") >= since), seen])
            .group_by(*_SAME, step=pl.col("start") // STEP, maintain_order=True)
            .agg(pl.min("start"), pl.max("end"))
            .select(*SIGHTINGS)
            .tail(_MOST_ROWS)
        )
        # A login and its devices are one visitor.
        logins = served.past.links.unique("visitor", keep="first")
        new = events.as_table(rows, "search").with_columns(
            PLAIN_QUERY, pl.col("visitor").replace(logins["visitor"], logins["id"])
        )
        kept = self.searches.filter(pl.col("time") >= since)
        self.searches = pl.concat([kept, new]).unique(maintain_order=True).tail(_MOST_ROWS // 10)
