"""Complete weeks, against the week and the year before."""

from datetime import timedelta

import polars as pl

from footfall.tables import DAY
from footfall.traffic.coverage import NO_DATA, SHIFT, SILENT, coded_flags, flagged_days
from footfall.traffic.shared import WEEK, all_days, once, place_visits, ratio
from footfall.traffic.volume import counts_by_period
from footfall.visits.activity import Activity
from footfall.visits.attendance import Attendance, Question
from footfall.visits.counts import visits_by_day
from footfall.visits.tally import tally

_WEEKS_BACK = {"week": 1, "year": 52}  # 52 weeks, so that weekdays match
MATTERS_TO_THE_VENUE = 0.05  # the share of visits from which one sensor's silence does
DAY_MAY_LACK = 0.25  # of its usual arrivals, at the log's two ends


def weekly(activity: Attendance) -> pl.DataFrame:
    """Each complete week, Monday to Sunday. A change of 0.1 is 10% more visits.

    A comparison that coverage spoils is null, and `week_withheld` or `year_withheld` says why.
    """
    if activity.uncut is not None:
        return _within(weekly(activity.uncut), activity)
    counts = counts_by_period(activity, "1w").rename({"day": "week"}).drop("rows")
    weeks = _complete_weeks(activity).join(counts, on="week", how="left").fill_null(0)
    return _compared(weeks.with_columns(place=pl.lit(-1, pl.Int64)), activity).drop("place")


def place_weeks(activity: Attendance) -> pl.DataFrame:
    """The same for each place, in the weeks that it had visits and its tenant throughout."""
    if activity.uncut is not None:
        return _within(place_weeks(activity.uncut), activity)
    weeks = activity.measure(_weeks).drop("rows").join(_complete_weeks(activity), on="week")
    first, last = (edge[weeks["place"].to_numpy()] for edge in activity.venue.tenancies)
    monday = weeks["week"].to_physical().to_numpy()
    return activity.decoded(
        _compared(weeks.filter((first <= monday) & (monday + 6 <= last)), activity)
    )


def _weeks(activity: Activity) -> pl.DataFrame:
    return tally(place_visits(activity).with_columns(WEEK), "place", "week")


DATED_MEASURES: list[Question] = [(_weeks,)]


def _within(weeks: pl.DataFrame, activity: Attendance) -> pl.DataFrame:
    return weeks.join(_complete_weeks(activity), on="week", how="semi", maintain_order="left")


@once
def _complete_weeks(activity: Attendance) -> pl.DataFrame:
    calendar, days = activity.calendar, all_days(activity)
    edges = calendar.wall(pl.Series(activity.span)) - calendar.day_start
    begins, ends = (edges - days[[0, -1]].to_physical().cast(pl.Int64) * DAY).to_list()
    arrivals = activity.measure(_arrivals_beyond, begins, ends)
    lacking = (arrivals.filter(side)["visits"].sum() for side in ("earlier", "later"))
    starts_late, ends_early = (
        count > DAY_MAY_LACK * int(arrivals["visits"].sum()) for count in lacking
    )
    whole = days[int(starts_late) : len(days) - int(ends_early)].to_frame()
    # A log that stops on Saturday night lacks nothing if the venue never opens on Sundays.
    ever = _weekdays_seen(activity.whole) if len(all_days(activity.whole)) >= 14 else set(range(7))
    needed = [day + 1 for day in ever if calendar.opens_on(day)]
    return (
        whole.group_by(WEEK)
        .agg(days=pl.col("day").dt.weekday().is_in(needed).sum())
        .filter(pl.col("days") == len(needed))
        .select("week")
        .sort("week")
    )


def _arrivals_beyond(activity: Activity, begins: int, ends: int) -> pl.DataFrame:
    """By whether they come earlier in their day than one time, or later than another."""
    time = (pl.col("wall") - activity.calendar.day_start) % DAY
    sides = {"earlier": time < begins, "later": time > ends}
    return tally(activity.coded_visits.select("visitor", "visit", **sides), *sides)


def _weekdays_seen(activity: Attendance) -> set[int]:
    return set(visits_by_day(activity)["day"].dt.weekday() - 1)


def _compared(weeks: pl.DataFrame, activity: Attendance) -> pl.DataFrame:
    flags = coded_flags(activity)
    shifts = flags.filter(flag=SHIFT)["first_day"].sort()
    lost = flagged_days(flags.filter(flag=NO_DATA)).select(WEEK).to_series().implode()
    weeks = weeks.join(_silence_by_week(activity), on=["place", "week"], how="left")
    for name, back in _WEEKS_BACK.items():
        earlier = weeks.select(
            "place",
            pl.col("week") + timedelta(weeks=back),
            pl.col("visitors").alias(f"{name}_before_visitors"),
            before="visits",
            silence_before="silence",
        )
        weeks = weeks.join(earlier, on=["place", "week"], how="left")
        then = weeks["week"] - timedelta(weeks=back)
        after_then = shifts.search_sorted(then, side="right")
        across = shifts.search_sorted(weeks["week"] + timedelta(days=6), side="right") > after_then
        withheld = (
            pl.when(pl.col("before").is_null())
            .then(None)
            .when(across)
            .then(pl.lit(SHIFT))
            .when(pl.col("week").is_in(lost) | then.is_in(lost))
            .then(pl.lit(NO_DATA))
            .when(pl.col("silence").ne_missing(pl.col("silence_before")))
            .then(pl.lit(SILENT))
        )
        weeks = weeks.with_columns(
            pl.when(withheld.is_null()).then(ratio("visits", "before") - 1).alias(f"{name}_change"),
            withheld.alias(f"{name}_withheld"),
        ).drop("before", "silence_before")
    return weeks.drop("silence").sort("place", "week")


@once
def _silence_by_week(activity: Attendance) -> pl.DataFrame:
    """Which sensors were silent on which weekdays: for each zone round them, and the venue (-1)."""
    silent = coded_flags(activity).filter(flag=SILENT)
    parent, outside = activity.venue.tree.parent, activity.venue.is_kind("outside")
    affected = []
    for place, share in silent.select("place", "share").rows():
        zones = [-1] if share >= MATTERS_TO_THE_VENUE and not outside[place] else []
        while place >= 0:
            zones.append(place)
            place = int(parent[place])
        affected.append(zones)
    days = flagged_days(silent.with_columns(zone=pl.Series(affected, dtype=pl.List(pl.Int64))))
    which = pl.col("place") * 8 + pl.col("day").dt.weekday()
    return (
        days.explode("zone")
        .group_by("zone", WEEK)
        .agg(silence=which.sort().cast(pl.String).str.join(" "))
        .rename({"zone": "place"})
    )
