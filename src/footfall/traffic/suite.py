"""Every traffic table that a log allows."""

from collections.abc import Callable

import polars as pl

from footfall import progress
from footfall.traffic import coverage, movement, pairs, stays, volume, weeks
from footfall.traffic.calibration import calibration
from footfall.traffic.coverage import coverage_flags
from footfall.traffic.density import MEASURES as DENSITY_MEASURES
from footfall.traffic.density import density
from footfall.traffic.movement import category_flows, entrances, floor_flows, flows, paths
from footfall.traffic.occupancy import occupancy
from footfall.traffic.pairs import together
from footfall.traffic.stays import categories, floors, place_days, place_hours, places
from footfall.traffic.volume import daily, dwell, hourly, summary, weekday_hours
from footfall.traffic.weeks import place_weeks, weekly
from footfall.visits import counts
from footfall.visits.attendance import Attendance, Question

_Table = Callable[[Attendance], pl.DataFrame]
_ALWAYS: tuple[_Table, ...] = (
    *(summary, hourly, dwell, occupancy, places, categories, floors, density),
    *(flows, floor_flows, category_flows, entrances, paths, together),
)
_WITH_DATES: tuple[_Table, ...] = (
    *(daily, weekday_hours, weekly, coverage_flags, calibration),
    *(place_days, place_hours, place_weeks),
)


def measures(activity: Attendance) -> list[Question]:
    """What the tables will ask of the parts."""
    always = [*DENSITY_MEASURES, *movement.MEASURES, *pairs.MEASURES, *stays.MEASURES]
    always += [*counts.MEASURES, *volume.MEASURES]
    if not activity.calendar.is_dated:
        return always
    of_the_whole = [] if activity.uncut else [*coverage.DATED_MEASURES, *weeks.DATED_MEASURES]
    return [*always, *stays.DATED_MEASURES, *volume.DATED_MEASURES, *of_the_whole]


def all_tables(activity: Attendance) -> dict[str, pl.DataFrame]:
    """Each under its function's name. A log of plain seconds has none by the calendar."""
    makers = _ALWAYS + _WITH_DATES * activity.calendar.is_dated
    tables = {}
    activity.prepare(measures(activity))
    for done, make in enumerate(makers):
        progress.step("Counting traffic", done, len(makers))
        tables[make.__name__] = make(activity)
    return tables
