"""Smoothing and simplifying against movingpandas, on Grand Central fixes already in memory."""

import warnings

import movingpandas
import polars as pl
from _shared import best_of, real

import footfall

FIXES, METRES = 50_000, 0.5
warnings.simplefilter("ignore")

fixes = pl.read_parquet(real("grand-central/positions.parquet")).head(FIXES)
times = pl.from_epoch((pl.col("time") * 1000).round().cast(pl.Int64), "ms")
theirs = movingpandas.TrajectoryCollection(
    fixes.with_columns(times).to_pandas(), "visitor", t="time", x="x", y="y", crs="EPSG:3857"
)
jobs = {
    "Kalman smoothing": (
        lambda: movingpandas.KalmanSmootherCV(theirs).smooth(0.5, 0.2),
        {"smooth": True},
    ),
    "Douglas-Peucker on time": (
        lambda: movingpandas.TopDownTimeRatioGeneralizer(theirs).generalize(METRES),
        {"simplify": METRES},
    ),
    "Douglas-Peucker on shape alone": (
        lambda: movingpandas.DouglasPeuckerGeneralizer(theirs).generalize(METRES),
        {"simplify": METRES},
    ),
    "opening window": (
        lambda: movingpandas.MaxDistanceGeneralizer(theirs).generalize(METRES),
        {"simplify": METRES, "simplifier": "opening-window"},
    ),
}
print(f"{FIXES:,} fixes                 movingpandas  footfall   ratio   rows: theirs    ours")
for name, (peer, options) in jobs.items():
    slow, collection = best_of(1, peer)
    fast, cleaned = best_of(5, lambda: footfall.clean_tracks(fixes, max_gap="1h", **options))  # noqa: B023
    rows = sum(len(track.df) for track in collection), cleaned.height
    print(f"{name:31}{slow:8.1f} s {fast * 1000:6.1f} ms {slow / fast:7.0f}", end=" ")
    print(f"{rows[0]:14,} {rows[1]:7,}")
