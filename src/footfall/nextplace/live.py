"""One visitor's next places, by the code that predicts for a whole log.

Make a `Trail` whenever the visitor has a new row, and keep it for as long as they have none:

    live = NextPlace.load("results").live
    trail = live.trail({"presence": rows}, searches)
    live.predict(trail, top=5, reasons=True)
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from footfall.nextplace.answers import Answerer, wishes_of
from footfall.nextplace.histories import MOST_ROWS, steps_from, would_follow
from footfall.nextplace.method import Method
from footfall.nextplace.offers import Wishes
from footfall.nextplace.setting import Setting
from footfall.nextplace.steps import NO_HINTS, UNKNOWN, Hints, Queries, Steps, sealed
from footfall.venue.venue import Venue
from footfall.visits.calendar import Calendar
from footfall.visits.sightings import Seen
from footfall.visits.single import observe_one

_SEARCHES = 100  # a visitor's latest that count
_QUERIES_KEPT = 20_000


class Trail(NamedTuple):
    """Where one visitor has been."""

    seen: Seen
    venue: Venue  # the model's, unless the visitor has been to a place that it lacks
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
        self._targets: dict[str, list[tuple[Any, ...]]] = {}  # a hint's last columns, by query

    def trail(
        self, logs: Mapping[str, pl.DataFrame], searches: Iterable[tuple[int, str]] = ()
    ) -> Trail:
        """Times are microseconds, and ids are text. Rows may come in any order, and twice.

        `logs` has presence (time, place, perhaps end) or positions or both. `searches` are times
        and queries.
        """
        own, rules = self._setting.venue, self._setting.rules
        seen, venue = observe_one(logs, own, self._calendar, rules)
        seen = seen.take(slice(-MOST_ROWS, None))
        steps = steps_from(seen, venue, rules, self._calendar)._replace(hints=self._hints(searches))
        answerer = self._answerer
        if venue is not own:
            answerer = Answerer(self._method, self._setting.ground_of(venue))
        return Trail(seen, venue, steps, answerer, int(seen.start[-1]) if len(seen.start) else None)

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
        steps, venue = trail.steps, trail.venue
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

    def _day(self, time: int) -> tuple[int, int]:
        times = np.array([time])
        return int(self._calendar.days_of(times)[0]), int(self._calendar.wall_of(times)[0])

    def _before(self, trail: Trail, time: int) -> Steps:
        if trail.last_row is None or trail.seen.end.max() < time:
            return trail.steps
        seen = trail.seen.take(trail.seen.start < time)
        seen = seen._replace(end=np.minimum(seen.end, time))
        steps = steps_from(seen, trail.venue, self._setting.rules, self._calendar)
        return steps._replace(hints=trail.steps.hints)

    def _hints(self, searches: Iterable[tuple[int, str]]) -> Hints:
        latest = sorted(set(searches))[-_SEARCHES:] if self._setting.matching is not None else []
        self.match(query for _, query in latest)
        rows = sorted((0, time, *each) for time, query in latest for each in self._targets[query])
        if not rows:
            return NO_HINTS
        columns = zip(zip(*rows, strict=True), NO_HINTS, strict=True)
        return sealed(Hints._make(np.array(column, kind.dtype) for column, kind in columns))

    def match(self, queries: Iterable[str]) -> None:
        """A new query takes milliseconds to match, so expected ones can be given first."""
        wanted = set(queries)
        if self._setting.matching is None or wanted <= self._targets.keys():
            return
        if len(self._targets) > _QUERIES_KEPT:
            self._targets = dict(list(self._targets.items())[-_QUERIES_KEPT // 2 :])
        new: dict[str, list[tuple[Any, ...]]] = {q: [] for q in wanted - self._targets.keys()}
        made = pl.DataFrame({"query": list(new), "typed": list(new)})
        hints = self._setting.searches.hints(made, self._setting.categories)
        for query, *columns in hints.select("typed", *Hints._fields[2:]).rows():
            new[query].append(tuple(columns))
        self._targets |= new
