"""How many came, where they went, and for how long. Each function takes an Activity."""

from footfall.traffic.calibration import calibration
from footfall.traffic.coverage import coverage_flags
from footfall.traffic.density import density
from footfall.traffic.movement import category_flows, entrances, floor_flows, flows, paths
from footfall.traffic.occupancy import occupancy
from footfall.traffic.pairs import together
from footfall.traffic.stays import categories, floors, place_days, place_hours, places
from footfall.traffic.suite import all_tables
from footfall.traffic.volume import daily, dwell, hourly, over_time, summary, weekday_hours
from footfall.traffic.weeks import place_weeks, weekly

__all__ = [
    "all_tables",
    "calibration",
    "categories",
    "category_flows",
    "coverage_flags",
    "daily",
    "density",
    "dwell",
    "entrances",
    "floor_flows",
    "floors",
    "flows",
    "hourly",
    "occupancy",
    "over_time",
    "paths",
    "place_days",
    "place_hours",
    "place_weeks",
    "places",
    "summary",
    "together",
    "weekday_hours",
    "weekly",
]
