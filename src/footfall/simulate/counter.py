"""The door counter, which counts people and not devices."""

import numpy as np
import polars as pl
from numpy.random import Generator

from footfall.kernels import Ints
from footfall.simulate.clock import HOUR, Calendar, instants
from footfall.simulate.people import Kind
from footfall.simulate.visits import Visits

_UNSEEN_PER_DEVICE = 0.6  # children, and people whose Wi-Fi is off
_ERROR = 0.03


def device_entries(visits: Visits, calendar: Calendar) -> Ints:
    """How many devices, staff's included, came through the doors in each hour of the log."""
    start = visits.start[np.isin(visits.kind, [Kind.VISITOR, Kind.STAFF])]
    return np.bincount((start / HOUR).astype(np.int64), minlength=calendar.hours)


def count_people(rng: Generator, devices: Ints) -> tuple[pl.DataFrame, float]:
    """The counter's log, and the true number of people for each device that came in."""
    people = devices + rng.poisson(devices * _UNSEEN_PER_DEVICE)
    counted = (people * rng.normal(1, _ERROR, len(people))).round().astype(np.int64)
    table = pl.DataFrame({"time": instants(np.arange(len(people)) * int(HOUR)), "entries": counted})
    return table, float(people.sum() / devices.sum())
