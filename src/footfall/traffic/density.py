"""Visits on a grid, for maps."""

import polars as pl

from footfall.kernels import ints
from footfall.visits.activity import Activity, of_visits
from footfall.visits.attendance import Attendance, Question
from footfall.visits.tally import tally

_CELLS_ACROSS = 64
_NO_CELLS = pl.DataFrame(schema=dict.fromkeys(("x", "y", "visits", "visitors"), pl.Int64))


def density(activity: Attendance, size: float | None = None) -> pl.DataFrame:
    """Visits to each square of `size` metres, by its centre: from positions, else from stays.

    Stays at homes, clinics and places of worship are left out.
    """
    venue = activity.venue
    if size is None:
        axes = activity.measure(_metres).partition_by("axis")
        size = float(f"{max(1, max(map(_extent, axes), default=0) / _CELLS_ACROSS):.1g}")
    counts = activity.measure(_cells, size) if activity.measure(_metres).height else _NO_CELLS
    counts = counts.with_columns((pl.col("x", "y") + 0.5) * size)
    table = counts.select("x", "y", pl.lit(size).alias("size"), "visits", "visitors")
    if venue.projection is None:
        return table
    lat, lon = venue.projection.to_degrees(table["x"].to_numpy(), table["y"].to_numpy())
    return table.with_columns(lat=lat, lon=lon)


def _points(activity: Activity, size: float) -> pl.DataFrame:
    """visitor, visit, and the square's x and y."""
    if activity.fixes is not None:
        points = of_visits(activity.fixes, activity.counted_visits).filter(~pl.col("outside"))
    else:
        stays, places = activity.counted_stays, activity.venue.places
        where = places.select(pl.when(~pl.col("sensitive")).then(pl.col("x", "y")))
        points = stays.select("visitor", "visit").hstack(where[ints(stays["place"])]).drop_nulls()
    return points.select("visitor", "visit", (pl.col("x", "y") / size).floor().cast(pl.Int64))


def _cells(activity: Activity, size: float) -> pl.DataFrame:
    return tally(_points(activity, size), "x", "y")


def _metres(activity: Activity) -> pl.DataFrame:
    """How many points lie in each metre along each axis."""
    points = _points(activity, 1)
    return pl.concat(
        tally(points, axis).select("rows", axis=pl.lit(axis), metre=axis) for axis in "xy"
    )


def _extent(metres: pl.DataFrame) -> int:
    """Of all but the outermost points."""
    share = metres["rows"].cum_sum() / metres["rows"].sum()
    low, high = metres["metre"].gather(share.search_sorted(pl.Series([0.03, 0.97])))
    return int(high - low)


MEASURES: list[Question] = [(_metres,)]
