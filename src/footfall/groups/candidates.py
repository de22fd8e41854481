"""Pairs that may be close for long enough, found without looking at the others.

Time is cut into windows, each track is summarised in each, and near summaries meet in a grid.
A probe is the position at a window's start. It is enough when windows are no longer than the
shortest interval that counts, since every such interval then holds a probe. A cuboid or a sphere
bounds all of a track's positions in the window.
"""

import numpy as np

from footfall.errors import InputError
from footfall.groups.pieces import Pieces, point_at
from footfall.kernels import Floats, Ints, in_threads, inner, joined, kernel, run_edges

PROBE, CUBOID, SPHERE = 0, 1, 2
_SLACK = 1e-6  # metres, so that rounding never loses a pair
_MOST_MEETINGS = 100_000_000


class TooManyPairsError(InputError):
    """The close pairs alone would not fit in memory."""


def near_pairs(
    pieces: Pieces,
    distance: float,
    window: int,
    summary: int,
    fewest_hits: int,
) -> tuple[Ints, Ints, Ints]:
    """Each pair of tracks that is near in at least `fewest_hits` windows, and in how many."""
    tracks = len(pieces.edges) - 1
    probing = summary == PROBE
    entries = in_threads(lambda low, high: _entries(pieces, low, high, window, probing), tracks)
    slot, track, piece = joined(entries)
    slot, track, piece = _by_slot(slot, track, piece)
    edges = run_edges(slot)

    most = max(_MOST_MEETINGS, 20 * len(slot))

    def meet(low: int, high: int) -> Ints:
        first, stop = np.searchsorted(edges, [low, high])
        own = edges[first : stop + 1]
        # A slice may hold twice its share, so that a refusal comes long before memory runs out.
        allowed = most * min(1.0, 2 * (edges[stop] - edges[first] + 1) / max(1, len(slot)))
        keys = _meetings(
            pieces, own, slot, track, piece, window, summary, distance + _SLACK, allowed
        )
        if len(keys) > allowed:
            raise TooManyPairsError(
                "Nearly everyone is close to everyone, which gives too many pairs to list. "
                "Lower --max-distance, raise --min-duration, or mine a shorter log."
            )
        return keys

    meetings = np.concatenate(in_threads(meet, len(slot)))
    meetings.sort()
    return _counted(meetings, fewest_hits)


def _by_slot(slot: Ints, track: Ints, piece: Ints) -> tuple[Ints, Ints, Ints]:
    """NumPy sorts 16-bit keys by counting, which also keeps each window's tracks in order."""
    keys = slot - slot.min(initial=1 << 62)
    few = keys.max(initial=0) < 1 << 16
    order = np.argsort(keys.astype(np.uint16), kind="stable") if few else np.argsort(keys)
    return slot[order], track[order], piece[order]


