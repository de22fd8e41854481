"""The moment of a question, and how alike two moments are."""

from typing import NamedTuple

from footfall.kernels import inner
from footfall.nextplace.ranker.pool import OWN_STEPS
from footfall.nextplace.steps import UNKNOWN, Queries, Steps
from footfall.tables import DAY, HOUR

_DAWN = 4 * HOUR  # a night out belongs to the day before


class Moment(NamedTuple):
    """Where and when a question is asked. With no time given, it is at the last arrival."""

    first: int
    stop: int
    visit_begins: int  # the step; `stop` if the next one begins a visit
    here: int  # the last place, or -1
    earlier: int  # the place before it in the visit, or -1
    follows: bool
    is_timed: bool
    time: int
    wall: int


@inner
def moment_of(steps: Steps, queries: Queries, query: int) -> Moment:
    stop, is_timed = queries.stop[query], queries.time[query] != UNKNOWN
    first = max(queries.first[query], stop - OWN_STEPS)
    time, wall = (queries.time[query], queries.wall[query]) if is_timed else (0, 0)
    if stop == first:
        return Moment(first, stop, stop, -1, -1, False, is_timed, time, wall)
    last, begins = stop - 1, stop
    if not is_timed:
        time, wall = steps.time[last], steps.wall[last]
    if queries.follows[query]:
        begins = last
        while begins > first and steps.follows[begins]:
            begins -= 1
    earlier = steps.place[last - 1] if last > first and steps.follows[last] else -1
    here, follows = steps.place[last], queries.follows[query]
    return Moment(first, stop, begins, here, earlier, follows, is_timed, time, wall)


@inner
def bell(distance: float, width: float) -> float:
    """1 at no distance and a half at `width`, with no costly exponential."""
    return width * width / (width * width + distance * distance)


@inner
def hours_apart(one: int, other: int) -> float:
    apart = (one - other) % DAY
    return min(apart, DAY - apart) / HOUR


@inner
def day_of(wall: int) -> int:
    """Since a Monday."""
    return (wall - _DAWN) // DAY + 3


@inner
def is_weekend(day: int) -> bool:
    return day % 7 >= 5
