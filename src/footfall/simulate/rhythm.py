"""When people come: the weekly and daily profiles."""

import numpy as np
from numpy.random import Generator

from footfall.kernels import Floats, Ints
from footfall.simulate.arrays import pick
from footfall.simulate.clock import SATURDAY, Calendar, hours_on
from footfall.simulate.purposes import PURPOSES

_SLOT = 0.25  # hours
_HOURS = np.arange(0, 24, _SLOT) + _SLOT / 2
_WEEKDAY_TRADE = np.array([0.85, 0.8, 0.9, 1.0, 1.25, 1.8, 1.0])


def _bump(hour: float, width: float) -> Floats:
    return np.exp(-0.5 * ((_HOURS - hour) / width) ** 2)


def _arrivals(weekday: int) -> Floats:
    opens, closes = hours_on(weekday)
    if weekday >= SATURDAY:
        rate = 0.1 + _bump(14, 2.6) + 0.25 * _bump(12.3, 0.8)
    else:
        rate = 0.12 + 0.3 * _bump(14, 3.5) + 0.8 * _bump(12.5, 0.7) + 0.9 * _bump(17.6, 1.0)
    return rate * ((opens < _HOURS) & (closes - 0.5 > _HOURS))


_ARRIVALS = np.array([_arrivals(weekday) for weekday in range(7)])
_STREET = 0.3 * _bump(14, 4) + _bump(8, 0.8) + 0.5 * _bump(12.5, 0.8) + _bump(17.5, 1.2)
_STREET *= (_HOURS > 5) & (_HOURS < 23.5)
_PURPOSE_MIX = np.column_stack(
    [
        purpose.share
        * sum(
            ((lift - 1) * _bump(hour, 1.1) for hour, lift in purpose.peaks.items()),
            np.ones(len(_HOURS)),
        )
        for purpose in PURPOSES.values()
    ]
)


def shopping_days(rng: Generator, calendar: Calendar, count: int) -> Ints:
    return pick(_WEEKDAY_TRADE[calendar.weekday], rng.random(count))


def shopping_hours(rng: Generator, weekday: Ints, draws: Floats) -> Floats:
    return (pick(_ARRIVALS, draws, weekday) + rng.random(len(draws))) * _SLOT


def street_hours(rng: Generator, count: int) -> Floats:
    return (pick(_STREET, rng.random(count)) + rng.random(count)) * _SLOT


def purposes_at(hour: Floats, draws: Floats) -> Ints:
    return pick(_PURPOSE_MIX, draws, (hour / _SLOT).astype(np.int64))
