"""From devices to people, by a door counter."""

from typing import NamedTuple

import numpy as np
import polars as pl

from footfall.kernels import Bools, Ints, ints
from footfall.tables import DAY
from footfall.traffic.coverage import SHIFT, coded_flags
from footfall.traffic.shared import all_days, once, ratio
from footfall.visits.activity import Activity
from footfall.visits.attendance import STAFF, VISITOR, Attendance
from footfall.visits.kinds import FIXED
from footfall.visits.tally import tally

_SCHEMA = pl.Schema(
    {
        "first_day": pl.Date(),
        "last_day": pl.Date(),
        "readings": pl.Int64(),
        "entries": pl.Float64(),
        "staff_entries": pl.Int64(),
        "visits": pl.Int64(),
        "people_per_device": pl.Float64(),
    }
)


@once
def calibration(activity: Attendance) -> pl.DataFrame:
    """People for each visit seen, over the times that both the counter and the log cover.

    A shift in coverage changes that factor, so each stretch between shifts has its own row.
    """
    counts, whole = activity.door_counts, activity.whole
    if counts is None or counts.is_empty() or not activity.calendar.is_dated:
        return _SCHEMA.to_frame()
    shifts = coded_flags(whole).filter(flag=SHIFT)["first_day"]
    stretch = pl.col("day").is_in(shifts.implode()).cum_sum()
    shoppers = (pl.col("entries") - pl.col("staff_entries")).clip(0)
    return (
        all_days(whole)
        .to_frame()
        .with_columns(stretch=stretch)
        .join(_compared(whole), on="day", how="left")
        .group_by("stretch")
        .agg(
            pl.col("readings", "entries", "staff_entries", "visits").sum(),
            first_day=pl.col("day").min(),
            last_day=pl.col("day").max(),
        )
        .with_columns(people_per_device=ratio(shoppers, "visits"))
        .sort("stretch")
        .select(_SCHEMA.names())
        .cast(_SCHEMA)
    )


class _Readings(NamedTuple):
    """The spans that a counter's readings cover: in days if `by_day`, else in microseconds."""

    table: pl.DataFrame  # day, entries
    begins: Ints
    ends: Ints
    usable: Bools
    by_day: bool


def _readings(activity: Attendance) -> _Readings:
    """A reading covers up to the next, but at most the usual step."""
    assert activity.door_counts is not None
    readings = activity.door_counts.group_by("time").agg(pl.col("entries").sum()).sort("time")
    steps, calendar = np.diff(ints(readings["time"])), activity.calendar
    step, by_day = int(np.median(steps)) if len(steps) else DAY, True
    usable = np.ones(readings.height, bool)
    if step >= 0.9 * DAY:
        # Such totals carry a date, which is their first business day. Months differ in length.
        day = (calendar.wall(readings["time"]) // DAY).cast(pl.Date)
        begins, step, span = ints(day), round(step / DAY), ints(all_days(activity))[[0, -1]]
        ends = np.append(begins[1:], begins[-1] + step)
        ends = np.where(ends - begins > 1.15 * step, begins + step, ends)
        usable = (begins >= span[0]) & (ends <= span[1] + 1)
    elif 2 * np.count_nonzero(steps % step == 0) < len(steps):
        # No beat, so a row for each entry: the counter was on for the whole of its days.
        day = calendar.days(readings["time"])
        begins, ends = ints(day), ints(day) + 1
    else:
        day, begins, by_day = calendar.days(readings["time"]), ints(readings["time"]), False
        ends = begins + step
        usable = (ends > activity.span[0]) & (begins <= activity.span[1])
    return _Readings(readings.select("entries", day=day), begins, ends, usable, by_day)


def _arrivals(activity: Activity, begins: bytes, ends: bytes, by_day: bool) -> pl.DataFrame:
    """Of all that can walk through a door, by the reading that covers them."""
    walking = activity.coded_visits.filter(pl.col("reason").ne_missing(FIXED))
    at = ints(walking["day" if by_day else "start"])
    reading = np.searchsorted(np.frombuffer(begins, np.int64), at, "right") - 1
    covered = (reading >= 0) & (at < np.frombuffer(ends, np.int64)[reading])
    rows = walking.select("visitor", "visit", "kind", reading=reading).filter(covered)
    return tally(rows, "reading", "kind")


def _compared(activity: Attendance) -> pl.DataFrame:
    """Entries and visits by day."""
    table, begins, ends, usable, by_day = _readings(activity)
    seen = activity.measure(_arrivals, begins.tobytes(), ends.tobytes(), by_day)
    seen = seen.with_columns(day=table["day"].gather(seen["reading"]))
    seen = seen.filter(usable[ints(seen["reading"])])
    visits = pl.col("visits")
    seen = seen.group_by("day").agg(
        visits=visits.filter(kind=VISITOR).sum(), staff_entries=visits.filter(kind=STAFF).sum()
    )
    counted = table.filter(usable).group_by("day")
    days = counted.agg(pl.col("entries").sum(), readings=pl.len()).join(seen, on="day")
    # A day on which either saw nobody is an outage, and says nothing of the factor.
    return days.filter(pl.col("entries") > 0, pl.col("visits") > 0)


def people_per_device(activity: Attendance) -> pl.Series:
    """The factor on each of the log's days; null where there is none."""
    stretches = calibration(activity).select(pl.col("first_day").alias("day"), "people_per_device")
    return all_days(activity).to_frame().join_asof(stretches, on="day")["people_per_device"]
