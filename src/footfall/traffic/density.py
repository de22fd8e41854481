"""Visits on a grid, for maps."""

import numpy as np
import polars as pl

from footfall.kernels import ints
from footfall.visits.activity import Activity
from footfall.visits.tally import tally

_CELLS_ACROSS = 64
_SAMPLE = 200_000


def density(activity: Activity, size: float | None = None) -> pl.DataFrame:
    """Visits to each square of `size` metres, by its centre: from positions, else from stays.

    Stays at homes, clinics and places of worship are left out.
    """
    venue = activity.venue
    if activity.fixes is not None:
        points = activity.of_counted_visits(activity.fixes).filter(~pl.col("outside"))
    else:
        stays = activity.counted_stays
        points = stays.hstack(venue.places.select("x", "y", "sensitive")[ints(stays["place"])])
        points = points.filter(~pl.col("sensitive")).drop_nulls(["x", "y"])
    if size is None:
        sample = points.select("x", "y").gather_every(max(1, points.height // _SAMPLE)).to_numpy()
        across = (
            np.ptp(np.quantile(sample, [0.03, 0.97], axis=0), axis=0).max() if len(sample) else 0
        )
        size = float(f"{max(1, across / _CELLS_ACROSS):.1g}")
    cells = points.select("visitor", "visit", (pl.col("x", "y") / size).floor().cast(pl.Int64))
    counts = tally(cells, "x", "y").with_columns((pl.col("x", "y") + 0.5) * size)
    table = counts.select("x", "y", pl.lit(size).alias("size"), "visits", "visitors")
    if venue.projection is None:
        return table
    lat, lon = venue.projection.to_degrees(table["x"].to_numpy(), table["y"].to_numpy())
    return table.with_columns(lat=lat, lon=lon)
