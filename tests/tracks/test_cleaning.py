import math

import numpy as np
import polars as pl
import pytest
from helpers import standing
from hypothesis import given
from hypothesis import strategies as st

from footfall import InputError, clean_tracks
from footfall.tables import SECOND
from footfall.tracks.smoothing import smooth

FIXES = st.lists(
    st.tuples(st.integers(1, 5), st.integers(-9, 9), st.integers(-9, 9)), min_size=1, max_size=25
).map(
    lambda steps: [
        (sum(s[0] for s in steps[: n + 1]), x + n / 77, y + n * n / 91)
        for n, (_, x, y) in enumerate(steps)
    ]
)


@given(FIXES.filter(lambda fixes: len(fixes) > 1), st.sampled_from([0.01, 1.0, 30.0]))
def test_smoothing_is_the_least_squares_solution_of_the_model(fixes, agility):
    time, x, _ = np.array(fixes).T
    count = len(time)
    precision = np.diag([1.0, 0.0] * count)
    for n, seconds in enumerate(np.diff(time)):
        drift = agility * np.array([[seconds**3 / 3, seconds**2 / 2], [seconds**2 / 2, seconds]])
        residual = np.array([[-1, -seconds, 1, 0], [0, -1, 0, 1]])
        precision[2 * n : 2 * n + 4, 2 * n : 2 * n + 4] += (
            residual.T @ np.linalg.inv(drift) @ residual
        )
    expected = np.linalg.solve(precision, np.column_stack([x, 0 * x]).ravel())[::2]
    found = smooth(np.array([0, count]), time.astype(int) * SECOND, np.array([x]), agility)[0]
    assert found == pytest.approx(expected, abs=1e-4)


def errors(fixes):
    (t0, x0, y0), (t1, x1, y1) = fixes[0], fixes[-1]
    return [
        math.dist(
            (x, y), (x0 + (t - t0) / (t1 - t0) * (x1 - x0), y0 + (t - t0) / (t1 - t0) * (y1 - y0))
        )
        for t, x, y in fixes
    ]


def douglas_peucker(fixes, metres):
    if len(fixes) < 3 or max(errors(fixes)) <= metres:
        return sorted({fixes[0], fixes[-1]})
    worst = int(np.argmax(errors(fixes)))
    return douglas_peucker(fixes[: worst + 1], metres)[:-1] + douglas_peucker(fixes[worst:], metres)


def opening_window(fixes, metres):
    for stop in range(3, len(fixes) + 1):
        if max(errors(fixes[:stop])) > metres:
            return [fixes[0], *opening_window(fixes[stop - 2 :], metres)]
    return sorted({fixes[0], fixes[-1]})


@given(FIXES, st.sampled_from([0.5, 3.3, 9.1]), st.sampled_from([douglas_peucker, opening_window]))
def test_simplifying_matches_a_slow_reading(fixes, metres, slow):
    log = pl.DataFrame(fixes, ["time", "x", "y"], orient="row").with_columns(visitor=1)
    kept = clean_tracks(log, simplify=metres, simplifier=slow.__name__.replace("_", "-"), max_gap=9)
    assert kept.drop("visitor").rows() == slow(fixes, metres)


def test_waits_gaps_and_floor_changes_survive():
    walk = standing(("a", 0, 300, 0, 0, 0), ("a", 310, 400, 0, 0, 1), ("a", 900, 990, 0, 0, 1))
    walk = walk.with_columns(
        x=pl.col("time").clip(upper_bound=100) + (pl.col("time") - 200).clip(0)
    )
    kept = clean_tracks(walk, simplify=1)
    assert kept["time"].to_list() == [0, 100, 200, 300, 310, 400, 900, 990]
    assert kept.columns == ["visitor", "time", "x", "y", "floor"]


def test_smoothing_finds_its_own_noise_and_answers_in_degrees():
    time, random = np.arange(2000.0), np.random.default_rng(0)
    true = np.column_stack([48 + np.sin(time / 60) / 1000, 11 + time / 1e5])
    lat, lon = (true + random.normal(0, 4e-5, true.shape)).T
    cleaned = clean_tracks(
        pl.DataFrame({"visitor": "a", "time": time, "lat": lat, "lon": lon}), smooth=True
    )
    assert (cleaned.select("lat", "lon").to_numpy() - true).std() < 4e-5 / 3


def test_a_presence_log_is_refused():
    with pytest.raises(InputError, match="x and y"):
        clean_tracks(pl.DataFrame({"visitor": ["a"], "time": [1], "place": ["p"]}), smooth=True)
