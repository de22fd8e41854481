import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from footfall.tables import SECOND
from footfall.tracks.stops import detect_stops
from footfall.tracks.tracks import as_tracks, measure_sampling

STEPS = st.lists(
    st.tuples(st.integers(1, 6), st.integers(0, 4), st.integers(0, 3), st.integers(0, 9)),
    min_size=1,
    max_size=30,
)


def slow_stops(fixes, radius, duration, max_gap):
    first = 0
    while first < len(fixes):

        def joins(n, first=first):
            (time, x, y, floor), anchor = fixes[n], fixes[first]
            return (
                math.dist((x, y), anchor[1:3]) <= radius
                and floor == anchor[3]
                and time - fixes[n - 1][0] <= max_gap
            )

        last = next((n for n in range(first + 1, len(fixes)) if not joins(n)), len(fixes)) - 1
        if fixes[last][0] - fixes[first][0] >= duration:
            yield first, last
            first = last
        first += 1


@given(STEPS, st.integers(1, 3), st.integers(1, 8))
def test_stops_match_a_slow_reading(steps, radius, duration):
    times = np.cumsum([step[0] for step in steps]).tolist()
    fixes = [
        (time, float(x), float(y), floor // 9)
        for time, (_, x, y, floor) in zip(times, steps, strict=True)
    ]
    frame = pl.DataFrame(fixes, ["time", "x", "y", "floor"], orient="row")
    tracks = as_tracks(frame.with_columns(pl.col("time") * SECOND, visitor=0), None)
    assert detect_stops(tracks, radius, duration, 5).rows() == list(
        slow_stops(fixes, radius, duration, 5)
    )


def test_noise_is_measured_on_a_moving_track():
    random, time = np.random.default_rng(1), np.arange(5000) * 2
    x, y = 1.3 * time + random.normal(0, 1.5, 5000), random.normal(0, 1.5, 5000)
    sampling = measure_sampling(
        as_tracks(pl.DataFrame({"visitor": 0, "time": time * SECOND, "x": x, "y": y}), None)
    )
    assert (sampling.step, sampling.noise) == pytest.approx((2, 1.5), rel=0.05)
