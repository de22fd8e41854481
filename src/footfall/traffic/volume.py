"""Visits and visitors over time."""

import polars as pl

from footfall.options import one_of, parsed, seconds
from footfall.tables import HOUR, SECOND
from footfall.traffic.calibration import people_per_device
from footfall.traffic.coverage import outside_unheard
from footfall.traffic.shared import HOUR_OF_DAY, WEEKDAY, all_days, once, ratio
from footfall.visits.attendance import PASSER_BY, STAFF, Attendance
from footfall.visits.kinds import FIXED
from footfall.visits.tally import tally

_PERIODS = {"day": "1d", "week": "1w", "month": "1mo", "year": "1y"}
_DWELL_EDGES = (0, 15, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 14400, 43200, 86400, 259200)


def summary(activity: Attendance) -> pl.DataFrame:
    """One row of figures for the whole period."""
    visits, everything = activity.counted_visits, activity.coded_visits
    passes, staff = everything.filter(kind=PASSER_BY), everything.filter(kind=STAFF)
    is_fixed = pl.col("reason") == FIXED
    row = visits.select(
        visits=pl.len(),
        visitors=pl.col("visitor").n_unique(),
        dwell_median=pl.col("dwell").median(),
        dwell_mean=pl.col("dwell").mean(),
        passes=passes.height,
        passers_by=passes["visitor"].n_unique(),
        staff=staff.filter(~is_fixed)["visitor"].n_unique(),
        fixed_devices=staff.filter(is_fixed)["visitor"].n_unique(),
    ).cast({pl.UInt32: pl.Int64, pl.Int32: pl.Int64})
    days = daily(activity) if activity.calendar.is_dated else row.with_columns(_undated(row))
    measured = pl.col("capture_rate").is_not_null()
    captured, passed = (pl.col(name).filter(measured).sum() for name in ("visits", "passes"))
    people = pl.col("people")
    rates = days.select(
        return_rate=ratio(pl.col("returning").sum(), (pl.col("new") + pl.col("returning")).sum()),
        capture_rate=ratio(captured, captured + passed),
        people=pl.when(~people.has_nulls()).then(people.sum()),
    )
    return row.hstack(rates)


def _undated(row: pl.DataFrame) -> list[pl.Expr]:
    unknown = [pl.lit(None, pl.Int64).alias(name) for name in ("new", "returning", "people")]
    return [*unknown, _capture_rate(row["passes"][0] > 0)]


def _capture_rate(is_measured: bool | pl.Expr) -> pl.Expr:
    rate = ratio("visits", pl.col("visits") + pl.col("passes"))
    return pl.when(is_measured).then(rate).alias("capture_rate")


@once
def daily(activity: Attendance) -> pl.DataFrame:
    """A row for each business day, with its new and returning visitors and its capture rate."""
    visits, passes = activity.counted_visits, activity.coded_visits.filter(kind=PASSER_BY)
    table = over_time(activity, "day").drop("days")
    known = visits.drop_nulls("returning")
    for name, rows, count in (
        ("new", known.filter(~pl.col("returning")), "visitors"),
        ("returning", known.filter("returning"), "visitors"),
        ("passes", passes, "visits"),
    ):
        counts = tally(rows, "day").select("day", pl.col(count).alias(name))
        table = table.join(counts, on="day", how="left", maintain_order="left")
    is_known = pl.col("day") >= known.select(pl.col("day").min()).to_series()
    table = table.with_columns(
        pl.when(is_known).then(pl.col("new", "returning").fill_null(0)),
        pl.col("passes").fill_null(0),
    )
    outside_heard = ~pl.col("day").is_in(outside_unheard(activity).implode())
    return table.with_columns(
        ratio("returning", pl.col("new") + pl.col("returning")).alias("return_rate"),
        _capture_rate(outside_heard & (passes.height > 0)),
    )


def over_time(activity: Attendance, every: str = "day") -> pl.DataFrame:
    """Visits, visitors and dwell by day, week, month or year. `day` is each period's first."""
    length = _PERIODS[parsed("every", every, one_of(*_PERIODS))]
    period = pl.col("day").dt.truncate(length)
    visits = activity.counted_visits.select("visitor", "visit", "dwell", "day")
    by_day = all_days(activity).to_frame().with_columns(factor=people_per_device(activity))
    by_day = by_day.join(tally(visits, "day"), on="day", how="left", maintain_order="left")
    people = pl.col("visits").fill_null(0) * pl.col("factor")
    periods = by_day.group_by(period, maintain_order=True).agg(
        days=pl.len(), people=pl.when(~people.has_nulls()).then(people.sum().round().cast(pl.Int64))
    )
    visits = visits.with_columns(period)
    dwells = visits.group_by("day").agg(dwell_median=pl.col("dwell").median())
    return (
        periods.join(tally(visits, "day"), on="day", how="left", maintain_order="left")
        .join(dwells, on="day", how="left", maintain_order="left")
        .select("day", "days", pl.col("visits", "visitors").fill_null(0), "people", "dwell_median")
    )


def hourly(activity: Attendance, every: float | str = "1h") -> pl.DataFrame:
    """Arrivals in each hour, or other span, that had any."""
    length = max(1, round(parsed("every", every, seconds) * SECOND))
    visits = activity.counted_visits.with_columns(time=pl.col("start") - pl.col("wall") % length)
    slot = visits["time"].rank("dense")
    counts = tally(visits.with_columns(slot=slot), "slot")
    counts = counts.with_columns(time=visits["time"].unique().sort())
    return activity.decoded(counts.select("time", "visits", "visitors"))


def weekday_hours(activity: Attendance, hours: int = 1) -> pl.DataFrame:
    """Arrivals by weekday (Monday is 1) and block of hours, in all and on an average such day."""
    days = daily(activity).filter(pl.col("visits") > 0).group_by(WEEKDAY).len("days")
    first_hour = activity.calendar.day_start // HOUR
    block = ((HOUR_OF_DAY - first_hour) % 24 // hours * hours + first_hour) % 24
    visits = activity.counted_visits.with_columns(WEEKDAY, hour=block)
    return (
        tally(visits, "weekday", "hour")
        .join(days, on="weekday", maintain_order="left")
        .select("weekday", "hour", "visits", "visitors", visits_per_day=ratio("visits", "days"))
    )


def dwell(activity: Attendance) -> pl.DataFrame:
    """How many visits lasted from `at_least` to `under` so many seconds."""
    edges = pl.Series(_DWELL_EDGES, dtype=pl.Float64)
    visits = activity.counted_visits.drop_nulls("dwell")
    band = edges.search_sorted(visits["dwell"], side="right").cast(pl.Int64) - 1
    counts = tally(visits.with_columns(band=band), "band")
    return counts.select(
        at_least=edges.gather(counts["band"]),
        under=edges.shift(-1).gather(counts["band"]),
        visits="visits",
        visitors="visitors",
        share=pl.col("visits") / visits.height,
    )
