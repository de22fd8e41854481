"""Shoppers' plans: on which days they come, what for, and to which shops."""

import numpy as np
from numpy.random import Generator

from footfall.kernels import Floats, Ints
from footfall.simulate import rhythm
from footfall.simulate.arrays import chance, expand, firsts, keyed_draw, pick
from footfall.simulate.clock import HOUR, MINUTE, SATURDAY, Calendar
from footfall.simulate.directory import CATEGORIES
from footfall.simulate.people import Circles, Habit, Kind
from footfall.simulate.plans import Calls, Outings, Plans, outings_of, through_doors
from footfall.simulate.purposes import PURPOSES, STOP_WEIGHTS, purpose_code
from footfall.simulate.routes import SECONDS, route_between
from footfall.simulate.sites import IS_BROWSED, SITES, column, trading, with_role

_RETURNS_A_DAY = np.array([0, 1 / 21, 1 / 6, 0])  # by habit; the coffee habit has its own rule
_DOOR_SHARES = (0.3, 0.5, 0.2)  # west, main, car park
_EXTRA_STOPS = np.array([purpose.extra_stops for purpose in PURPOSES.values()])
_MINUTES = np.array([CATEGORIES[s.category].minutes if s.role == "shop" else 3 for s in SITES])
_SPREAD = np.where(column("category") == "Cinema", 0.12, np.where(IS_BROWSED, 0.7, 0.4))
_SERVES_MEALS = np.isin(column("category"), ["Restaurant", "Food court"])
_LONGEST_OUTING = 6 * HOUR  # so that it fits Sunday's hours
_SECONDS_A_SPOT = 3 * MINUTE
# The questions that a circle's taste answers.
_HOUR, _PURPOSE, _DOOR, _SHOPS = range(4)


def shopping_plans(rng: Generator, circles: Circles, calendar: Calendar) -> Plans:
    shoppers = circles.of_kind(Kind.VISITOR)
    daily = circles.habit[shoppers] == Habit.DAILY_COFFEE
    outings = Outings.stack(
        [
            _trips(rng, circles, shoppers[~daily], calendar),
            _coffee_breaks(rng, circles, shoppers[daily], calendar),
        ]
    )
    door_draw = _habitual(rng, circles.taste[outings.circle], _DOOR, 0.8)
    way_in = with_role("entrance")[pick(_DOOR_SHARES, door_draw)]
    outing, site = _choose_sites(rng, circles, outings, calendar)
    calls = _linger(rng, outings, *_put_in_order(rng, outing, site, way_in))
    return Plans(outings, through_doors(rng, calls, way_in))


def browsing_spots(site: Ints, dwell: Floats) -> Ints:
    """People move from shelf to shelf, and stay put at a table."""
    return 1 + (dwell / _SECONDS_A_SPOT).astype(np.int64) * IS_BROWSED[site]


def _habitual(rng: Generator, taste: Ints, question: Ints | int, loyalty: float | Floats) -> Floats:
    """The circle's usual draw or, failing that, a fresh one."""
    usual = chance(rng, loyalty, len(taste))
    return np.where(usual, keyed_draw(taste, question), rng.random(len(taste)))


def _trips(rng: Generator, circles: Circles, who: Ints, calendar: Calendar) -> Outings:
    rate = _RETURNS_A_DAY[circles.habit[who]] * rng.gamma(4, 1 / 4, len(who))
    circle = np.repeat(who, 1 + rng.poisson(rate * calendar.days))
    taste = circles.taste[circle]
    day = rhythm.shopping_days(rng, calendar, len(circle))
    hour = rhythm.shopping_hours(rng, calendar.weekday[day], _habitual(rng, taste, _HOUR, 0.4))
    purpose = rhythm.purposes_at(hour, _habitual(rng, taste, _PURPOSE, 0.4))
    return outings_of(Kind.VISITOR, circle, day, calendar.at(day, hour), purpose)


def _coffee_breaks(rng: Generator, circles: Circles, who: Ints, calendar: Calendar) -> Outings:
    comes = rng.random((len(who), calendar.days)) < np.where(calendar.weekday < SATURDAY, 0.88, 0.4)
    comes[:, 0] |= ~comes.any(axis=1)
    row, day = np.nonzero(comes)
    usual = keyed_draw(circles.taste[who[row]], _HOUR)
    hour = rhythm.shopping_hours(rng, calendar.weekday[day], usual**2)  # squared: mostly early
    return outings_of(Kind.VISITOR, who[row], day, calendar.at(day, hour), "coffee")


def _choose_sites(
    rng: Generator, circles: Circles, outings: Outings, calendar: Calendar
) -> tuple[Ints, Ints]:
    outing, rank = expand(1 + rng.poisson(_EXTRA_STOPS[outings.purpose]))
    purpose = outings.purpose[outing]
    mix = 2 * purpose + (rank > 0)
    # A circle has one favourite for a purpose's main stop, and three for the others.
    favourite = _SHOPS + 3 * mix + rng.integers(0, 3, len(outing)) * (rank > 0)
    loyalty = np.where(purpose == purpose_code("coffee"), 0.9, 0.5)
    draws = _habitual(rng, circles.taste[outings.circle[outing]], favourite, loyalty)
    site = trading(pick(STOP_WEIGHTS, draws, mix), outings.day[outing], calendar)
    meals = np.flatnonzero(_SERVES_MEALS[site])
    second_meals = meals[~firsts(outing[meals])]
    return np.delete(outing, second_meals), np.delete(site, second_meals)


def _put_in_order(rng: Generator, outing: Ints, site: Ints, way_in: Ints) -> tuple[Ints, Ints]:
    """Work roughly outwards from the door, and never call at one site twice running."""
    remoteness = SECONDS[route_between(way_in[outing], site)] + rng.normal(0, 30, len(site))
    site = site[np.argsort(outing * 1e4 + remoteness, kind="stable")]
    new = firsts(outing) | firsts(site)
    return outing[new], site[new]


def _linger(rng: Generator, outings: Outings, outing: Ints, site: Ints) -> Calls:
    median = _MINUTES[site] * np.where(outings.purpose == purpose_code("coffee"), 0.6, 1)[outing]
    dwell = np.maximum(median * MINUTE * rng.lognormal(0, _SPREAD[site]), 30)
    dwell *= np.minimum(1, _LONGEST_OUTING / np.bincount(outing, dwell))[outing]
    return Calls(outing, site, dwell, browsing_spots(site, dwell))
