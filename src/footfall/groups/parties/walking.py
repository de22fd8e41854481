"""Links from positions: the share of two visits' walking that they did side by side.

Standing near each other says little, since queues and cafés make strangers do so for hours. So
each fix counts by how fast its track is going, and a crowd raises the share that is needed.
"""

import numpy as np
import polars as pl

from footfall.groups.candidates import PROBE, near_pairs
from footfall.groups.parties.links import Links
from footfall.groups.pieces import Pieces, along_tracks, point_at
from footfall.kernels import Floats, Ints, in_threads, inner, kernel
from footfall.tables import HOUR, SECOND
from footfall.tracks.tracks import Sampling, Tracks, measure_sampling

_SIDE_BY_SIDE = 1.5  # metres
_SHUFFLE, _STROLL = 0.15, 0.5  # metres a second: no weight up to the first, and full from the second
_PACE_SECONDS = 2.0
_STANDING_SECONDS = 4.0  # of walking: all that standing together can be worth
_DOUBT_SECONDS = 0.3
_BRIDGED_STEPS = 6
_CORNER_SHARE = 0.25  # of the way between two fixes, that the true path may lie off the line
_NEEDED, _PER_CROWD, _LEAST, _MOST = 0.5, 0.12, 0.3, 0.75
_STEEPNESS = 12.0


def walking_links(tracks: Tracks) -> Links:
    """Between tracks, by their position in `tracks`."""
    sampling = measure_sampling(tracks)
    step = max(1, round(sampling.step * SECOND))
    pieces = along_tracks(tracks, _BRIDGED_STEPS * step)
    reach = _SIDE_BY_SIDE + 2.5 * sampling.noise
    start, end = tracks.time[tracks.edges[:-1]], tracks.time[tracks.edges[1:] - 1]
    window = max(step, int(np.median(end - start)) // 12)
    first, second, hits = near_pairs(pieces, 2 * reach, window, PROBE, 1)
    shared = np.minimum(end[first], end[second]) - np.maximum(start[first], start[second])
    whole = np.maximum(end[first], end[second]) - np.minimum(start[first], start[second])
    plausible = np.flatnonzero((5 * shared >= whole) & (6 * hits * window >= shared))
    a, b = first[plausible], second[plausible]
    # Appearing and vanishing together is evidence, unless the recording's own ends made it so.
    slack = 2 * step + SECOND
    is_cut = (start <= start.min() + slack) & (end >= end.max() - slack)
    may_stand = (whole[plausible] - shared[plausible] <= 2 * slack) & ~is_cut[a]
    weight = _walking_seconds(pieces, *_pace(sampling))
    blur = _CORNER_SHARE * sampling.step / (sampling.step + 10)
    parts = in_threads(
        lambda low, high: _shares(pieces, weight, a[low:high], b[low:high], may_stand[low:high], reach, blur),
        len(a),
    )
    share = np.zeros(len(first))
    share[plausible] = np.concatenate(parts)
    near_strangers = np.where(share < _LEAST, hits * float(window), 0)
    crowd = _crowd(start, end, np.bincount(np.append(first, second), np.tile(near_strangers, 2), len(start)))
    needed = np.clip(_NEEDED + _PER_CROWD * np.log(crowd[a] + 1e-9), _LEAST, _MOST)
    return Links(a, b, 1 / (1 + np.exp(_STEEPNESS * (needed - share[plausible]))))


def _pace(sampling: Sampling) -> tuple[int, float]:
    """The time over which to measure speed so that noise is not taken for walking, and that noise."""
    noise = 2 * sampling.noise
    return round(max(_PACE_SECONDS, min(noise / _STROLL, 30)) * SECOND), noise


def _crowd(start: Ints, end: Ints, near_time: Floats) -> Floats:
    """How many strangers a track has near it at once, on average over those of its hour."""
    tracks = pl.DataFrame({"hour": start // HOUR, "near": near_time, "length": end - start + 1})
    return tracks.select((pl.col("near").sum() / pl.col("length").sum()).over("hour"))["near"].to_numpy()


@kernel
def _walking_seconds(pieces: Pieces, lag: int, noise: float) -> Floats:
    """For each fix, the traced time round it, scaled down where the track hardly moves."""
    weight, time = np.zeros(len(pieces.start)), pieces.start
    for track in range(len(pieces.edges) - 1):
        first, stop = pieces.edges[track], pieces.edges[track + 1]
        behind, ahead = first, first
        for fix in range(first, stop - 1):
            while time[behind + 1] <= time[fix] - lag // 2:
                behind += 1
            ahead = max(ahead, fix + 1)
            while ahead + 1 < stop and time[ahead] - time[behind] < lag:
                ahead += 1
            way = np.hypot(pieces.x[ahead] - pieces.x[behind], pieces.y[ahead] - pieces.y[behind])
            speed = (way - noise) * SECOND / (time[ahead] - time[behind])
            pace = min(1.0, max(0.0, (speed - _SHUFFLE) / (_STROLL - _SHUFFLE)))
            half = pace * (pieces.end[fix] - time[fix]) / SECOND / 2
            weight[fix] += half
            weight[fix + 1] += half
    return weight


@kernel
def _shares(
    pieces: Pieces, weight: Floats, first: Ints, second: Ints, may_stand: np.ndarray, reach: float, blur: float
) -> Floats:
    shares = np.empty(len(first))
    for pair in range(len(first)):
        beside_a, walked_a, near_a = _beside(pieces, weight, first[pair], second[pair], reach, blur)
        beside_b, walked_b, near_b = _beside(pieces, weight, second[pair], first[pair], reach, blur)
        standing = _STANDING_SECONDS * may_stand[pair]
        beside = (beside_a + beside_b) / 2
        either = walked_a + walked_b - min(walked_a, walked_b, (walked_a + walked_b) / 2)
        shares[pair] = (beside + standing * (near_a + near_b) / 2) / (either + standing + _DOUBT_SECONDS)
    return shares


@inner
def _beside(
    pieces: Pieces, weight: Floats, track: int, other: int, reach: float, blur: float
) -> tuple[float, float, float]:
    """Walking seconds beside the other, those that could be judged, and the share of fixes near."""
    piece, last = pieces.edges[other], pieces.edges[other + 1] - 1
    beside, walked, near, judged = 0.0, 0.0, 0.0, 0
    for fix in range(pieces.edges[track], pieces.edges[track + 1]):
        time, closeness = pieces.start[fix], 0.0
        while piece < last and pieces.start[piece + 1] <= time:
            piece += 1
        if piece < last and time > pieces.end[piece]:
            continue  # the other is here, but unseen for now
        if pieces.start[piece] <= time <= pieces.end[piece] and pieces.area[piece] == pieces.area[fix]:
            x, y, z = point_at(pieces, piece, time)
            squared = (x - pieces.x[fix]) ** 2 + (y - pieces.y[fix]) ** 2 + (z - pieces.z[fix]) ** 2
            way = 0.0
            if time > pieces.start[piece]:
                way = np.hypot(pieces.x[piece + 1] - pieces.x[piece], pieces.y[piece + 1] - pieces.y[piece])
            closeness = 1 / (1 + (squared / (reach + blur * way) ** 2) ** 3)
        beside, walked = beside + closeness * weight[fix], walked + weight[fix]
        near, judged = near + closeness, judged + 1
    return beside, walked, near / max(1, judged)
