"""The way from each site's door to every other, as arrays indexed by `route_between`."""

import numpy as np

from footfall.kernels import Floats, Ints
from footfall.simulate.geometry import ESCALATOR_RUN, ESCALATORS, PAVEMENT, distance
from footfall.simulate.sites import DOOR_ACROSS, DOOR_ALONG, FLOOR, IS_OUTSIDE, SITES, column

TURNS = 4  # on to the walk, on to and off the escalator, off the walk
WALKING_SPEED = 1.25  # metres a second
_RIDE = 25.0  # seconds a floor

_FROM, _TO = np.divmod(np.arange(len(SITES) ** 2), len(SITES))
_CLIMB = np.abs(FLOOR[_TO] - FLOOR[_FROM])


def route_between(origin: Ints, target: Ints) -> Ints:
    return origin * len(SITES) + target


def _turns_along() -> Floats:
    # An anchor's door faces down the walk, so people take a few steps before they pick a side.
    steps = 4.0 * (column("east") == DOOR_ALONG) - 4.0 * (column("west") == DOOR_ALONG)
    start, end = (DOOR_ALONG + steps)[_FROM], (DOOR_ALONG + steps)[_TO]
    banks = np.array(ESCALATORS)
    bank = banks[(np.abs(start[:, None] - banks) + np.abs(end[:, None] - banks)).argmin(axis=1)]
    half_run = np.copysign(ESCALATOR_RUN / 2, bank - start)
    foot = np.where(_CLIMB > 0, bank - half_run, start)
    head = np.where(_CLIMB > 0, bank + half_run, start)
    return np.column_stack([start, foot, head, end])


TURN_ALONG = _turns_along()
TURN_ACROSS = np.outer(IS_OUTSIDE[_FROM] | IS_OUTSIDE[_TO], np.full(TURNS, PAVEMENT))
TURN_FLOOR = FLOOR[np.column_stack([_FROM, _FROM, _TO, _TO])]
# People keep to the right, except on the escalators, which run down the middle.
TURN_SIDE = np.where(DOOR_ALONG[_TO] > DOOR_ALONG[_FROM], -1.0, 1.0)[:, None] * np.where(
    _CLIMB[:, None] > 0, [1, 0, 0, 1], 1
)


def _elapsed() -> Floats:
    along = np.column_stack([DOOR_ALONG[_FROM], TURN_ALONG, DOOR_ALONG[_TO]])
    across = np.column_stack([DOOR_ACROSS[_FROM], TURN_ACROSS + 2 * TURN_SIDE, DOOR_ACROSS[_TO]])
    seconds = distance(along[:, :-1], across[:, :-1], along[:, 1:], across[:, 1:]) / WALKING_SPEED
    seconds[:, 2] = _CLIMB * _RIDE
    seconds[:, [0, -1]] += 1  # time to reach a lane that is further out than the usual one
    return np.cumsum(seconds, axis=1)


_ELAPSED = _elapsed()
SECONDS = _ELAPSED[:, -1].copy()  # door to door at the usual pace
TURN_SHARE = _ELAPSED[:, :-1] / SECONDS[:, None]  # how much of that has passed at each turn
