"""Visits and dwell by place, category and floor."""

import numpy as np
import polars as pl

from footfall.kernels import ints
from footfall.traffic.exposure import Exposure
from footfall.traffic.shared import (
    HOUR_OF_DAY,
    all_days,
    labels_of,
    per_visit,
    place_visits,
    ratio,
    with_visit_columns,
)
from footfall.visits.activity import Activity
from footfall.visits.tally import tally

_FIGURES = ("visits", "visitors", "dwell_median", "dwell_mean", "dwell_total")


def _figures(rows: pl.DataFrame, key: str) -> pl.DataFrame:
    """Dwell is a visit's whole time there, in seconds."""
    dwell = pl.col("dwell")
    dwells = rows.group_by(key).agg(
        dwell_median=dwell.median(),
        dwell_mean=dwell.mean(),
        dwell_total=pl.when(dwell.count() > 0).then(dwell.sum()),
    )
    return tally(rows, key).join(dwells, on=key, maintain_order="left").select(key, *_FIGURES)


def places(activity: Activity) -> pl.DataFrame:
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
    table = table.join(_figures(place_visits(activity), "place"), on="place", how="left")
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


def categories(activity: Activity) -> pl.DataFrame:
    """Visits and dwell for each category of place."""
    return _by_label(activity, "category").sort("visits", descending=True, maintain_order=True)


def floors(activity: Activity) -> pl.DataFrame:
    """Visits and dwell on each floor."""
    return _by_label(activity, "floor")


def _by_label(activity: Activity, column: str) -> pl.DataFrame:
    code, names = labels_of(activity, column)
    stays = activity.counted_stays
    rows = per_visit(stays, code[ints(stays["place"])], np.full(len(names), -1))
    table = _figures(rows, "key")
    return table.select(
        names.gather(table["key"]),
        *_FIGURES,
        share=pl.col("visits") / activity.counted_visits.height,
    )


def place_days(activity: Activity) -> pl.DataFrame:
    """Visits, visitors and total dwell for each place and business day that had any."""
    all_days(activity)
    rows = with_visit_columns(place_visits(activity), activity, "day")
    table = tally(rows, "place", "day", total="dwell").drop("rows").rename({"total": "dwell_total"})
    return activity.decoded(table.with_columns(pl.col("dwell_total").replace(0, None)))


def place_hours(activity: Activity) -> pl.DataFrame:
    """Visits by the hour of the day at which they reached each place."""
    rows = place_visits(activity)
    rows = rows.with_columns(wall=activity.calendar.wall(rows["start"])).with_columns(HOUR_OF_DAY)
    return activity.decoded(tally(rows, "place", "hour").drop("rows"))
