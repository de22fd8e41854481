"""Group mining against a k-d tree for each tick, both from the same frame in memory."""

import numpy as np
import polars as pl
from _shared import best_of, real
from scipy.spatial import cKDTree

import footfall

VISITORS, TICKS, DISTANCE, WEIGHT = 10_000, 1_000, 5.0, 0.3


def walkers(side, unsynchronised=False):
    """Random walks in a square, in time order. A third follow a leader for part of the time."""
    random = np.random.default_rng(0)
    steps = random.normal(0, 2, (TICKS, VISITORS, 2)).cumsum(axis=0)
    points = np.abs((steps + random.uniform(0, side, (VISITORS, 2))) % (2 * side) - side)
    for follower in range(VISITORS // 3):
        joins = random.integers(0, TICKS // 2)
        leader = points[joins:, VISITORS // 3 + follower // 2]
        points[joins:, follower] = leader + random.normal(0, 0.7, leader.shape)
    time = np.repeat(np.arange(TICKS), VISITORS)
    time = time + random.uniform(0, 0.9, len(time)) if unsynchronised else time
    x, y = points.reshape(-1, 2).T
    return pl.DataFrame(
        {"visitor": np.tile(np.arange(VISITORS), TICKS), "time": time, "x": x, "y": y}
    ).rechunk()


def by_kd_trees(frame, min_duration):
    """The valid pairs only, which is less than footfall gives."""
    frame = frame if frame["time"].is_sorted() else frame.sort("time")
    visitor, time, points = (
        frame["visitor"].to_numpy(),
        frame["time"].to_numpy(),
        frame.select("x", "y").to_numpy(order="c"),
    )
    edges, keys = np.searchsorted(time, np.arange(TICKS + 1)), []
    for tick in range(TICKS):
        rows = slice(edges[tick], edges[tick + 1])
        a, b = visitor[rows][cKDTree(points[rows]).query_pairs(DISTANCE, output_type="ndarray").T]
        keys.append((np.minimum(a, b) * VISITORS + np.maximum(a, b)) * (TICKS + 1) + tick)
    keys = np.sort(np.concatenate(keys))
    firsts = np.flatnonzero(np.diff(keys, prepend=-2) != 1)
    lengths = np.diff(firsts, append=len(keys))
    long = lengths >= min_duration
    pairs, which = np.unique(keys[firsts[long]] // (TICKS + 1), return_inverse=True)
    return set(pairs[np.bincount(which, lengths[long]) >= WEIGHT * TICKS].tolist())


def mined(frame, runs=5, **options):
    def work():
        groups = footfall.mine_groups(
            frame, **{"max_distance": DISTANCE, "min_weight": WEIGHT} | options
        )
        return groups, groups.members

    took, (groups, _) = best_of(runs, work)
    return took, groups


sparse, dense = walkers(2000), walkers(400)
mined(sparse.head(50_000), runs=1, min_duration=10, model="ticks")
print("10,000 × 1,000 ticks        k-d trees  footfall  ratio   pairs")
by_visitor = sparse.sort("visitor", "time")
for name, frame, duration in (
    ("rows by visitor", by_visitor, 10),
    ("the same, text ids", by_visitor, 10),
    ("rows by time", sparse, 10),
    ("min_duration 1", by_visitor, 1),
    ("25 times as dense", dense.sort("visitor", "time"), 10),
):
    slow, pairs = best_of(2, lambda: by_kd_trees(frame, duration))  # noqa: B023
    if "text" in name:
        frame = frame.with_columns(pl.col("visitor").cast(pl.String))
    fast, groups = mined(frame, min_duration=duration, model="ticks")
    ours = groups.pairs.select(pl.col("visitor", "other").cast(pl.Int64)).rows()
    assert {min(pair) * VISITORS + max(pair) for pair in ours} == pairs
    print(f"{name:28}{slow:7.2f} s {fast:7.2f} s {slow / fast:6.1f} {len(pairs):7,}")

loose = walkers(2000, unsynchronised=True)
station = pl.read_parquet(real("grand-central/positions.parquet"))
cases = {
    "ticks": (sparse, {"min_duration": 10, "model": "ticks"}),
    "unsynchronised": (loose, {"min_duration": 10}),
    "Grand Central": (station, {"max_distance": 2, "min_duration": 6, "min_weight": 0.5}),
    "the same, looser": (station, {"max_distance": 4, "min_duration": 3, "min_weight": 0.3}),
}
ways = [{}, {"algorithm": "agp"}, {"pruning": "cuboid"}, {"pruning": "sphere"}]
print("\n                  default      agp   cuboid   sphere   groups")
for name, (frame, options) in cases.items():
    results = [mined(frame, runs=2, **options, **way) for way in ways]
    assert all(groups.members.equals(results[0][1].members) for _, groups in results)
    times = "".join(f"{took:7.2f} s" for took, _ in results)
    print(f"{name:16}{times} {results[0][1].members['group'].n_unique():8,}")
took, _ = best_of(3, lambda: footfall.find_groups(real("grand-central")))
print(f"\nGrand Central from its file, thresholds chosen: {took:.2f} s")
