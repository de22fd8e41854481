"""Tracks as arrays, and what they show of the system that recorded them."""

from typing import NamedTuple

import numpy as np
import polars as pl

from footfall import progress
from footfall.kernels import Bools, Floats, Ints, frozen, ints, kernel, run_edges
from footfall.tables import SECOND
from footfall.venue.projection import Projection
from footfall.wording import duration

_SAMPLE = 50_000


class Tracks(NamedTuple):
    """Fixes sorted by track and time. Track k is rows edges[k] to edges[k + 1]."""

    edges: Ints
    time: Ints
    x: Floats
    y: Floats
    z: Floats
    floor: Ints


def as_tracks(fixes: pl.DataFrame, projection: Projection | None, by: str = "visitor") -> Tracks:
    x, y = fixes["x"].to_numpy(), fixes["y"].to_numpy()
    z = (
        fixes["z"].fill_null(strategy="mean").fill_null(0).to_numpy()
        if "z" in fixes.columns
        else np.zeros(len(x))
    )
    axes = (x, y, z) if projection is None else projection.to_space(x, y, z)
    floor = ints(fixes["floor"]) if "floor" in fixes.columns else np.zeros(len(x), np.int64)
    return Tracks(*map(frozen, (run_edges(frozen(fixes[by])), fixes["time"], *axes, floor)))


def stretches(tracks: Tracks, max_gap: int) -> Ints:
    """The edges of the runs of a track's fixes on one floor, at most `max_gap` µs apart."""
    return np.flatnonzero(_breaks(tracks, max_gap))


@kernel
def _breaks(tracks: Tracks, max_gap: int) -> Bools:
    time, floor = tracks.time, tracks.floor
    breaks = np.empty(len(time) + 1, np.bool_)
    for fix in range(1, len(time)):
        breaks[fix] = (time[fix] - time[fix - 1] > max_gap) | (floor[fix] != floor[fix - 1])
    for edge in tracks.edges:
        breaks[edge] = True
    return breaks


class Sampling(NamedTuple):
    step: float  # usual seconds between fixes
    noise: float  # metres of error along each axis
    extent: float  # metres across the area that holds nearly all fixes


def _steps(edges: Ints, time: Ints) -> Floats:
    """Seconds between consecutive fixes, for a sample of them."""
    later = _sample(edges, before=1, after=0)
    steps = (time[later] - time[later - 1]) / SECOND
    return steps[steps > 0]


def _sample(edges: Ints, before: int, after: int) -> Ints:
    """Fixes from all over the log that have so many others before and after them in their track."""
    count = edges[-1]
    rows = (
        np.arange(count)
        if count <= _SAMPLE
        else np.sort(np.random.default_rng(0).integers(count, size=_SAMPLE))
    )
    track = np.searchsorted(edges, rows, "right") - 1
    return rows[(rows - before >= edges[track]) & (rows + after < edges[track + 1])]


def usual_step(edges: Ints, time: Ints) -> float:
    steps = _steps(edges, time)
    return float(np.median(steps)) if len(steps) else 0.0


def slow_step(edges: Ints, time: Ints) -> float:
    """The usual step of the slower devices, which give too few rows to show in `usual_step`."""
    long = np.flatnonzero(np.diff(edges) >= 10)[:_SAMPLE]
    if len(long) == 0:
        return 0.0
    rows = np.linspace(edges[long] + 1, edges[long + 1] - 1, 7).astype(int)
    steps = np.median(time[rows] - time[rows - 1], axis=0)
    return float(np.quantile(steps, 0.95, method="higher")) / SECOND


def choose_max_gap(edges: Ints, time: Ints, given: float | None, most: float = np.inf) -> float:
    """Long enough for two missed fixes, or for all but the rarest steps if sampling is uneven."""
    if given is not None:
        return given
    if len(steps := _steps(edges, time)) == 0:
        return 0.0
    usual, rare = np.quantile(steps, [0.5, 0.95])
    usual = max(usual, slow_step(edges, time))
    gap = min(most, float(f"{1.05 * np.clip(rare, 3 * usual, 10 * usual):.2g}"))
    why = "and a few are missed" if gap < most else "so for check-ins try --model ticks --tick 30m"
    progress.note(f"--max-gap {gap:g}s: rows come up to {duration(usual)} apart, {why}.")
    return gap


def measure_sampling(tracks: Tracks) -> Sampling:
    rows = _sample(tracks.edges, before=0, after=0)
    points = np.column_stack([tracks.x[rows], tracks.y[rows]])
    low, high = np.quantile(points, [0.01, 0.99], axis=0) if len(points) else np.zeros((2, 2))
    noise = _noise(tracks, _sample(tracks.edges, before=1, after=1))
    return Sampling(usual_step(tracks.edges, tracks.time), noise, float(np.linalg.norm(high - low)))


def _noise(tracks: Tracks, middle: Ints) -> float:
    """From how far fixes lie off the line between their neighbours.

    Turning adds to that, so the lower quartile is used: that of a Rayleigh law is 0.76 sigma.
    """
    if len(middle) == 0:
        return 0.0
    before, after, time = middle - 1, middle + 1, tracks.time
    along = (time[middle] - time[before]) / np.maximum(time[after] - time[before], 1)
    off_x, off_y = (
        axis[middle] - axis[before] - along * (axis[after] - axis[before])
        for axis in (tracks.x, tracks.y)
    )
    spread = np.sqrt(1 + along**2 + (1 - along) ** 2)
    return float(np.quantile(np.hypot(off_x, off_y) / spread, 0.25)) / 0.76
