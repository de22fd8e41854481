"""From devices to people, by a door counter."""

import numpy as np
import polars as pl

from footfall.tables import DAY
from footfall.traffic.coverage import SHIFT, coverage_flags
from footfall.traffic.shared import all_days, once, ratio
from footfall.visits.activity import STAFF, VISITOR, Activity
from footfall.visits.kinds import FIXED

_SCHEMA = pl.Schema(
    {
        "first_day": pl.Date(),
        "last_day": pl.Date(),
        "days_compared": pl.Int64(),
        "entries": pl.Float64(),
        "staff_entries": pl.Int64(),
        "visits": pl.Int64(),
        "people_per_device": pl.Float64(),
    }
)


@once
def calibration(activity: Activity) -> pl.DataFrame:
    """People for each visit seen, over the times that both the counter and the log cover.

    A shift in coverage changes that factor, so each stretch between shifts has its own row.
    """
    if activity.door_counts is None or not activity.calendar.is_dated:
        return _SCHEMA.to_frame()
    days = all_days(activity).to_frame()
    shifts = coverage_flags(activity).filter(flag=SHIFT)["first_day"]
    days = days.with_columns(stretch=pl.col("day").is_in(shifts.implode()).cum_sum())
    compared = pl.col("entries").is_not_null()
    return (
        days.join(_compared_days(activity, activity.door_counts), on="day", how="left")
        .group_by("stretch")
        .agg(
            pl.col("entries", "staff_entries", "visits").sum(),
            first_day=pl.col("day").min(),
            last_day=pl.col("day").max(),
            days_compared=compared.sum(),
        )
        .with_columns(
            people_per_device=ratio((pl.col("entries") - pl.col("staff_entries")).clip(0), "visits")
        )
        .sort("stretch")
        .select(_SCHEMA.names())
        .cast(_SCHEMA)
    )


def _compared_days(activity: Activity, counts: pl.DataFrame) -> pl.DataFrame:
    """A reading covers the time up to the next one, but no more than the usual step."""
    readings = counts.group_by("time").agg(pl.col("entries").sum()).sort("time")
    times = readings["time"].to_numpy()
    step = min(DAY, int(np.median(np.diff(times)))) if len(times) > 1 else DAY
    arrivals = activity.coded_visits.filter(pl.col("reason").ne_missing(FIXED))
    if step >= 0.9 * DAY:
        # Daily totals carry a date, which is the business day they are of.
        wall = activity.calendar.wall(readings["time"])
        readings = readings.with_columns(day=(wall // DAY).cast(pl.Date))
    else:
        begins, ends = activity.span
        readings = readings.filter(pl.col("time") + step > begins, pl.col("time") <= ends)
        readings = readings.with_columns(day=activity.calendar.days(readings["time"]))
        times, starts = readings["time"].to_numpy(), arrivals["start"].to_numpy()
        since = np.append(times, np.iinfo(np.int64).min // 2)[
            np.searchsorted(times, starts, "right") - 1
        ]
        arrivals = arrivals.filter(starts - since < step)
    seen = arrivals.group_by("day").agg(
        visits=(pl.col("kind") == VISITOR).sum(), staff_entries=(pl.col("kind") == STAFF).sum()
    )
    # A day on which either saw nobody is an outage, and says nothing of the factor.
    by_day = readings.group_by("day").agg(pl.col("entries").sum()).join(seen, on="day")
    return by_day.filter(pl.col("entries") > 0, pl.col("visits") > 0)


def people_per_device(activity: Activity) -> pl.Series:
    """The factor on each of the log's days; null where there is none."""
    stretches = calibration(activity).select(pl.col("first_day").alias("day"), "people_per_device")
    return all_days(activity).to_frame().join_asof(stretches, on="day")["people_per_device"]
