"""Put plans on the clock: walking times, opening hours, film times and clashes."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from footfall.kernels import Bools, Floats, Ints
from footfall.simulate.arrays import Columns, lasts, new_keys, sum_before
from footfall.simulate.clock import DAY, MINUTE, Calendar
from footfall.simulate.people import Kind
from footfall.simulate.plans import Outings, Plans
from footfall.simulate.routes import SECONDS, route_between
from footfall.simulate.sites import column

_SHORTEST_ABSENCE = 46 * MINUTE
_BETWEEN_FILMS = 30 * MINUTE
_IS_CINEMA = column("category") == "Cinema"


@dataclass(frozen=True)
class Stops(Columns):
    """Calls with their times at the site's door, in order of owner and time."""

    owner: Ints  # an outing, or later a visit
    site: Ints
    arrive: Floats
    leave: Floats
    spots: Ints
    key: Ints  # decides the spots, and the line taken to the next stop


@dataclass(frozen=True)
class Timetable:
    outings: Outings
    stops: Stops
    slowness: Floats  # each outing's walking time over the usual
    happens: Bools  # false for an outing that would clash with an earlier one


def make_timetable(rng: Generator, plans: Plans, calendar: Calendar) -> Timetable:
    outings, calls = plans.outings, plans.calls
    slowness = rng.lognormal(0.03, 0.12, len(outings)).clip(0.8, 1.5)
    last = lasts(calls.outing)
    walk = SECONDS[route_between(calls.site, np.roll(calls.site, -1))] * slowness[calls.outing]
    arrive = sum_before(calls.dwell + walk * ~last, calls.outing)
    keys = new_keys(rng, len(calls))
    stops = Stops(calls.outing, calls.site, arrive, arrive + calls.dwell, calls.spots, keys)

    length = stops.leave[last]
    fitted = _fit_opening_hours(rng, outings, stops, length, calendar)
    start = np.where(outings.kind == Kind.VISITOR, fitted, outings.start)
    shift = start[stops.owner]
    stops = replace(stops, arrive=stops.arrive + shift, leave=stops.leave + shift)
    return Timetable(outings, stops, slowness, _clear(outings.circle, start, length, calendar))


def _fit_opening_hours(
    rng: Generator, outings: Outings, stops: Stops, length: Floats, calendar: Calendar
) -> Floats:
    """Bring forward what would overrun closing time, and let audiences leave together."""
    opens = calendar.opens[outings.day]
    latest = calendar.closes[outings.day] - length
    earlier = latest - rng.exponential(20 * MINUTE, len(outings))
    start = np.maximum(np.where(outings.start > latest, earlier, outings.start), opens)

    films = stops.take(_IS_CINEMA[stops.site])
    filing_out = rng.uniform(0, 3 * MINUTE, len(films))
    start[films.owner] -= (start[films.owner] + films.leave - filing_out) % _BETWEEN_FILMS
    return np.where(start < opens, start + _BETWEEN_FILMS, start)


def _clear(circle: Ints, start: Floats, length: Floats, calendar: Calendar) -> Bools:
    """Which outings begin well after all the circle's earlier ones have ended."""
    begins = circle * (calendar.length + DAY) + start
    order = np.argsort(begins, kind="stable")
    busy_until = np.maximum.accumulate((begins + length)[order])
    clear = np.ones(len(order), dtype=bool)
    clear[order[1:]] = begins[order[1:]] > busy_until[:-1] + _SHORTEST_ABSENCE
    return clear
