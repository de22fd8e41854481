"""Visits and dwell by place, category and floor."""

import numpy as np
import polars as pl

from footfall.kernels import ints
from footfall.tables import SECOND
from footfall.traffic.exposure import Exposure
from footfall.traffic.shared import (
    HOUR_OF_DAY,
    all_days,
    labels_of,
    once,
    per_visit,
    place_visits,
    ratio,
)
from footfall.visits.activity import Activity
from footfall.visits.attendance import Attendance, Question
from footfall.visits.counts import MICROS, count_of, dwell_counts, dwell_figures
from footfall.visits.tally import tally

_FIGURES = ("visits", "visitors", "dwell_median", "dwell_mean", "dwell_total")


@once
def _visits_by(activity: Activity, column: str) -> pl.DataFrame:
    """A row for each visit and place, category or floor, whose code is `key`."""
    if column == "place":
        return place_visits(activity).rename({"place": "key"})
    (code, names), stays = labels_of(activity, column), activity.counted_stays
    return per_visit(stays, code[ints(stays["place"])], np.full(len(names), -1))


def _counts(activity: Activity, column: str) -> pl.DataFrame:
    return tally(_visits_by(activity, column), "key")


def _dwells(activity: Activity, column: str) -> pl.DataFrame:
    return dwell_counts(_visits_by(activity, column), "key")


def _figures(activity: Attendance, column: str) -> pl.DataFrame:
    """Dwell is a visit's whole time there, in seconds."""
    dwells = dwell_figures(activity.measure(_dwells, column), "key")
    counts = activity.measure(_counts, column)
    return counts.join(dwells, on="key", how="left", maintain_order="left").select("key", *_FIGURES)


def places(activity: Attendance) -> pl.DataFrame:
    """Each place inside the venue, the busiest first. A zone's figures include its places'.

    `share` is of the venue's visits, and like `visits_per_day` counts only the `days` on which
    the place had its tenant and was heard.
    """
    venue, exposure, codes = activity.venue, Exposure(activity), np.arange(len(activity.venue))
    table = venue.places.select(
        "name", "category", "kind", "floor", "parent", "sensitive", place=pl.int_range(pl.len())
    ).with_columns(
        venue_visits=exposure.visits(codes),
        days=pl.when(activity.calendar.is_dated).then(
            pl.Series(exposure.days(codes)).cast(pl.Int64)
        ),
        contested=pl.Series(activity.contested).fill_nan(None),
        is_zone=venue.tree.last > venue.tree.first,
    )
    table = table.join(_figures(activity, "place"), left_on="place", right_on="key", how="left")
    # Sensors and spots with no stays are not places that nobody visits.
    is_listed = pl.Series(~venue.is_kind("spot") & ~venue.places["is_sensor"].to_numpy())
    table = table.sort("place").filter(
        pl.col("kind") != "outside", is_listed | pl.col("visits").is_not_null()
    )
    table = table.with_columns(pl.col("visits", "visitors").fill_null(0)).select(
        *("place", "name", "category", "kind", "floor", "parent", "is_zone", "sensitive"),
        *(*_FIGURES, "days", "contested"),
        share=ratio("visits", "venue_visits").clip(upper_bound=1),
        visits_per_day=ratio("visits", "days"),
    )
    return activity.decoded(table).sort("visits", "place", descending=[True, False])


def categories(activity: Attendance) -> pl.DataFrame:
    """Visits and dwell for each category of place."""
    return _by_label(activity, "category").sort("visits", descending=True, maintain_order=True)


def floors(activity: Attendance) -> pl.DataFrame:
    """Visits and dwell on each floor."""
    return _by_label(activity, "floor")


def _by_label(activity: Attendance, column: str) -> pl.DataFrame:
    names, table = labels_of(activity, column)[1], _figures(activity, column)
    return table.select(
        names.gather(table["key"]),
        *_FIGURES,
        share=pl.col("visits") / count_of(activity),
    )


def place_days(activity: Attendance) -> pl.DataFrame:
    """Visits, visitors and total dwell for each place and business day that had any."""
    all_days(activity)
    total = (pl.col("total") / SECOND).replace(0, None).alias("dwell_total")
    return activity.decoded(activity.measure(_days).with_columns(total).drop("rows", "total"))


def _days(activity: Activity) -> pl.DataFrame:
    return tally(place_visits(activity).with_columns(MICROS), "place", "day", total="dwell")


def place_hours(activity: Attendance) -> pl.DataFrame:
    """Visits by the hour of the day at which they reached each place."""
    return activity.decoded(activity.measure(_hours).drop("rows"))


def _hours(activity: Activity) -> pl.DataFrame:
    rows = place_visits(activity)
    rows = rows.with_columns(wall=activity.calendar.wall(rows["start"])).with_columns(HOUR_OF_DAY)
    return tally(rows, "place", "hour")


def stays_by_place(activity: Activity) -> pl.DataFrame:
    return tally(activity.counted_stays, "place")


MEASURES: list[Question] = [
    (stays_by_place,),
    *((each, column) for each in (_counts, _dwells) for column in ("place", "category", "floor")),
]
DATED_MEASURES: list[Question] = [(_days,), (_hours,)]
