"""The past that each prediction may see."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.inputs import gather_sources, read_inputs
from footfall.io.folder import LOG, read_settings
from footfall.io.ids import categories, codes_among
from footfall.io.sheet import Source
from footfall.kernels import Bools, Ints, ints, ranges
from footfall.nextplace import hints
from footfall.nextplace.reading import clues_in
from footfall.nextplace.setting import Setting
from footfall.nextplace.steps import (
    UNKNOWN,
    Heard,
    Queries,
    Steps,
    hints_before,
    placed,
    rows_of,
    sealed,
    steps_of,
)
from footfall.options import ReadOptions, moment, parsed, time_of_day
from footfall.tables import DAY, LOGS, REQUESTS, SECOND
from footfall.venue.venue import Venue
from footfall.visits.calendar import Calendar, parse_moment
from footfall.visits.observe import observe
from footfall.visits.routes import moves_of
from footfall.visits.rules import Rules
from footfall.visits.runs import runs_of
from footfall.visits.sightings import Seen
from footfall.visits.stays import Rows, Visits, checkins_of, stays_of

TABLES = (REQUESTS.name, *hints.TABLES)
MOST_ROWS = 10_000  # of one visitor, the latest
_BATCH_ROWS = 5_000_000


class Histories:
    """Each request's rows become stays on their own, so no later row can reshape them.

    `keywords` are options, and the tables of `TABLES`. `at` is one time to ask of every visitor.
    """

    def __init__(
        self, log: Source, setting: Setting, keywords: Mapping[str, Any], at: Any = None
    ) -> None:
        options = {name: value for name, value in keywords.items() if name not in TABLES}
        chosen = ReadOptions.of(options, read_settings(log))
        chosen = replace(chosen, timezone=chosen.timezone or setting.clock.zone)
        given = {name: keywords.get(name) for name in TABLES}
        if at is not None and given[REQUESTS.name] is not None:
            raise InputError("--at and --requests each say when to predict. Give one of them.")
        beside = ("searches", "links") if setting.matching else ()
        sources = gather_sources(log, given, wanted=(LOG, *LOGS, *beside))
        inputs = read_inputs(sources, chosen, venue=setting.venue)
        self._calendar = Calendar(inputs.clock)
        self._observed = observe(inputs, self._calendar, setting.rules)
        self.venue = self._observed.venue
        ids, sightings = self._observed.visitor_ids, self._observed.sightings
        asked = inputs.rows(REQUESTS.name)
        if asked is not None:
            # Someone with no row yet may have searched on their way.
            ids = pl.concat([ids, categories(asked["visitor"]).alias(ids.name)])
            ids = ids.unique(maintain_order=True)
        edges = np.searchsorted(ints(sightings["visitor"]), np.arange(len(ids) + 1))
        log_ends = int(ints(sightings["start"]).max())
        if asked is None:
            code = np.flatnonzero(np.diff(edges) > 0)
            self._asked = ids.gather(code).to_frame()
            if at is not None:
                when = _moment_of(at, log_ends, chosen, self._calendar)
                self._asked = self._asked.with_columns(time=pl.lit(when, pl.Int64))
        else:
            code = ints(codes_among(asked["visitor"], ids))
            self._asked = asked.select(pl.col("visitor").cast(pl.String), "time")
        self._is_timed = "time" in self._asked.columns
        if self._is_timed:
            now = until = ints(self._asked["time"])
            self._stop = np.maximum(edges[code], _rows_before(sightings, code, now))
        else:
            now, until = np.full(len(code), log_ends), np.full(len(code), np.iinfo(np.int64).max)
            self._stop = edges[code + 1]
        self._first = np.maximum(edges[code], self._stop - MOST_ROWS)
        self._day = self._calendar.day_numbers(pl.Series(now))
        self._hints = setting.hints(clues_in(inputs), ids, lambda: self._steps(sightings))
        self._hint_first, self._hint_stop = hints_before(self._hints, code, until)

    def batches(self) -> Iterator[tuple[pl.DataFrame, Steps, Queries]]:
        """Who is asked about (visitor, and perhaps time), their steps, and the queries."""
        rows = np.cumsum(self._stop - self._first)
        cuts = np.flatnonzero(np.diff(rows // _BATCH_ROWS)) + 1
        for batch in np.split(np.arange(len(rows)), cuts):
            progress.step("Predicting", int(batch[0]) if len(batch) else 0, len(rows))
            owner, row = ranges(self._first[batch], self._stop[batch])
            sightings = self._observed.sightings[row].with_columns(visitor=owner)
            asked, time = self._asked[batch], np.full(len(batch), UNKNOWN)
            wall: Ints = time
            if self._is_timed:
                time, wall = ints(asked["time"]), ints(self._calendar.wall(asked["time"]))
                asked = asked.with_columns(self._calendar.clock.typed(pl.col("time")))
                # How long a row went on after the request is not known at the request.
                sightings = sightings.with_columns(pl.min_horizontal("end", pl.Series(time[owner])))
            steps = self._steps(sightings)._replace(hints=self._hints)
            edges = np.searchsorted(steps.visitor, np.arange(len(batch) + 1))
            first, stop = edges[:-1], edges[1:]
            hinted = self._hint_first[batch], self._hint_stop[batch]
            follows = would_follow(steps, first, stop, time, self._observed.rules)
            queries = Queries(first, stop, *hinted, self._day[batch], time, wall, follows)
            yield asked, steps, sealed(queries)

    def _steps(self, sightings: pl.DataFrame) -> Steps:
        return steps_from(Seen.of(sightings), self.venue, self._observed.rules, self._calendar)


def steps_from(seen: Seen, venue: Venue, rules: Rules, calendar: Calendar) -> Steps:
    """On arrays alone, since a server does this for one visitor after each of their events."""
    runs = runs_of(seen.visitor, seen.start, seen.end, seen.outside, rules.visit_gap)
    rows = sealed(Rows(seen.start, seen.end, seen.place))
    if rules.checkins:
        of_rows = np.repeat(np.arange(len(runs.first)), runs.stop - runs.first)
        visit, place, start, end = checkins_of(rows, of_rows)
    else:
        visits = rows_of(Visits(*runs[:4]), runs.inside)
        (visit, place, start, end), _ = stays_of(rows, visits, venue.tree, rules.min_stay)
        place, is_move = moves_of(visit, place, venue, ways=True)
        visit = np.flatnonzero(runs.inside)[visit]
        visit, place, start, end = (column[is_move] for column in (visit, place, start, end))
    visitor, wall = seen.visitor[runs.first[visit]], calendar.wall_of(start)
    steps = steps_of(visitor, visit, place, start, end, wall, rules.checkins)
    heard = Heard(seen.visitor, seen.heard, seen.start, seen.end)
    return steps._replace(heard=placed(heard, venue, rules.checkins))


def would_follow(steps: Steps, first: Ints, stop: Ints, time: Ints, rules: Rules) -> Bools:
    """Whether a step at each time would follow the last. With no time, that is the question."""
    follows = stop > first
    if len(time) and time[0] != UNKNOWN:
        last = stop[follows] - 1
        reach = DAY if rules.checkins else (steps.dwell[last] + rules.visit_gap) * SECOND
        follows[follows] = time[follows] - steps.time[last] <= reach
    return follows


def _moment_of(at: Any, log_ends: int, options: ReadOptions, calendar: Calendar) -> int:
    """A time of day alone is the first such after the log's last row."""
    text = parsed("at", at, moment)
    if not (calendar.is_dated and len(text) <= len("18:00:00") and not text.isdigit()):
        return parse_moment("at", text, options, calendar.clock)
    now = calendar.wall(pl.Series([log_ends]))[0]
    wall = now - (now - round(parsed("at", text, time_of_day) * SECOND)) % DAY + DAY
    return int(pl.select(calendar.clock.from_wall(pl.lit(wall, pl.Int64))).item())


def _rows_before(sightings: pl.DataFrame, visitor: Ints, time: Ints) -> Ints:
    """The row after each visitor's last that began before the time; 0 if there is none."""
    rows = sightings.select("visitor", time="start", stop=pl.int_range(1, pl.len() + 1))
    asked = pl.DataFrame({"visitor": visitor, "time": time}).with_row_index().sort("time")
    found = asked.join_asof(
        rows, on="time", by="visitor", allow_exact_matches=False, check_sortedness=False
    )
    return ints(found.sort("index")["stop"].fill_null(0))
