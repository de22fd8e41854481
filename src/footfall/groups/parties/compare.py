"""People alone, in pairs and in larger parties."""

import polars as pl

from footfall.visits.activity import Activity
from footfall.visits.tally import tally

LARGEST_LISTED = 5


def party_sizes(activity: Activity, parties: pl.DataFrame) -> pl.DataFrame:
    """Visits by the size of their party. The last size stands for that many or more."""
    sizes = parties.select("visit", size=pl.len().over("party").cast(pl.Int64))
    visits = activity.counted_visits.join(sizes, on="visit", how="left", maintain_order="left")
    visits = visits.with_columns(pl.col("size").fill_null(1).clip(upper_bound=LARGEST_LISTED))
    dwell = visits.group_by("size").agg(dwell_median=pl.col("dwell").median())
    table = tally(visits, "size").drop("rows").join(dwell, on="size", maintain_order="left")
    return table.with_columns(share=pl.col("visits") / visits.height)