@kernel
def _entries(
    pieces: Pieces, low: int, high: int, window: int, probing: bool
) -> tuple[Ints, Ints, Ints]:
    """For each track and window, the first piece of each unbroken stretch in one area."""
    slots, tracks, firsts = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.int64)
    for writing in (False, True):
        count = 0
        for track in range(low, high):
            slot, area = -(1 << 62) // window, -2  # the first slot not yet entered
            for piece in range(pieces.edges[track], pieces.edges[track + 1]):
                start, end = pieces.start[piece], pieces.end[piece]
                if end == start or (probing and end <= slot * window):
                    continue
                if probing and slot * window < start:
                    slot = -(-start // window)
                elif not probing and (area != pieces.area[piece] or slot * window < start):
                    slot, area = start // window, pieces.area[piece]
                while slot * window < end:
                    if writing:
                        slots[count], tracks[count], firsts[count] = slot, track, piece
                    count, slot = count + 1, slot + 1
        if not writing:
            slots = np.empty(count, np.int64)
            tracks, firsts = np.empty_like(slots), np.empty_like(slots)
    return slots, tracks, firsts


@inner
def _summarise(
    pieces: Pieces, first: int, stop: int, begins: int, ends: int, sphere: bool, shape: Floats
) -> None:
    """Fill `shape` with a centre, half the box's sides, and a radius round that box."""
    for axis in range(3):
        shape[axis], shape[3 + axis], shape[6] = np.inf, -np.inf, 0.0
    for measuring_radius in range(2 if sphere else 1):
        for piece in range(first, stop):
            start, end = pieces.start[piece], pieces.end[piece]
            if start >= ends or (end > start and pieces.area[piece] != pieces.area[first]):
                break
            if end == start:
                continue
            for time in (max(start, begins), min(end, ends)):
                point, squared = point_at(pieces, piece, time), 0.0
                for axis in range(3):
                    if measuring_radius:
                        squared += (point[axis] - shape[axis]) ** 2
                    else:
                        shape[axis] = min(shape[axis], point[axis])
                        shape[3 + axis] = max(shape[3 + axis], point[axis])
                shape[6] = max(shape[6], np.sqrt(squared))
        for axis in range(3):
            half = 0.0 if measuring_radius else (shape[3 + axis] - shape[axis]) / 2
            shape[axis], shape[3 + axis] = shape[axis] + half, 0.0 if sphere else half


@inner
def _are_near(shapes: Floats, one: int, other: int, distance: float) -> bool:
    squared = 0.0
    for axis in range(3):
        apart = abs(shapes[one, axis] - shapes[other, axis])
        squared += max(0.0, apart - shapes[one, 3 + axis] - shapes[other, 3 + axis]) ** 2
    return bool(squared <= (distance + shapes[one, 6] + shapes[other, 6]) ** 2)


@kernel
def _meetings(
    pieces: Pieces,
    edges: Ints,
    slot: Ints,
    track: Ints,
    piece: Ints,
    window: int,
    summary: int,
    distance: float,
    most: float,
) -> Ints:
    """A key for each pair of near summaries in some windows."""
    widest = 1
    for at in range(len(edges) - 1):
        widest = max(widest, edges[at + 1] - edges[at])
    shapes, areas = np.zeros((widest, 7)), np.empty(widest, np.int64)
    reach, grid = np.zeros(widest), np.empty((2, 8 * widest), np.int32)
    near = np.empty(widest, np.int64)
    keys, count = np.empty(1024, np.int64), 0
    for at in range(len(edges) - 1):
        rows, begins = slice(edges[at], edges[at + 1]), slot[edges[at]] * window
        tracks = track[rows]
        _summarise_all(pieces, tracks, piece[rows], begins, window, summary, shapes, areas, reach)
        usual = 0.0 if summary == PROBE else _usual_reach(shapes, reach[: len(tracks)], distance)
        mask = 3
        while mask < 4 * len(tracks) - 1:
            mask = 2 * mask + 1
        grid[0, : mask + 1] = -1
        oversized = 0  # they stay listed at the start of `near`
        for one in range(len(tracks)):
            if count > most:
                return keys[:count]
            if count + one > len(keys):
                keys = np.concatenate((keys, np.empty(len(keys) + one, np.int64)))
            is_oversized = reach[one] > usual
            found = (
                one
                if is_oversized
                else _in_grid(shapes, areas, one, distance + 2 * usual, grid, mask, near, oversized)
            )
            for listed in range(found):
                other = listed if is_oversized else near[listed]
                a, b = tracks[one], tracks[other]
                if (
                    _are_near(shapes, one, other, distance)
                    and areas[one] == areas[other]
                    and a != b
                ):
                    keys[count], count = min(a, b) << 32 | max(a, b), count + 1
            if is_oversized:
                near[oversized], oversized = one, oversized + 1
    return keys[:count]


@inner
def _summarise_all(
    pieces: Pieces,
    tracks: Ints,
    firsts: Ints,
    begins: int,
    window: int,
    summary: int,
    shapes: Floats,
    areas: Ints,
    reach: Floats,
) -> None:
    for one, first in enumerate(firsts):
        areas[one] = pieces.area[first]
        if summary == PROBE:
            shapes[one, 0], shapes[one, 1], shapes[one, 2] = point_at(pieces, first, begins)
            continue
        stop = pieces.edges[tracks[one] + 1]
        _summarise(pieces, first, stop, begins, begins + window, summary == SPHERE, shapes[one])
        reach[one] = max(shapes[one, 3], shapes[one, 4]) + shapes[one, 6]


@kernel
def _usual_reach(shapes: Floats, reach: Floats, distance: float) -> float:
    """The reach to size the grid for. Larger summaries, from wild fixes, are compared with all."""
    count, area = len(reach), 1.0
    for axis in range(2):
        middle, spread = shapes[:count, axis].sum() / count, 0.0
        for centre in shapes[:count, axis]:
            spread += abs(centre - middle) / count
        area *= 4 * spread + distance
    usual = best = float(reach.max())
    oversized, least_work = 0, np.inf
    while usual > distance / 8 and oversized < least_work:
        oversized = 0
        for each in reach:
            oversized += each > usual
        work = oversized + count * min(1.0, 8 * (distance + 2 * usual) ** 2 / area)
        if work < least_work:
            best, least_work = usual, work
        usual /= 1.5
    return best


@inner
def _in_grid(
    shapes: Floats,
    areas: Ints,
    one: int,
    reach: float,
    grid: np.ndarray,
    mask: int,
    near: Ints,
    found: int,
) -> int:
    """Append to `near` the entries in the four cells round this one, then enter it in its own.

    Cells are twice the reach wide. The four have distinct buckets, so no entry comes twice.
    """
    heads, chain = grid[0], grid[1]
    x, y = shapes[one, 0] / (2 * reach), shapes[one, 1] / (2 * reach)
    west, south = int(np.floor(x - 0.5)), int(np.floor(y - 0.5))
    for column in (west, west + 1):
        for row in (south, south + 1):
            other = heads[_bucket(column, row, areas[one], mask)]
            while other >= 0:
                near[found], found, other = other, found + 1, chain[other]
    own = _bucket(int(np.floor(x)), int(np.floor(y)), areas[one], mask)
    chain[one], heads[own] = heads[own], one
    return found


@inner
def _bucket(column: int, row: int, area: int, mask: int) -> int:
    mixed = (column >> 1) * 73856093 + (row >> 1) * 19349663 + area * 83492791
    return (mixed << 2 | (column & 1) << 1 | row & 1) & mask


@kernel
def _counted(keys: Ints, fewest: int) -> tuple[Ints, Ints, Ints]:
    kept, hits, count, began = np.empty_like(keys), np.empty_like(keys), 0, 0
    for at in range(1, len(keys) + 1):
        if at == len(keys) or keys[at] != keys[began]:
            if at - began >= fewest:
                kept[count], hits[count] = keys[began], at - began
                count += 1
            began = at
    return kept[:count] >> 32, kept[:count] & 0xFFFFFFFF, hits[:count].copy()
