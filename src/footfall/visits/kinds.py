"""Telling passers-by, staff and fixed devices from visitors."""

import polars as pl

from footfall.inputs import Inputs
from footfall.io.ids import codes_among
from footfall.tables import HOUR
from footfall.visits.attendance import KIND, PASSER_BY, STAFF, VISITOR
from footfall.visits.calendar import Calendar
from footfall.visits.rules import Rules

WORKING_DAYS = 3  # long days that make a habit
WINDOW_DAYS = 30
ROUND_THE_CLOCK_HOURS = 20
_STILL_SHARE = 0.8

FIXED, LONG_DAYS, LISTED = "fixed device", "repeated long days", "visitors table"
OUTSIDE = "outside only"


def with_fixed_devices(
    runs: pl.DataFrame, stays: pl.DataFrame, calendar: Calendar, rules: Rules
) -> pl.DataFrame:
    """Add each run's `wall` time and `day`, and whether its visitor `is_fixed` in one spot."""
    runs = runs.with_columns(wall=calendar.wall(runs["start"]))
    runs = runs.with_columns(day=calendar.day_of_wall(pl.col("wall")))
    if not rules.staff_hours:
        return runs.with_columns(is_fixed=False)
    visits = runs.filter("inside")
    always_on = _days(visits).filter(pl.col("hours") >= ROUND_THE_CLOCK_HOURS)["visitor"]
    fixed = _never_moving(stays, visits.filter(pl.col("visitor").is_in(always_on.implode())))
    return runs.with_columns(is_fixed=pl.col("visitor").is_in(fixed["visitor"].implode()))


def with_kinds(
    runs: pl.DataFrame, listed: pl.DataFrame, staff_hours: float, is_short: bool
) -> pl.DataFrame:
    """Add each run's kind, and the reason where it is not a visitor's.

    The visitors table, as `listed_staff` gives it, overrules detection both ways.
    """
    staff = [listed.filter("staff").select("visitor", reason=pl.lit(LISTED))]
    if staff_hours and runs["inside"].any():
        detected = _detect_staff(runs, staff_hours, WORKING_DAYS - is_short)
        staff.append(detected.join(listed, on="visitor", how="anti"))
    runs = runs.join(pl.concat(staff), "visitor", how="left", maintain_order="left")
    is_staff = pl.col("reason").is_not_null()
    kind = pl.when(is_staff).then(pl.lit(STAFF, KIND)).when("inside").then(pl.lit(VISITOR, KIND))
    return runs.with_columns(
        kind=kind.otherwise(pl.lit(PASSER_BY, KIND)),
        reason=pl.when(is_staff | pl.col("inside")).then("reason").otherwise(pl.lit(OUTSIDE)),
    )


def _detect_staff(runs: pl.DataFrame, staff_hours: float, days: int) -> pl.DataFrame:
    """visitor, reason: for devices that work here or are installed here."""
    visits = runs.select("visitor", "start", "end", "day").filter(runs["inside"])
    fixed = runs.filter("is_fixed").select("visitor", reason=pl.lit(FIXED))
    workers = _working(_days(visits), staff_hours * HOUR, days)
    found = pl.concat([fixed, workers.with_columns(reason=pl.lit(LONG_DAYS))])
    return found.unique("visitor", keep="first")


def _days(visits: pl.DataFrame) -> pl.DataFrame:
    """visitor, day, hours, length."""
    # Hours of the clock that a visit touches, and that the one before did not.
    first_hour, last_hour = pl.col("start") // HOUR, pl.col("end") // HOUR
    shared = (pl.col("visitor").diff() == 0) & (first_hour == last_hour.shift())
    return (
        visits.lazy()
        .with_columns(hours=last_hour - first_hour + 1 - shared.fill_null(False))
        .group_by("visitor", day=pl.col("day").to_physical())
        .agg(pl.col("hours").sum(), length=(pl.col("end") - pl.col("start")).sum())
        .collect()
    )


def _never_moving(stays: pl.DataFrame, visits: pl.DataFrame) -> pl.DataFrame:
    """Two places are allowed, since a fixed device may drift between two access points."""
    length = (pl.col("end") - pl.col("start")).clip(1)
    time = (
        stays.join(visits.select("visit", "visitor"), on="visit")
        .group_by("visitor", "place")
        .agg(time=length.sum())
    )
    roaming = time.group_by("visitor").agg(
        roams=pl.col("time").top_k(2).sum() < _STILL_SHARE * pl.col("time").sum()
    )
    return visits.select("visitor").unique().join(roaming.filter("roams"), on="visitor", how="anti")


def _working(days: pl.DataFrame, long_day: float, needed: int) -> pl.DataFrame:
    """Several long days within a month, and those at least a third of the device's days here."""
    is_long = pl.col("length") >= long_day
    candidates = days.filter(is_long).select("visitor")
    long_days = pl.col("day").filter(is_long).sort()
    return (
        days.join(candidates, on="visitor", how="semi")
        .group_by("visitor")
        .agg(
            works=(long_days.diff(needed - 1) < WINDOW_DAYS).any() & (3 * is_long.sum() >= pl.len())
        )
        .filter("works")
        .select("visitor")
    )


def listed_staff(inputs: Inputs, ids: pl.Series) -> pl.DataFrame:
    """visitor (a code among `ids`), staff: what the visitors table says. It may name a login."""
    table, links = inputs.rows("visitors"), inputs.rows("links")
    if table is None or "staff" not in table.columns:
        return pl.DataFrame(schema={"visitor": pl.Int64, "staff": pl.Boolean})
    listed = table.select("staff", visitor=codes_among(table["visitor"], ids))
    if links is not None:
        devices = links.select(
            pl.col("id").cast(pl.String), visitor=codes_among(links["visitor"], ids)
        )
        logins = table.select("staff", id=pl.col("visitor").cast(pl.String))
        listed = pl.concat([listed, logins.join(devices, on="id").drop("id")])
    return listed.drop_nulls().group_by("visitor").agg(pl.col("staff").any())
