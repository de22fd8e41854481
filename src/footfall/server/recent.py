"""Everyone's last hour or so, followed in the database so that it holds every worker's events."""

import polars as pl

from footfall.intent.evidence import PLAIN_QUERY
from footfall.server.served import Served
from footfall.server.sightings import SIGHTINGS, sightings_of
from footfall.server.times import machine_now
from footfall.store import events
from footfall.store.database import Database
from footfall.tables import HOUR, MIN_VISITORS, MINUTE, SECOND

WINDOW = HOUR
STEP = 5 * MINUTE
_FARTHEST_BACK = 300_000  # events read to catch up, after a start or a time with no viewer
_A_READ = 50_000
_MOST_ROWS = 1_000_000
_PULSE = 2 * SECOND  # the visitors heard from in this last stretch set the time
_VOICES = 2 * MIN_VISITORS - 1  # and at least this many, so that a few wrong clocks are outvoted
_LATE, _EARLY = 6 * HOUR, 5 * MINUTE  # beyond these, events are a replay and not the present
_HEARD = pl.Schema({"visitor": pl.String(), "time": pl.Int64(), "received": pl.Int64()})
_SAME = ("visitor", "place", "floor", "depth", "outside", "is_fix", "is_open")


class Recent:
    def __init__(self, served: Served) -> None:
        self.served, self._removals = served, 0
        self._start_again()

    def _start_again(self) -> None:
        self._read = 0
        self._pulse = pl.DataFrame(schema=_HEARD)
        self.sightings = SIGHTINGS.to_frame()
        self.searches = events.as_table(events.as_frame([]), "search")

    def catch_up(self, database: Database) -> None:
        if (removals := database.removals()) != self._removals:
            self._removals = removals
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
        time, present = pl.col("time"), times.of_instant(machine)
        vouched_for = time.top_k(MIN_VISITORS).min()
        lead, latest, received = self._pulse.select(
            lead=(time - pl.col("received")).quantile(0.5, "higher"),
            latest=time.filter((time <= vouched_for + WINDOW) | (pl.len() <= MIN_VISITORS)).max(),
            received=pl.max("received"),
        ).row(0)
        if not times.clock.elapsed and -_LATE < lead - (present - machine) < _EARLY:
            return min(max(present, latest), present + _EARLY), False  # a clock may be fast
        return latest + max(0, machine - received), True

    def _add(self, rows: pl.DataFrame) -> None:
        served = self.served
        self._pulse = _pulse(pl.concat([self._pulse, rows.select(*_HEARD)]))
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


def _pulse(heard: pl.DataFrame) -> pl.DataFrame:
    """A row for each of the visitors heard from last, with the latest time that they then gave."""
    received = pl.col("received")
    each = heard.filter(received >= received.max().over("visitor") - _PULSE).group_by("visitor")
    return (
        each.max()
        .sort("received", "time", descending=True)
        .filter((received >= received.max() - _PULSE) | (pl.int_range(pl.len()) < _VOICES))
    )
