"""From devices to people, by a door counter."""

import numpy as np
import polars as pl

from footfall.kernels import ints
from footfall.tables import DAY
from footfall.traffic.coverage import SHIFT, coded_flags
from footfall.traffic.shared import all_days, once, ratio
from footfall.visits.attendance import STAFF, VISITOR, Attendance
from footfall.visits.kinds import FIXED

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
        .join(_compared(whole, counts), on="day", how="left")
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


def _compared(activity: Attendance, counts: pl.DataFrame) -> pl.DataFrame:
    """Entries and visits by day. A reading covers up to the next, but at most the usual step."""
    readings = counts.group_by("time").agg(pl.col("entries").sum()).sort("time")
    steps, calendar = np.diff(ints(readings["time"])), activity.calendar
    step = int(np.median(steps)) if len(steps) else DAY
    arrivals = activity.coded_visits.filter(pl.col("reason").ne_missing(FIXED))
    if step >= 0.9 * DAY:
        # Such totals carry a date, which is their first business day. Months differ in length.
        day = (calendar.wall(readings["time"]) // DAY).cast(pl.Date)
        begins, at, step = ints(day), ints(arrivals["day"]), round(step / DAY)
        span = ints(all_days(activity))[[0, -1]]
        ends = np.append(begins[1:], begins[-1] + step)
        ends = np.where(ends - begins > 1.15 * step, begins + step, ends)
        usable = (begins >= span[0]) & (ends <= span[1] + 1)
    else:
        day, begins, at = (
            calendar.days(readings["time"]),
            ints(readings["time"]),
            ints(arrivals["start"]),
        )
        if 2 * np.count_nonzero(steps % step == 0) < len(steps):
            # No beat, so a row for each entry: the counter was on for the whole of its days.
            begins, at, step = ints(day), ints(arrivals["day"]), 1
            usable = np.ones(len(begins), bool)
        else:
            usable = (begins + step > activity.span[0]) & (begins <= activity.span[1])
        ends = begins + step
    reading = np.searchsorted(begins, at, "right") - 1
    covered = (reading >= 0) & (at < ends[reading]) & usable[reading]
    seen = arrivals.with_columns(day=day.gather(np.maximum(reading, 0))).filter(covered)
    seen = seen.group_by("day").agg(
        visits=(pl.col("kind") == VISITOR).sum(), staff_entries=(pl.col("kind") == STAFF).sum()
    )
    readings = readings.with_columns(day=day).filter(usable)
    by_day = (
        readings.group_by("day")
        .agg(pl.col("entries").sum(), readings=pl.len())
        .join(seen, on="day")
    )
    # A day on which either saw nobody is an outage, and says nothing of the factor.
    return by_day.filter(pl.col("entries") > 0, pl.col("visits") > 0)


def people_per_device(activity: Attendance) -> pl.Series:
    """The factor on each of the log's days; null where there is none."""
    stretches = calibration(activity).select(pl.col("first_day").alias("day"), "people_per_device")
    return all_days(activity).to_frame().join_asof(stretches, on="day")["people_per_device"]
