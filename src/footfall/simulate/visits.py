"""From outings to each device's visit: who comes along, and who wanders off for a while."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from footfall.kernels import Floats, Ints
from footfall.simulate.arrays import Columns, chance, expand, firsts, lasts, new_keys, offsets, pick
from footfall.simulate.clock import MINUTE, Calendar
from footfall.simulate.people import Circles, Kind
from footfall.simulate.routes import SECONDS, route_between
from footfall.simulate.shoppers import browsing_spots
from footfall.simulate.sites import IS_BROWSED, IS_OUTSIDE, SITES, trading
from footfall.simulate.timetable import Stops, Timetable

_COMES_ALONG = 0.65
_SPLITS_OFF = 0.2
_BROWSES_APART = 0.3
# Someone who splits off goes to a shop close by.
_NEARBY = np.exp(-SECONDS.reshape(len(SITES), -1) / 30) * IS_BROWSED * (1 - np.eye(len(SITES)))


@dataclass(frozen=True)
class Visits(Columns):
    """In order of device and time."""

    device: Ints
    outing: Ints
    kind: Ints
    purpose: Ints
    party_size: Ints
    abreast: Floats  # places to the side of the party's middle
    start: Floats  # door to door, or the time on the pavement for a passer-by
    end: Floats


def make_visits(
    rng: Generator, circles: Circles, timetable: Timetable, calendar: Calendar
) -> tuple[Visits, Stops]:
    outings, planned = timetable.outings, timetable.stops
    outing, device = _company(rng, circles, timetable)
    sizes = np.bincount(outing, minlength=len(outings))
    size, rank = sizes[outing], expand(sizes)[1]
    start, end = (times[outing] for times in _door_to_door(timetable))
    kind, purpose = outings.kind[outing], outings.purpose[outing]
    visits = Visits(device, outing, kind, purpose, size, rank - (size - 1) / 2, start, end)
    visits = visits.take(np.argsort(device * calendar.length + start, kind="stable"))

    counts = np.bincount(planned.owner)
    visit, step = expand(counts[visits.outing])
    stops = replace(planned.take(offsets(counts)[visits.outing[visit]] + step), owner=visit)
    return visits, _wander(rng, visits, stops, timetable, calendar)


def _company(rng: Generator, circles: Circles, timetable: Timetable) -> tuple[Ints, Ints]:
    """The outing and device of each visit. Every device comes at least once."""
    outings = timetable.outings
    size, shopping = circles.size[outings.circle], outings.kind == Kind.VISITOR
    trips = rng.permutation(np.flatnonzero(timetable.happens & shopping))
    everyone = np.zeros(len(outings), dtype=bool)
    everyone[trips[np.unique(outings.circle[trips], return_index=True)[1]]] = True

    outing, member = expand(size * timetable.happens)
    leads = member == rng.integers(0, size)[outing]
    comes = leads | everyone[outing] | (shopping[outing] & chance(rng, _COMES_ALONG, len(outing)))
    return outing[comes], (circles.first_device[outings.circle[outing]] + member)[comes]


def _door_to_door(timetable: Timetable) -> tuple[Floats, Floats]:
    stops = timetable.stops
    passing = timetable.outings.kind[stops.owner] == Kind.PASSER_BY
    counted = stops.take(passing | ~IS_OUTSIDE[stops.site])
    return counted.arrive[firsts(counted.owner)], counted.leave[lasts(counted.owner)]


def _wander(
    rng: Generator, visits: Visits, stops: Stops, timetable: Timetable, calendar: Calendar
) -> Stops:
    """Let companions browse apart, or go to another shop and rejoin at the next stop."""
    may_stray = (visits.abreast > 0)[stops.owner] & IS_BROWSED[stops.site]
    apart = np.flatnonzero(may_stray & chance(rng, _BROWSES_APART, len(stops)))
    # Only the low bits change: the high ones choose the line that the party walks together.
    stops.key[apart] ^= new_keys(rng, len(apart)) >> 32

    splits = may_stray & chance(rng, _SPLITS_OFF, len(stops))
    at = np.flatnonzero(splits & ~np.roll(splits, 1))
    outing = visits.outing[stops.owner[at]]
    site = pick(_NEARBY, rng.random(len(at)), stops.site[at])
    site = trading(site, timetable.outings.day[outing], calendar)
    before, after, slowness = stops.take(at - 1), stops.take(at + 1), timetable.slowness[outing]
    arrive = before.leave + SECONDS[route_between(before.site, site)] * slowness
    leave = after.arrive - SECONDS[route_between(site, after.site)] * slowness
    fits = (leave - arrive > MINUTE) & (site != before.site) & (site != after.site)

    at, site, arrive, leave = at[fits], site[fits], arrive[fits], leave[fits]
    stops.site[at], stops.arrive[at], stops.leave[at] = site, arrive, leave
    stops.spots[at] = browsing_spots(site, leave - arrive)
    return stops
