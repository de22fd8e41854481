"""What every method is given: visitors' places in order, and the questions asked of them."""

from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl

from footfall.kernels import Bools, Floats, Ints, frozen, ints, run_edges
from footfall.tables import DAY, SECOND
from footfall.venue.venue import Venue
from footfall.visits.calendar import Calendar

UNKNOWN = np.iinfo(np.int64).min  # the time of a question that gives none
_Columns = TypeVar("_Columns", bound=tuple[Any, ...])


def sealed(columns: _Columns) -> _Columns:
    """With every array read-only, so that all callers share one compiled kernel."""
    return type(columns)(*(frozen(c) if isinstance(c, np.ndarray) else c for c in columns))


def rows_of(columns: _Columns, rows: Any) -> _Columns:
    """Some rows of each array, and whatever else there is as it stands."""
    return sealed(type(columns)(*(c[rows] if isinstance(c, np.ndarray) else c for c in columns)))


class Hints(NamedTuple):
    """Searches, and places that companions know, in order of visitor and of when they were known.

    Each points to a place or to a category of the `Ground`, and has -1 for the other.
    """

    visitor: Ints
    time: Ints
    place: Ints
    category: Ints
    weight: Floats
    searched: Bools


NO_HINTS = sealed(Hints(*(np.empty(0, kind) for kind in (int, int, int, int, float, bool))))


class Heard(NamedTuple):
    """The rows as they were logged, overlaps and all, in order of visitor and start."""

    visitor: Ints
    place: Ints
    start: Ints
    end: Ints


UNHEARD = sealed(Heard(*[np.empty(0, np.int64)] * 4))


class Steps(NamedTuple):
    """Routes in order of visitor and time."""

    visitor: Ints
    place: Ints
    time: Ints
    wall: Ints  # what the venue's clock showed
    dwell: Floats  # seconds; 0 where it was not measured
    follows: Bools  # the step before is this visitor's, in this visit or, for check-ins, this day
    hints: Hints = NO_HINTS
    heard: Heard = UNHEARD  # of all times: read no row that began after a query's last step


class Queries(NamedTuple):
    """For each, the steps from `first` up to `stop` are the visitor's past; likewise the hints."""

    first: Ints
    stop: Ints
    hint_first: Ints
    hint_stop: Ints
    day: Ints  # for leaving out places that have no tenant then; -1 in a log with no dates
    time: Ints  # of the step asked about, or UNKNOWN
    wall: Ints
    follows: Bools  # whether that step would follow the last


def steps_of(
    visitor: Ints, visit: Ints, place: Ints, start: Ints, end: Ints, wall: Ints, checkins: bool
) -> Steps:
    follows = np.zeros(len(start), bool)
    near = start[1:] - start[:-1] <= DAY if checkins else visit[1:] == visit[:-1]
    follows[1:] = (visitor[1:] == visitor[:-1]) & near
    return sealed(Steps(visitor, place, start, wall, (end - start) / SECOND, follows))


def as_steps(routes: pl.DataFrame, checkins: bool, calendar: Calendar) -> Steps:
    visitor, visit, place, start, end = (
        ints(routes[name]) for name in ("visitor", "visit", "place", "start", "end")
    )
    wall = ints(calendar.wall(routes["start"]))
    return steps_of(visitor, visit, place, start, end, wall, checkins)


def as_heard(rows: pl.DataFrame, where: str, venue: Venue, checkins: bool) -> Heard:
    heard = Heard(*(ints(rows[name]) for name in ("visitor", where, "start", "end")))
    return placed(heard, venue, checkins)


def placed(heard: Heard, venue: Venue, checkins: bool) -> Heard:
    """Check-ins never overlap, so they have nothing to add to their steps."""
    if checkins:
        return UNHEARD
    if heard.place.min(initial=0) < 0:
        heard = rows_of(heard, heard.place >= 0)
    return sealed(heard._replace(place=venue.stands_for[heard.place]))


def before(steps: Steps, time: int) -> Steps:
    """All that was known before a time."""
    hints = rows_of(steps.hints, steps.hints.time < time)
    return rows_of(steps, steps.time < time)._replace(hints=hints)


def first_steps(steps: Steps, rows: Ints) -> Ints:
    """The row of the first step that each row's visitor took."""
    edges = run_edges(steps.visitor)
    return edges[np.searchsorted(edges, rows, "right") - 1]


def hints_before(hints: Hints, visitor: Ints, time: Ints) -> tuple[Ints, Ints]:
    """The range of each visitor's hints that were known before a time."""
    first = np.searchsorted(hints.visitor, visitor)
    low, high = first, np.searchsorted(hints.visitor, visitor, "right")
    while (open_ := low < high).any():
        middle = (low + high) // 2
        is_earlier = hints.time[np.minimum(middle, len(hints.time) - 1)] < time
        low = np.where(open_ & is_earlier, middle + 1, low)
        high = np.where(open_ & ~is_earlier, middle, high)
    return first, low


def queries_for(steps: Steps, cases: Ints, time_known: bool, day: Ints | None = None) -> Queries:
    """Ask for some of the steps, each from what came before it."""
    unknown = np.full(len(cases), UNKNOWN)
    return sealed(
        Queries(
            first_steps(steps, cases),
            cases,
            *hints_before(steps.hints, steps.visitor[cases], steps.time[cases]),
            np.full(len(cases), -1) if day is None else day,
            steps.time[cases] if time_known else unknown,
            steps.wall[cases] if time_known else unknown,
            steps.follows[cases],
        )
    )
