"""Each visit's true path, as corners with straight lines between them.

All paths lie end to end on one axis, the tape, so that one sorted search serves every visit.
"""

from dataclasses import dataclass

import numpy as np

from footfall.kernels import Floats, Ints
from footfall.simulate import routes
from footfall.simulate.arrays import expand, firsts, keyed_draw, lasts, offsets
from footfall.simulate.geometry import distance
from footfall.simulate.sites import DOOR_ACROSS, DOOR_ALONG, FLOOR, spot_in
from footfall.simulate.timetable import Stops
from footfall.simulate.visits import Visits

_BROWSING_SPEED = 0.9  # metres a second
_SHOULDER_ALONG, _SHOULDER_ACROSS = 0.4, 0.6  # metres between companions


@dataclass(frozen=True)
class Paths:
    # By visit, with the walk along the pavement included:
    begins: Floats
    ends: Floats
    shift: Floats  # tape minus clock
    # By corner:
    visit: Ints
    tape: Floats
    along: Floats
    across: Floats
    floor: Floats  # fractional on an escalator

    def locate(self, tape: Floats) -> tuple[Floats, Floats, Ints]:
        """Along, across and floor at these points of the tape. Fastest when they are sorted."""
        along, across, floor = (
            np.interp(tape, self.tape, values) for values in (self.along, self.across, self.floor)
        )
        return along, across, (floor + 0.5).astype(np.int64)


def trace(visits: Visits, stops: Stops) -> Paths:
    """Each stop gives its door, two corners for each spot, its door again and the turns after."""
    counts = 2 + 2 * stops.spots + routes.TURNS
    way_in = offsets(counts)
    way_out = way_in + 1 + 2 * stops.spots
    time, along, across, floor = (
        np.repeat(values, counts)
        for values in (
            stops.leave,
            DOOR_ALONG[stops.site],
            DOOR_ACROSS[stops.site],
            FLOOR[stops.site].astype(float),
        )
    )
    time[way_in] = stops.arrive

    stop, rank = expand(stops.spots)
    reached, left, spot_along, spot_across = _spots(stops.take(stop), rank)
    for corner, moment in enumerate((reached, left), start=1):
        at = way_in[stop] + 2 * rank + corner
        time[at], along[at], across[at] = moment, spot_along, spot_across

    last = lasts(stops.owner)
    walks = np.flatnonzero(~last)
    at = way_out[walks, None] + 1 + np.arange(routes.TURNS)
    time[at], along[at], across[at], floor[at] = _turns(stops, walks)

    first_seen = stops.arrive[firsts(stops.owner)]
    length = stops.leave[last] - first_seen
    begins = offsets(length.astype(np.int64) + 2).astype(float)
    shift = begins - first_seen
    visit = np.repeat(stops.owner, counts)
    abreast = visits.abreast[visit]
    along += _SHOULDER_ALONG * abreast
    across += _SHOULDER_ACROSS * abreast
    return Paths(begins, begins + length, shift, visit, time + shift[visit], along, across, floor)


def _spots(stops: Stops, rank: Ints) -> tuple[Floats, Floats, Floats, Floats]:
    """When each spot is reached and left, and where it is. `stops` has a row for each spot."""
    door = DOOR_ALONG[stops.site], DOOR_ACROSS[stops.site]
    draws = keyed_draw(stops.key, 2 * rank), keyed_draw(stops.key, 2 * rank + 1)
    along, across = spot_in(stops.site, *draws)
    slot = (stops.leave - stops.arrive) / stops.spots
    # In a short stay people get only so far from the door, which leaves time to walk back.
    reach = np.minimum(1, slot * _BROWSING_SPEED / 3.5 / distance(*door, along, across))
    along, across = door[0] + (along - door[0]) * reach, door[1] + (across - door[1]) * reach

    way_out = distance(*door, along, across)
    way_here = np.where(
        rank == 0, way_out, distance(np.roll(along, 1), np.roll(across, 1), along, across)
    )
    sets_off = stops.arrive + rank * slot
    left = sets_off + slot - (rank == stops.spots - 1) * way_out / _BROWSING_SPEED
    return sets_off + way_here / _BROWSING_SPEED, left, along, across


def _turns(stops: Stops, walks: Ints) -> tuple[Floats, Floats, Floats, Ints]:
    """Time, along, across and floor at the turns of the walks that follow these stops."""
    route = routes.route_between(stops.site[walks], stops.site[walks + 1])
    sets_off, arrives = stops.leave[walks, None], stops.arrive[walks + 1, None]
    lane = 1.2 + 1.8 * keyed_draw(stops.key[walks, None] >> 32, 0)
    return (
        sets_off + routes.TURN_SHARE[route] * (arrives - sets_off),
        routes.TURN_ALONG[route],
        routes.TURN_ACROSS[route] + routes.TURN_SIDE[route] * lane,
        routes.TURN_FLOOR[route],
    )
