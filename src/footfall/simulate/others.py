"""The plans of those who are not shopping: passers-by, staff and fixed devices."""

import numpy as np
from numpy.random import Generator

from footfall.kernels import Bools, Floats, Ints
from footfall.simulate import rhythm
from footfall.simulate.arrays import chance, keyed_draw, pick
from footfall.simulate.clock import HOUR, MINUTE, Calendar
from footfall.simulate.people import Circles, Kind
from footfall.simulate.plans import (
    Calls,
    Outings,
    Plans,
    calls_at,
    in_turn,
    outings_of,
    through_doors,
)
from footfall.simulate.purposes import ANY_SHOP, LASTING_SHOP, site_weights
from footfall.simulate.sites import trading, with_role

_BREAK_SITES = site_weights({"Food court": 4, "Café": 2, "bench": 2})
_SECONDS_A_TASK = 12 * MINUTE
# The questions that an employee's taste answers.
_WORKPLACE, _FULL_TIME, _LATE, _DOOR, _ROTA = range(5)


def passing_plans(rng: Generator, circles: Circles, calendar: Calendar, trips: Outings) -> Plans:
    """Walks along the pavement, by passers-by and by some shoppers on days without a trip."""
    strangers, shoppers = circles.of_kind(Kind.PASSER_BY), circles.of_kind(Kind.VISITOR)
    locals_ = shoppers[chance(rng, 0.15, len(shoppers))]
    who = np.concatenate([strangers, locals_])
    commutes = chance(rng, 0.08, len(who))
    circle = np.repeat(who, 1 + rng.poisson(np.where(commutes, 0.5, 0.02) * calendar.days))
    day = rng.integers(0, calendar.days, len(circle))
    free = ~np.isin(circle * calendar.days + day, trips.circle * calendar.days + trips.day)
    circle, day, count = circle[free], day[free], int(free.sum())

    start = calendar.at(day, rhythm.street_hours(rng, count))
    ends, heading = with_role("street"), rng.integers(0, 2, count)
    waits = calls_at(np.repeat(with_role("bus stop"), count), rng.uniform(60, 900, count), 1)
    calls = in_turn(
        calls_at(ends[heading]), waits.take(chance(rng, 0.15, count)), calls_at(ends[1 - heading])
    )
    return Plans(outings_of(Kind.PASSER_BY, circle, day, start, "passing"), calls)


def staff_plans(rng: Generator, circles: Circles, calendar: Calendar) -> Plans:
    """Early and late shifts at one shop. Full-timers always go out for a break."""
    circle, day = _rota(rng, circles, calendar)
    taste, count = circles.taste[circle], len(circle)
    full_time = _is_full_time(taste)
    length = np.where(full_time, 8, rng.uniform(3.5, 5, count)) * HOUR + rng.normal(0, 600, count)
    late = (keyed_draw(taste, _LATE) < 0.5) != chance(rng, 0.25, count)
    early_start = calendar.opens[day] - rng.uniform(10, 40, count) * MINUTE
    start = np.where(late, calendar.closes[day] + 10 * MINUTE - length, early_start)

    shop = trading(pick(ANY_SHOP, keyed_draw(taste, _WORKPLACE)), day, calendar)
    rest = calls_at(pick(_BREAK_SITES, rng.random(count)), rng.uniform(15, 40, count) * MINUTE, 1)
    rests = (full_time | chance(rng, 0.3, count)) & (rest.site != shop)
    before = np.where(rests, length * rng.uniform(0.35, 0.6, count), length)
    after = _work(shop, length - before - rest.dwell)
    calls = in_turn(_work(shop, before), rest.take(rests), after.take(rests))
    doors = with_role("entrance")
    way_in = doors[pick(np.ones(len(doors)), keyed_draw(taste, _DOOR))]
    outings = outings_of(Kind.STAFF, circle, day, start, "work")
    return Plans(outings, through_doors(rng, calls, way_in))


def fixed_plans(rng: Generator, circles: Circles, calendar: Calendar) -> Plans:
    """Tills and screens, which stay switched on in one shop for the whole log."""
    circle = circles.of_kind(Kind.FIXED)
    shop = pick(LASTING_SHOP, rng.random(len(circle)))
    outings = outings_of(Kind.FIXED, circle, np.zeros_like(circle), np.zeros(len(circle)), "none")
    return Plans(outings, calls_at(shop, calendar.length - 1, 1))


def _is_full_time(taste: Ints) -> Bools:
    return keyed_draw(taste, _FULL_TIME) < 0.55


def _rota(rng: Generator, circles: Circles, calendar: Calendar) -> tuple[Ints, Ints]:
    """Five or three days in a row each week, less the odd day off."""
    staff = circles.of_kind(Kind.STAFF)
    taste = circles.taste[staff][:, None]
    day_of_rota = (calendar.weekday + (7 * keyed_draw(taste, _ROTA)).astype(np.int64)) % 7
    works = day_of_rota < np.where(_is_full_time(taste), 5, 3)
    works &= rng.random(works.shape) > 0.1
    works[:, 0] |= ~works.any(axis=1)
    row, day = np.nonzero(works)
    return staff[row], day


def _work(shop: Ints, dwell: Floats) -> Calls:
    return calls_at(shop, dwell, 1 + (dwell / _SECONDS_A_TASK).astype(np.int64))
