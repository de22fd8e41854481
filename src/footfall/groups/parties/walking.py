"""Links from positions: the share of two visits' walking that they did side by side.

Standing near each other says little, since queues and cafés make strangers do so for hours. So
standing counts only as far as two have also walked together, and a crowd raises the share needed.
"""

import numpy as np
import polars as pl

from footfall.groups.candidates import PROBE, TooManyPairsError, near_pairs
from footfall.groups.parties.links import Links, as_chance, chains
from footfall.groups.pieces import Pieces, along_tracks, point_at
from footfall.kernels import Floats, Ints, in_threads, inner, kernel
from footfall.tables import HOUR, SECOND
from footfall.tracks.tracks import Sampling, Tracks, measure_sampling, slow_step

_SIDE_BY_SIDE = 1.3  # metres
_NOISE_REACH = 2.5  # times the noise, on top of that
_CORNER_SHARE = 0.25  # of the way between two sparse fixes, that the path may lie off the line
_BRIDGED_STEPS = 6
_PROBES_A_VISIT = 12

_SHUFFLE, _STROLL = 0.15, 0.5  # metres a second: standing up to the one, walking from the other
_PACE_SECONDS = 4.0
_NOISE_WAY, _NOISE_WALKS = 5.0, 0.002  # times the noise; and the share of standing that exceeds it
# Seconds of standing that count: for each walked together, for coming and going at once, in all.
_STANDING_A_WALK, _STANDING_SECONDS, _MOST_STANDING = 10.0, 10.0, 60.0
_DOUBT_SECONDS = 0.3

# The share needed, and how it changes with the logarithms of the crowd and of a long walk.
_NEEDED, _PER_CROWD, _PER_WALK = 0.38, 0.1, 0.05
_LEAST, _MOST = 0.3, 0.7
_STEEPNESS = 12.0
_QUEUE_LENGTH, _QUEUE_STEP = 7, 1.5 * SECOND


