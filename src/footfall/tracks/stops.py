"""Stop detection: where a track stays within a radius for long enough."""

import numpy as np
import polars as pl

from footfall.kernels import Ints, in_threads, joined, kernel
from footfall.tables import SECOND
from footfall.tracks.tracks import Tracks


def detect_stops(tracks: Tracks, radius: float, duration: float, max_gap: float) -> pl.DataFrame:
    """The first and last row of each stop.

    A stop begins at a fix and takes the following ones while they are within `radius` of it, on
    its floor and at most `max_gap` apart. It counts if they span `duration`.
    """
    limits = float(radius), round(duration * SECOND), round(max_gap * SECOND)
    parts = in_threads(lambda low, high: _stops(tracks, low, high, *limits), len(tracks.edges) - 1)
    return pl.DataFrame(joined(parts), ["first", "last"], orient="col")


@kernel
def _stops(
    tracks: Tracks, low: int, high: int, radius: float, duration: int, max_gap: int
) -> tuple[Ints, Ints]:
    edges, time, x, y, z, floor = tracks
    firsts = np.empty(edges[high] - edges[low], np.int64)
    lasts = np.empty_like(firsts)
    count = 0
    for track in range(low, high):
        first, end = edges[track], edges[track + 1]
        while first < end:
            last = first
            while last + 1 < end and time[last + 1] - time[last] <= max_gap:
                fix = last + 1
                squared = (x[fix] - x[first]) ** 2 + (y[fix] - y[first]) ** 2
                if squared + (z[fix] - z[first]) ** 2 > radius**2 or floor[fix] != floor[first]:
                    break
                last += 1
            if last > first and time[last] - time[first] >= duration:
                firsts[count], lasts[count] = first, last
                count += 1
                first = last
            first += 1
    return firsts[:count], lasts[:count]
