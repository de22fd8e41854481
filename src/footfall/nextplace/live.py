"""One visitor's next places, by the code that predicts for a whole log.

Make a `Trail` whenever the visitor has a new row, and keep it for as long as they have none:

    live = NextPlace.load("results").live
    trail = live.trail(earlier_stays, {"presence": rows}, searches)
    live.predict(trail, top=5, reasons=True)
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from footfall.inputs import Inputs
from footfall.kernels import ints
from footfall.nextplace.answers import Answerer, wishes_of
from footfall.nextplace.hints import as_hints
from footfall.nextplace.histories import MOST_ROWS, steps_from, would_follow
from footfall.nextplace.method import Method
from footfall.nextplace.offers import Wishes
from footfall.nextplace.setting import Setting
from footfall.nextplace.steps import NO_HINTS, UNKNOWN, Hints, Queries, Steps, sealed
from footfall.tables import LOGS
from footfall.visits.calendar import Calendar
from footfall.visits.observe import Observed, observe

_NO_SIGHTINGS = pl.Schema(
    dict.fromkeys(("visitor", "start", "end", "place", "heard"), pl.Int64())
    | {"outside": pl.Boolean(), "is_fix": pl.Boolean()}
).to_frame()
_SEARCHES = 100  # a visitor's latest that count


class Trail(NamedTuple):
    """Where one visitor has been."""

    observed: Observed
    earlier: pl.DataFrame | None  # coded stays
    steps: Steps
    answerer: Answerer
    last_row: int | None  # its time


class Suggestion(NamedTuple):
    place: str
    score: float
    reasons: str | None


class LiveNextPlace:
    """For one thread at a time, since the matcher of searches remembers its answers."""

    def __init__(self, setting: Setting, method: Method) -> None:
        self._setting, self._method = setting, method
        self._calendar = Calendar(setting.clock)
        self._answerer = Answerer(method, setting.ground)
        self._wishes = lru_cache(64)(wishes_of)
        self._ids = lru_cache(4)(lambda venue: venue.places["place"].to_list())
        self._day = lru_cache(4096)(self._day_and_wall)

    def trail(
        self,
        earlier: pl.DataFrame | None,
        logs: Mapping[str, pl.DataFrame],
        searches: pl.DataFrame | None = None,
    ) -> Trail:
        """Times are microseconds, and ids are text. Rows may come in any order, and twice.

        `logs` has presence (time, place, perhaps end) or positions or both, from at least the start
        of the visitor's last visit. `earlier` has the stays before those rows (visit, place, start,
        end), in order. `searches` has time and query.
        """
        venue, coded = self._setting.venue, None
        if earlier is not None and earlier.height:
            venue, _ = venue.including(earlier.select("place").unique(maintain_order=True))
            coded = earlier.select(
                "visit",
                place=venue.codes(earlier["place"]),
                start="start",
                end=pl.coalesce("end", "start"),
            )
        inputs = Inputs({}, venue, self._calendar.clock, None)
        for name in LOGS:
            if name in logs and logs[name].height:
                inputs.add(name, logs[name].with_columns(visitor=pl.lit("")))
        observed = Observed(_NO_SIGHTINGS, pl.Series([""]), venue, self._setting.rules)
        if any(log.rows.height for log in inputs.logs):
            observed = observe(inputs, self._calendar, self._setting.rules)
            observed = replace(observed, sightings=observed.sightings.tail(MOST_ROWS))
        steps = steps_from(observed, self._calendar, coded)._replace(hints=self._hints(searches))
        answerer = self._answerer
        if observed.venue is not self._setting.venue:
            answerer = Answerer(self._method, self._setting.ground_of(observed.venue))
        starts = observed.sightings["start"] if observed.sightings.height else steps.time
        return Trail(observed, coded, steps, answerer, int(starts[-1]) if len(starts) else None)

    def predict(
        self,
        trail: Trail,
        *,
        top: int = 10,
        at: int | None = None,
        today: int | None = None,
        only_new: bool = False,
        category: str | None = None,
        radius: float | None = None,
        reasons: bool = False,
    ) -> list[Suggestion]:
        """After the last row, or at the time `at` from the rows before it.

        Otherwise a tenant must be there at the time `today`, which by default is the last row's.
        """
        steps, venue = trail.steps, trail.observed.venue
        hinted, time, wall = len(steps.hints.time), UNKNOWN, UNKNOWN
        now = next((each for each in (at, today, trail.last_row) if each is not None), None)
        day, now_wall = (-1, UNKNOWN) if now is None else self._day(now)
        if at is not None:
            steps, time, wall = self._before(trail, at), at, now_wall
            hinted = int(np.searchsorted(steps.hints.time, at))
        columns = (0, len(steps.time), 0, hinted, day, time, wall)
        first, stop, *others = np.array(columns)[:, None]
        follows = would_follow(steps, first, stop, others[-2], self._setting.rules)
        queries = sealed(Queries._make([first, stop, *others, follows]))
        wishes: Wishes = self._wishes(venue, only_new, category, radius)
        _, places, scores, why = trail.answerer.best_of_few(steps, queries, wishes, top, reasons)
        ids = self._ids(venue)
        return [
            Suggestion(ids[place], score, why[n] if len(why) else None)
            for n, (place, score) in enumerate(zip(places.tolist(), scores.tolist(), strict=True))
        ]

    def _day_and_wall(self, time: int) -> tuple[int, int]:
        times = pl.Series([time])
        return int(self._calendar.day_numbers(times)[0]), int(self._calendar.wall(times)[0])

    def _before(self, trail: Trail, time: int) -> Steps:
        sightings, earlier = trail.observed.sightings, trail.earlier
        if trail.last_row is None or ints(sightings["end"]).max(initial=trail.last_row) < time:
            return trail.steps

        def so_far(rows: pl.DataFrame) -> pl.DataFrame:
            return rows.filter(pl.col("start") < time).with_columns(pl.min_horizontal("end", time))

        sightings, earlier = so_far(sightings), None if earlier is None else so_far(earlier)
        steps = steps_from(replace(trail.observed, sightings=sightings), self._calendar, earlier)
        return steps._replace(hints=trail.steps.hints)

    def _hints(self, searches: pl.DataFrame | None) -> Hints:
        setting = self._setting
        if searches is None or searches.is_empty() or setting.matching is None:
            return NO_HINTS
        made = searches.select("time", "query", visitor=0).unique().sort("time").tail(_SEARCHES)
        return as_hints([setting.searches.hints(made, setting.categories)])
