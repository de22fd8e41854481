"""Visits and visitors over time."""

import polars as pl

from footfall.options import one_of, parsed, seconds
from footfall.tables import HOUR, SECOND
from footfall.traffic.calibration import people_per_device
from footfall.traffic.coverage import outside_unheard
from footfall.traffic.shared import HOUR_OF_DAY, WEEKDAY, all_days, once, ratio
from footfall.visits.activity import Activity
from footfall.visits.attendance import PASSER_BY, STAFF, VISITOR, Attendance, Question
from footfall.visits.counts import count_of, dwell_counts, dwell_figures, visits_by_day
from footfall.visits.kinds import FIXED
from footfall.visits.tally import tally

_PERIODS = {"day": "1d", "week": "1w", "month": "1mo", "year": "1y"}
_DWELL_EDGES = pl.Series(
    [0.0, 15, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 14400, 43200, 86400, 259200]
)


def summary(activity: Attendance) -> pl.DataFrame:
    """One row of figures for the whole period."""
    dwells = dwell_figures(activity.measure(_dwells, None), "day")
    row = pl.select(
        visits=count_of(activity),
        visitors=count_of(activity, VISITOR, "visitors"),
        dwell_median=dwells["dwell_median"].max(),
        dwell_mean=dwells["dwell_mean"].max(),
        passes=count_of(activity, PASSER_BY),
        passers_by=count_of(activity, PASSER_BY, "visitors"),
        staff=count_of(activity, STAFF, "visitors"),
        fixed_devices=count_of(activity, FIXED, "visitors"),
    ).cast({pl.Int32: pl.Int64, pl.Null: pl.Float64})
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
    table = over_time(activity, "day").drop("days")
    known, passes = activity.measure(returns_by_day), visits_by_day(activity, PASSER_BY)
    for counts in (
        known.filter(~pl.col("returning")).select("day", new="visitors"),
        known.filter("returning").select("day", returning="visitors"),
        passes.rename({"visits": "passes"}),
    ):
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


def returns_by_day(activity: Activity) -> pl.DataFrame:
    return tally(activity.counted_visits, "day", "returning")


def over_time(activity: Attendance, every: str = "day") -> pl.DataFrame:
    """Visits, visitors and dwell by day, week, month or year. `day` is each period's first."""
    length = _PERIODS[parsed("every", every, one_of(*_PERIODS))]
    by_day = all_days(activity).to_frame().with_columns(factor=people_per_device(activity))
    by_day = by_day.join(visits_by_day(activity, VISITOR), "day", "left", maintain_order="left")
    people = pl.col("visits").fill_null(0) * pl.col("factor")
    periods = by_day.group_by(pl.col("day").dt.truncate(length), maintain_order=True).agg(
        days=pl.len(), people=pl.when(~people.has_nulls()).then(people.sum().round().cast(pl.Int64))
    )
    activity.prepare([(_counts, length), (_dwells, length)])
    dwells = dwell_figures(activity.measure(_dwells, length), "day")
    return (
        periods.join(counts_by_period(activity, length), "day", "left", maintain_order="left")
        .join(dwells, on="day", how="left", maintain_order="left")
        .select("day", "days", pl.col("visits", "visitors").fill_null(0), "people", "dwell_median")
    )


def counts_by_period(activity: Attendance, length: str) -> pl.DataFrame:
    return activity.measure(_counts, length)


def _in_periods(activity: Activity, length: str | None) -> pl.DataFrame:
    """With no length, all are in one."""
    period = pl.col("day").dt.truncate(length) if length else pl.lit(0)
    return activity.counted_visits.select("visitor", "visit", "dwell", day=period)


def _counts(activity: Activity, length: str) -> pl.DataFrame:
    return tally(_in_periods(activity, length), "day")


def _dwells(activity: Activity, length: str | None) -> pl.DataFrame:
    return dwell_counts(_in_periods(activity, length), "day")


def hourly(activity: Attendance, every: float | str = "1h") -> pl.DataFrame:
    """Arrivals in each hour, or other span, that had any."""
    length = max(1, round(parsed("every", every, seconds) * SECOND))
    return activity.decoded(activity.measure(_arrivals, length).drop("rows"))


def _arrivals(activity: Activity, length: int) -> pl.DataFrame:
    time = pl.col("start") - pl.col("wall") % length
    return tally(activity.counted_visits.select("visitor", "visit", time=time), "time")


def weekday_hours(activity: Attendance, hours: int = 1) -> pl.DataFrame:
    """Arrivals by weekday (Monday is 1) and block of hours, in all and on an average such day."""
    days = daily(activity).filter(pl.col("visits") > 0).group_by(WEEKDAY).len("days")
    return (
        activity.measure(_weekday_hours, hours)
        .join(days, on="weekday", maintain_order="left")
        .select("weekday", "hour", "visits", "visitors", visits_per_day=ratio("visits", "days"))
    )


def _weekday_hours(activity: Activity, hours: int) -> pl.DataFrame:
    first_hour = activity.calendar.day_start // HOUR
    block = ((HOUR_OF_DAY - first_hour) % 24 // hours * hours + first_hour) % 24
    return tally(activity.counted_visits.with_columns(WEEKDAY, hour=block), "weekday", "hour")


def dwell(activity: Attendance) -> pl.DataFrame:
    """How many visits lasted from `at_least` to `under` so many seconds."""
    counts = activity.measure(_bands)
    return counts.select(
        at_least=_DWELL_EDGES.gather(counts["band"]),
        under=_DWELL_EDGES.shift(-1).gather(counts["band"]),
        visits="visits",
        visitors="visitors",
        share=pl.col("visits") / pl.col("visits").sum(),
    )


def _bands(activity: Activity) -> pl.DataFrame:
    visits = activity.counted_visits.select("visitor", "visit", "dwell").drop_nulls()
    band = _DWELL_EDGES.search_sorted(visits["dwell"], side="right").cast(pl.Int64) - 1
    return tally(visits.with_columns(band=band), "band")


MEASURES: list[Question] = [(_dwells, None), (_arrivals, HOUR), (_bands,)]
DATED_MEASURES: list[Question] = [
    *((_counts, "1d"), (_dwells, "1d"), (_counts, "1w")),
    *((returns_by_day,), (_weekday_hours, 1)),
]
