"""The exact pair miner: when two tracks are close, and when they are far."""

import math
from typing import NamedTuple

import numpy as np

from footfall.groups.candidates import CUBOID, PROBE, SPHERE, TooManyPairsError, near_pairs
from footfall.groups.pieces import Pieces, first_ending_after, point_at
from footfall.kernels import Floats, Ints, in_threads, inner, joined, kernel, ranges

# Rounding must not decide a distance, a duration or a weight that is exactly at its threshold.
_METRES_SLACK = 1e-9
TIME_SLACK = 0.01
WEIGHT_SLACK = 1e-12
_MOST_UNPRUNED = 20_000_000


class Limits(NamedTuple):
    """Metres and microseconds. A weight is close time over `span`, or over close plus far if 0."""

    max_distance: float
    min_duration: float
    min_weight: float
    span: float = 0.0


class Intervals(NamedTuple):
    """Owner k has rows edges[k] to edges[k + 1] of `bounds`: a start and an end, in order."""

    edges: Ints
    bounds: Floats


class Pairs(NamedTuple):
    """Valid pairs in order of their tracks. Times count from `origin`, to keep floats exact."""

    first: Ints
    second: Ints
    weight: Floats
    close_time: Floats
    close: Intervals
    far: Intervals
    origin: int


@inner
def weight_of(close_time: float, far_time: float, span: float) -> float:
    return close_time / (span or close_time + far_time) if close_time > 0 else 0.0


def mine_pairs(pieces: Pieces, limits: Limits, pruning: str, tick: int = 0) -> Pairs:
    """Every pair of tracks whose weight is at least the limit. Pruning never changes which."""
    if pruning == "none":
        first, second = _at_the_same_time(pieces)
        return _measured(pieces, first, second, limits, np.full(len(first), 1e18))
    # Windows are long enough that there are no more than about two entries a piece.
    window = max(1, int(limits.min_duration), math.ceil(_mean_length(pieces) / 2))
    summary = SPHERE if pruning == "sphere" else CUBOID
    if pruning == "probe" and window <= limits.min_duration:
        summary = PROBE
    # An interval that holds h probes is shorter than h + 1 windows, by a tick if it has ticks.
    time_a_hit = 2 * window - tick if summary == PROBE else window
    needed = max(limits.min_duration, limits.min_weight * limits.span)
    fewest = max(1, math.ceil(needed / time_a_hit - 1e-9))
    first, second, hits = near_pairs(pieces, limits.max_distance, window, summary, fewest)
    return _measured(pieces, first, second, limits, hits * float(time_a_hit))


def _mean_length(pieces: Pieces) -> float:
    """A bridged gap may last for years, so those are all counted. A sample does for the rest."""
    every = 1 if pieces.moving else 1 + len(pieces.start) // 100_000
    starts, ends = pieces.start[::every], pieces.end[::every]
    # The sums wrap round alike, so their difference is right.
    return (int(ends.sum()) - int(starts.sum())) % 2**64 / max(1, len(starts))


def _at_the_same_time(pieces: Pieces) -> tuple[Ints, Ints]:
    start, end = pieces.start[pieces.edges[:-1]], pieces.end[pieces.edges[1:] - 1]
    order = np.argsort(start)
    after = np.arange(1, len(order) + 1)
    stop = np.maximum(after, np.searchsorted(start[order], end[order]))
    if (stop - after).sum() > _MOST_UNPRUNED:
        raise TooManyPairsError(
            "There are too many pairs to try them all. Leave out --pruning none."
        )
    a, b = (order[side] for side in ranges(after, stop))
    keys = np.sort(np.minimum(a, b) << 32 | np.maximum(a, b))
    return keys >> 32, keys & 0xFFFFFFFF


def _measured(
    pieces: Pieces, first: Ints, second: Ints, limits: Limits, most_close: Floats
) -> Pairs:
    """The valid ones of some pairs. `most_close` bounds each one's close time, to stop early."""
    origin = int(pieces.start[pieces.edges[:-1]].min()) if len(pieces.start) else 0
    limits = Limits(*map(float, limits))
    parts = in_threads(
        lambda low, high: _valid(
            pieces, first[low:high], second[low:high], most_close[low:high], limits, origin
        ),
        len(first),
    )
    is_valid, weight, close_time, close_count, close, far_count, far = joined(parts)
    return Pairs(
        first[is_valid],
        second[is_valid],
        weight[is_valid],
        close_time[is_valid],
        Intervals(np.append(0, close_count[is_valid].cumsum()), close),
        Intervals(np.append(0, far_count[is_valid].cumsum()), far),
        origin,
    )


