"""What truly happened to one batch of devices. Every log is an imperfect view of it."""

from dataclasses import dataclass

import polars as pl
from numpy.random import Generator

from footfall.kernels import Ints
from footfall.simulate.clock import Calendar
from footfall.simulate.others import fixed_plans, passing_plans, staff_plans
from footfall.simulate.paths import Paths, trace
from footfall.simulate.people import Circles, mac_addresses, make_circles
from footfall.simulate.plans import merge
from footfall.simulate.shoppers import shopping_plans
from footfall.simulate.timetable import Stops, make_timetable
from footfall.simulate.visits import Visits, make_visits


@dataclass(frozen=True)
class World:
    first_number: int  # how many devices the earlier batches hold
    ids: pl.Series  # by device
    circles: Circles
    visits: Visits
    stops: Stops
    paths: Paths

    def visitor(self, visit: Ints) -> pl.Series:
        return self.ids.gather(self.visits.device[visit])


def make_world(rng: Generator, devices: range, calendar: Calendar, salt: int) -> World:
    # Only the first batch has fixed devices: they stay few however large the crowd.
    circles = make_circles(rng, len(devices), with_fixed=devices.start == 0)
    shopping = shopping_plans(rng, circles, calendar)
    plans = [
        shopping,
        passing_plans(rng, circles, calendar, shopping.outings),
        staff_plans(rng, circles, calendar),
        fixed_plans(rng, circles, calendar),
    ]
    timetable = make_timetable(rng, merge(plans), calendar)
    visits, stops = make_visits(rng, circles, timetable, calendar)
    ids = mac_addresses(rng, circles, devices.start, salt)
    return World(devices.start, ids, circles, visits, stops, trace(visits, stops))
