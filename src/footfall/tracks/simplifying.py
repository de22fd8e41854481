"""Fewer fixes for the same motion.

The error of leaving a fix out is its distance from where the shortened track is at the same time,
not from the track's line, so that waits survive.
"""

import numpy as np

from footfall.kernels import Bools, Ints, in_threads, inner, kernel
from footfall.tracks.tracks import Tracks

# A fix is kept at least this often, since both methods can take time in the square of a span.
LONGEST_SPAN = {"douglas-peucker": 10_000, "opening-window": 500}


def simplify(tracks: Tracks, edges: Ints, metres: float, method: str) -> Bools:
    """Which fixes to keep. Those at both ends of each stretch always are."""
    kept = np.zeros(len(tracks.time), bool)
    run = _douglas_peucker if method == "douglas-peucker" else _opening_window
    limits = float(metres) ** 2, LONGEST_SPAN[method]
    in_threads(lambda a, b: run(tracks, edges[a : b + 1], *limits, kept), len(edges) - 1)
    return kept


@inner
def _worst(tracks: Tracks, first: int, last: int) -> tuple[int, float]:
    """The fix between two that lies farthest from the straight run, and its squared distance."""
    _, time, x, y, z, _ = tracks
    worst, largest = first, 0.0
    for fix in range(first + 1, last):
        along = (time[fix] - time[first]) / (time[last] - time[first])
        squared = 0.0
        for axis in (x, y, z):
            squared += (axis[fix] - axis[first] - along * (axis[last] - axis[first])) ** 2
        if squared > largest:
            worst, largest = fix, squared
    return worst, largest


@kernel
def _douglas_peucker(tracks: Tracks, edges: Ints, tolerance: float, span: int, kept: Bools) -> None:
    ends = np.empty(span + 1, np.int64)
    for stretch in range(len(edges) - 1):
        first, last, depth = edges[stretch], edges[stretch + 1] - 1, 0
        kept[first] = True
        while first < last:
            if depth == 0:
                ends[0], depth = min(last, first + span), 1
            worst, error = _worst(tracks, first, ends[depth - 1])
            if error > tolerance:
                ends[depth], depth = worst, depth + 1
            else:
                first, depth = ends[depth - 1], depth - 1
                kept[first] = True


@kernel
def _opening_window(tracks: Tracks, edges: Ints, tolerance: float, span: int, kept: Bools) -> None:
    """Online: when a new fix would put an earlier one out, the fix before it is kept."""
    for stretch in range(len(edges) - 1):
        anchor, last = edges[stretch], edges[stretch + 1] - 1
        kept[anchor] = kept[last] = True
        for fix in range(anchor + 2, last + 1):
            if fix - anchor > span or _worst(tracks, anchor, fix)[1] > tolerance:
                anchor = fix - 1
                kept[anchor] = True