def walking_links(tracks: Tracks) -> Links:
    """Between tracks, by their position in `tracks`."""
    sampling = measure_sampling(tracks)
    step = max(1, round(sampling.step * SECOND))
    pieces = along_tracks(
        tracks, max(_BRIDGED_STEPS * step, round(3 * slow_step(tracks.edges, tracks.time) * SECOND))
    )
    reach = _SIDE_BY_SIDE + _NOISE_REACH * sampling.noise
    start, end = tracks.time[tracks.edges[:-1]], tracks.time[tracks.edges[1:] - 1]
    window = max(step, int(np.median(end - start)) // _PROBES_A_VISIT)
    window, (first, second, hits) = _meetings(pieces, 2 * reach, window)
    shared = np.minimum(end[first], end[second]) - np.maximum(start[first], start[second])
    whole = np.maximum(end[first], end[second]) - np.minimum(start[first], start[second])
    plausible = np.flatnonzero((5 * shared >= whole) & (6 * hits * window >= shared))
    a, b = first[plausible], second[plausible]

    # Appearing and vanishing together is evidence, unless the recording's own ends made it so.
    slack = 2 * step + SECOND
    is_cut = (start <= start.min() + slack) & (end >= end.max() - slack)
    standing = _STANDING_SECONDS * (((whole - shared)[plausible] <= 2 * slack) & ~is_cut[a])
    pace = _paces(pieces, *_pace(sampling))
    parts = in_threads(
        lambda low, high: _compare(pieces, pace, a[low:high], b[low:high], reach), len(a)
    )
    walked_beside, walked, stood_beside, stood = np.concatenate(parts).T
    walked_beside = np.maximum(walked_beside - _NOISE_WALKS * stood_beside, 0)
    credit = np.minimum(_STANDING_A_WALK * walked_beside + standing, _MOST_STANDING)
    counted = np.minimum(1, credit / (stood + 1e-9))
    either = walked + counted * stood
    share = (walked_beside + counted * stood_beside) / (either + _DOUBT_SECONDS)
    near_strangers = hits * float(window)
    near_strangers[plausible[share >= _LEAST]] = 0
    crowd = _crowd(start, end, start[first], near_strangers)[a]
    needed = _NEEDED + _PER_CROWD * np.log(np.maximum(crowd / 1.5, 1))
    needed -= _PER_WALK * np.log(np.maximum(either / 60, 1))
    return _without_queues(
        Links(a, b, as_chance(_STEEPNESS * (share - np.clip(needed, _LEAST, _MOST)))), start, end
    )


def _without_queues(links: Links, start: Ints, end: Ints) -> Links:
    """Many who appear one by one, each near the last, are a queue. Those who join at once stay."""
    tracks = pl.DataFrame(
        {"chain": chains(links, len(start)), "start": start, "length": end - start}
    )
    spread = pl.col("start").max() - pl.col("start").min()
    one_by_one = (spread > _QUEUE_STEP * (pl.len() - 1)) & (2 * spread > pl.col("length").median())
    is_queue = tracks.select(((pl.len() >= _QUEUE_LENGTH) & one_by_one).over("chain")).to_series()
    follows = np.abs(start[links.first] - start[links.second]) > _QUEUE_STEP
    return links._replace(
        chance=np.where(is_queue.to_numpy()[links.first] & follows, 0, links.chance)
    )


def _meetings(pieces: Pieces, distance: float, window: int) -> tuple[int, tuple[Ints, Ints, Ints]]:
    """In a crush, look less often rather than run out of memory."""
    try:
        return window, near_pairs(pieces, distance, window, PROBE, 1)
    except TooManyPairsError:
        return (
            _meetings(pieces, distance, 4 * window)
            if window < HOUR
            else _meetings(pieces, distance / 2, window)
        )


def _pace(sampling: Sampling) -> tuple[int, float]:
    """The time over which speed stands out from noise, and the metres that noise adds."""
    noise = _NOISE_WAY * sampling.noise
    return round(max(_PACE_SECONDS, min(noise / _STROLL, 30)) * SECOND), noise


def _crowd(start: Ints, end: Ints, met: Ints, near_time: Floats) -> Floats:
    """How many strangers a track has near it at once, on average over the tracks of its hour."""
    hours, hour = np.unique(start // HOUR, return_inverse=True)
    near = np.bincount(np.searchsorted(hours, met // HOUR), 2 * near_time, len(hours))
    return np.asarray((near / np.bincount(hour, end - start + 1))[hour])


@kernel
def _paces(pieces: Pieces, lag: int, noise: float) -> Floats:
    """For each fix, from 0 where the track hardly moves to 1 where it walks."""
    pace, time = np.zeros(len(pieces.start)), pieces.start
    for track in range(len(pieces.edges) - 1):
        first, last = pieces.edges[track], pieces.edges[track + 1] - 1
        behind, ahead = first, first
        for fix in range(first, last + (last > first)):
            while behind < fix and time[behind + 1] <= time[fix] - lag // 2:
                behind += 1
            while ahead < last and time[ahead] < time[fix] + lag // 2:
                ahead += 1
            way = np.hypot(pieces.x[ahead] - pieces.x[behind], pieces.y[ahead] - pieces.y[behind])
            speed = (way - noise) * SECOND / (time[ahead] - time[behind])
            pace[fix] = min(1.0, max(0.0, (speed - _SHUFFLE) / (_STROLL - _SHUFFLE)))
    return pace


@kernel
def _compare(pieces: Pieces, pace: Floats, first: Ints, second: Ints, reach: float) -> Floats:
    """Seconds for each pair: walking side by side and in all, then standing likewise."""
    seconds = np.zeros((len(first), 4))
    for pair in range(len(first)):
        _add_seconds(pieces, pace, first[pair], second[pair], reach, seconds[pair])
        _add_seconds(pieces, pace, second[pair], first[pair], reach, seconds[pair])
    return seconds


@inner
def _add_seconds(
    pieces: Pieces, pace: Floats, track: int, other: int, reach: float, seconds: Floats
) -> None:
    """Each fix stands for half the traced time on both sides. Time both are here counts half."""
    piece, last = pieces.edges[other], pieces.edges[other + 1] - 1
    before = 0.0
    for fix in range(pieces.edges[track], pieces.edges[track + 1]):
        time, closeness = pieces.start[fix], 0.0
        after = (pieces.end[fix] - time) / SECOND
        length, before = (before + after) / 2, after
        while piece < last and pieces.start[piece + 1] <= time:
            piece += 1
        if pieces.start[piece] <= time <= pieces.start[last]:
            if time > pieces.end[piece]:
                continue  # the other is here, but unseen for now
            length /= 2
            if pieces.area[piece] == pieces.area[fix]:
                closeness = _closeness(pieces, fix, piece, reach)
        for column, share in ((0, pace[fix]), (2, 1 - pace[fix])):
            seconds[column] += length * share * closeness
            seconds[column + 1] += length * share


@inner
def _closeness(pieces: Pieces, fix: int, piece: int, reach: float) -> float:
    """From 1 down to 0, and a half at the reach."""
    x, y, z = point_at(pieces, piece, pieces.start[fix])
    squared = (x - pieces.x[fix]) ** 2 + (y - pieces.y[fix]) ** 2 + (z - pieces.z[fix]) ** 2
    if pieces.start[fix] > pieces.start[piece]:
        way = np.hypot(pieces.x[piece + 1] - pieces.x[piece], pieces.y[piece + 1] - pieces.y[piece])
        seconds = (pieces.end[piece] - pieces.start[piece]) / SECOND
        reach += _CORNER_SHARE * way * seconds / (seconds + 10)
    return float(1 / (1 + (squared / reach**2) ** 2))
