"""Tracks as arrays, and what they show of the system that recorded them."""

from typing import NamedTuple

import numpy as np
import polars as pl

from footfall.kernels import Floats, Ints, frozen, ints, run_edges
from footfall.tables import SECOND
from footfall.venue.projection import Projection

_SAMPLE = 200_000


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
    z = fixes["z"].fill_null(0).to_numpy() if "z" in fixes.columns else np.zeros(len(x))
    axes = (x, y, z) if projection is None else projection.to_space(x, y, z)
    floor = ints(fixes["floor"]) if "floor" in fixes.columns else np.zeros(len(x), np.int64)
    return Tracks(*map(frozen, (run_edges(frozen(fixes[by])), fixes["time"], *axes, floor)))


class Sampling(NamedTuple):
    step: float  # usual seconds between fixes
    noise: float  # metres of error along each axis
    extent: float  # metres across the area that holds nearly all fixes


def measure_sampling(tracks: Tracks) -> Sampling:
    inner = np.ones(len(tracks.time), bool)
    inner[tracks.edges[:-1]] = False
    later = _thinned(np.flatnonzero(inner))
    steps = tracks.time[later] - tracks.time[later - 1]
    step = float(np.median(steps)) / SECOND if len(steps) else 0.0
    inner[tracks.edges[1:] - 1] = False
    points = np.column_stack([_thinned(tracks.x), _thinned(tracks.y)])
    low, high = np.quantile(points, [0.01, 0.99], axis=0) if len(points) else np.zeros((2, 2))
    noise = _noise(tracks, _thinned(np.flatnonzero(inner)))
    return Sampling(step, noise, float(np.linalg.norm(high - low)))


def _thinned(rows: np.ndarray) -> np.ndarray:
    return rows[:: max(1, len(rows) // _SAMPLE)]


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
