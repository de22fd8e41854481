"""Measures of visits that several capabilities share."""

import polars as pl

from footfall.tables import SECOND
from footfall.visits.activity import Activity
from footfall.visits.attendance import PASSER_BY, STAFF, VISITOR, Attendance, Question
from footfall.visits.kinds import FIXED
from footfall.visits.tally import tally

ROLES = (VISITOR, PASSER_BY, STAFF, FIXED)  # the kinds, with fixed devices apart from staff
MICROS = (pl.col("dwell") * SECOND).round().cast(pl.Int64)
_ROLE = pl.col("kind").to_physical() + pl.col("reason").eq_missing(FIXED)


def count_of(activity: Attendance, role: str = VISITOR, what: str = "visits") -> int:
    """The `visits` or the `visitors` in one role."""
    return int(activity.measure(_by_role).filter(role=ROLES.index(role))[what].sum())


def visits_by_day(activity: Attendance, *roles: str) -> pl.DataFrame:
    """day, visits: for the days that have any in these roles, or in any."""
    is_wanted = pl.col("role").is_in([ROLES.index(role) for role in roles or ROLES])
    counts = activity.measure(_by_role, "day").filter(is_wanted)
    return counts.group_by("day").agg(pl.sum("visits")).sort("day")


def _by_role(activity: Activity, *by: str) -> pl.DataFrame:
    return tally(activity.coded_visits.select("visitor", "visit", *by, role=_ROLE), *by, "role")


MEASURES: list[Question] = [(_by_role,), (_by_role, "day")]


def dwell_counts(rows: pl.DataFrame, key: str) -> pl.DataFrame:
    """How many rows have each dwell. Rounding keeps these few, and leaves whole seconds alone."""
    dwell = pl.col("dwell")
    rounded = pl.when(dwell < 100).then(dwell.round_sig_figs(3)).otherwise(dwell.round())
    counts = rows.lazy().drop_nulls([key, "dwell"]).group_by(key, rounded)
    return counts.agg(rows=pl.len().cast(pl.Int64), total=MICROS.sum()).collect()


def dwell_figures(counts: pl.DataFrame, key: str) -> pl.DataFrame:
    """From `dwell_counts`: the median, mean and total for each key, in seconds."""
    count, total = pl.col("rows").sum(), pl.col("total").sum() / SECOND
    lower, upper = (
        pl.col("dwell").filter(pl.col("rows").cum_sum() > middle).first()
        for middle in ((count - 1) // 2, count // 2)
    )
    figures = {"dwell_median": (lower + upper) / 2, "dwell_mean": total / count}
    return counts.sort("dwell").group_by(key).agg(**figures, dwell_total=total)


def with_places_seen(activity: Activity) -> pl.DataFrame:
    """The counted visits, each with the number of `places` on its route."""
    return activity.counted_visits.with_columns(places=activity.places_seen)