@kernel
def _valid(
    pieces: Pieces, first: Ints, second: Ints, most_close: Floats, limits: Limits, origin: int
) -> tuple[np.ndarray, Floats, Floats, Ints, Floats, Ints, Floats]:
    weight, close_time = np.zeros(len(first)), np.zeros(len(first))
    is_valid = np.zeros(len(first), np.bool_)
    close_count, far_count = np.zeros(len(first), np.int64), np.zeros(len(first), np.int64)
    close: Floats = np.empty((64, 2))
    far: Floats = np.empty((64, 2))
    closes, fars = 0, 0
    for pair in range(len(first)):
        a, b, edges = first[pair], second[pair], pieces.edges
        room = 2 * (edges[a + 1] - edges[a] + edges[b + 1] - edges[b])
        close, far = with_room(close, closes + room), with_room(far, fars + room)
        # Past this much far time, no close time within the bound can reach the weight.
        most_far = np.inf if limits.span else most_close[pair] * (1 / limits.min_weight - 1) + 1
        found, far_found, far_time = _compare(
            pieces, a, b, limits.max_distance, most_far, origin, close[closes:], far[fars:]
        )
        found, close_time[pair] = keep_long(close[closes:], found, limits.min_duration)
        weight[pair] = weight_of(close_time[pair], far_time, limits.span)
        if weight[pair] > 0 and weight[pair] >= limits.min_weight - WEIGHT_SLACK:
            is_valid[pair], close_count[pair] = True, found
            far_count[pair] = 0 if limits.span else far_found
            closes, fars = closes + found, fars + far_count[pair]
    return is_valid, weight, close_time, close_count, close[:closes], far_count, far[:fars]


@kernel
def with_room(bounds: Floats, rows: int) -> Floats:
    if rows <= len(bounds):
        return bounds
    return np.concatenate((bounds, np.empty((rows, 2))))


@inner
def append_interval(bounds: Floats, count: int, start: float, end: float) -> int:
    """Add an interval that starts no earlier than the last, joining the two if they touch."""
    if count and start <= bounds[count - 1, 1] + TIME_SLACK:
        bounds[count - 1, 1] = max(end, bounds[count - 1, 1])
    elif end > start:
        bounds[count, 0], bounds[count, 1] = start, end
        count += 1
    return count


@inner
def keep_long(bounds: Floats, count: int, min_duration: float) -> tuple[int, float]:
    """Drop short intervals in place. Returns how many are left, and their total length."""
    kept, total = 0, 0.0
    for row in range(count):
        start, end = bounds[row, 0], bounds[row, 1]
        if end - start >= min_duration - TIME_SLACK:
            bounds[kept, 0], bounds[kept, 1] = start, end
            kept, total = kept + 1, total + end - start
    return kept, total


@inner
def _compare(
    pieces: Pieces,
    a: int,
    b: int,
    distance: float,
    most_far: float,
    origin: int,
    close: Floats,
    far: Floats,
) -> tuple[int, int, float]:
    """Walk two tracks together, and write their close and their far intervals."""
    i, i_stop, j, j_stop = (
        pieces.edges[a],
        pieces.edges[a + 1],
        pieces.edges[b],
        pieces.edges[b + 1],
    )
    closes, fars, far_time = 0, 0, 0.0
    while i < i_stop and j < j_stop:
        begins, ends = max(pieces.start[i], pieces.start[j]), min(pieces.end[i], pieces.end[j])
        if ends > begins:
            start, length = float(begins - origin), float(ends - begins)
            enters, leaves = 1.0, 1.0
            area_i, area_j = pieces.area[i], pieces.area[j]
            if area_i == area_j:
                enters, leaves = _within(pieces, i, j, begins, ends, distance)
            if area_i == area_j or area_i > pieces.area_end[j] or area_j > pieces.area_end[i]:
                if enters > 0:
                    fars = append_interval(far, fars, start, start + enters * length)
                if leaves > enters:
                    closes = append_interval(
                        close, closes, start + enters * length, start + leaves * length
                    )
                if leaves < 1:
                    fars = append_interval(far, fars, start + leaves * length, start + length)
                far_time += (1 - leaves + enters) * length
                if far_time > most_far:
                    return 0, 0, far_time
        if pieces.end[i] == pieces.end[j]:
            i, j = i + 1, j + 1
        elif pieces.end[i] < pieces.end[j]:
            i = first_ending_after(pieces, i, i_stop, pieces.start[j])
        else:
            j = first_ending_after(pieces, j, j_stop, pieces.start[i])
    return closes, fars, far_time


@inner
def _within(
    pieces: Pieces, i: int, j: int, begins: int, ends: int, distance: float
) -> tuple[float, float]:
    """Between which shares of a stretch two pieces are within the distance; (1, 1) if never."""
    (ax, ay, az), (bx, by, bz) = point_at(pieces, i, begins), point_at(pieces, j, begins)
    x, y, z = ax - bx, ay - by, az - bz
    reach, squared = (distance + _METRES_SLACK) ** 2, x * x + y * y + z * z
    if not pieces.moving:
        return 0.0 if squared <= reach else 1.0, 1.0
    (ax, ay, az), (bx, by, bz) = point_at(pieces, i, ends), point_at(pieces, j, ends)
    last_x, last_y, last_z = ax - bx, ay - by, az - bz
    starts_within, ends_within = squared <= reach, last_x**2 + last_y**2 + last_z**2 <= reach
    if starts_within and ends_within:
        return 0.0, 1.0
    dx, dy, dz = last_x - x, last_y - y, last_z - z
    speed, approach = dx * dx + dy * dy + dz * dz, x * dx + y * dy + z * dz
    discriminant = approach * approach - speed * (squared - distance * distance)
    if speed == 0 or discriminant <= 0:
        return 1.0, 1.0
    root = np.sqrt(discriminant)
    enters = 0.0 if starts_within else max(0.0, (-approach - root) / speed)
    leaves = 1.0 if ends_within else min(1.0, (root - approach) / speed)
    return (enters, leaves) if leaves > enters else (1.0, 1.0)
