"""Stop detection against trackintel's, on 200,000 Grand Central fixes already in memory."""

import warnings

import geopandas
import polars as pl
import trackintel
from _shared import best_of, real

import footfall

RADIUS, SECONDS = 2, 30
METRES_A_DEGREE = 111_195  # on the sphere that trackintel measures on

fixes = pl.read_parquet(real("grand-central/positions.parquet")).head(200_000)
frame = fixes.select(
    user_id="visitor",
    tracked_at=pl.from_epoch(
        (pl.col("time") * 1000).round().cast(pl.Int64), "ms"
    ).dt.replace_time_zone("UTC"),
).to_pandas()
points = geopandas.points_from_xy(*(fixes[axis].to_numpy() / METRES_A_DEGREE for axis in "xy"))
theirs = trackintel.Positionfixes(geopandas.GeoDataFrame(frame, geometry=points, crs="EPSG:4326"))


def peer():
    with warnings.catch_warnings(action="ignore"):
        return theirs.generate_staypoints(
            dist_threshold=RADIUS, time_threshold=SECONDS / 60, gap_threshold=30, include_last=True
        )[1]


slow, staypoints = best_of(1, peer)
fast, activity = best_of(
    5, lambda: footfall.find_visits(fixes, stop_radius=RADIUS, min_stay=SECONDS)
)
print(f"trackintel {slow:.1f} s, footfall {fast * 1000:.0f} ms: {slow / fast:.0f} times as fast")
ours, peers = set(activity.stays["visitor"].cast(pl.Int64)), set(staypoints["user_id"])
print(f"People who stop: {len(peers)} and {len(ours)}, {len(ours & peers)} in both")
