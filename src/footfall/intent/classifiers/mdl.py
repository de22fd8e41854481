"""Where to cut a numeric feature: the minimum description length rule of Fayyad and Irani."""

import functools
import math

import numpy as np

from footfall.kernels import Floats, Ints, inner, kernel

_ROUNDING = 1e-12


def mdl_cuts(values: Floats, labels: Ints, classes: int) -> Floats:
    """Rising cut points, halfway between values. NaN is left out.

    >>> mdl_cuts(np.arange(8.0), np.repeat([0, 1], 4), 2).tolist()
    [3.5]
    """
    known = ~np.isnan(values)
    if not known.all():
        values, labels = values[known], labels[known]
    order = np.argsort(values)
    values, labels = values[order], labels[order]
    left, right = np.empty((2, classes), np.int64)
    weighted_logs = _weighted_logs(len(values).bit_length())
    splits, pending = [], [(0, len(values))]
    while pending:
        low, high = pending.pop()
        if size := _split(values[low:high], labels[low:high], weighted_logs, left, right):
            splits.append(low + size)
            pending += [(low, low + size), (low + size, high)]
    after = np.array(sorted(splits), np.int64)
    below, above = values[after - 1], values[after]
    halfway = below / 2 + above / 2
    # Between neighbouring floats there is no halfway, and a cut belongs to the bin below it.
    return np.where(halfway < above, halfway, below)


@functools.lru_cache(maxsize=2)
def _weighted_logs(digits: int) -> Floats:
    """n log2 n for each count of so many binary digits."""
    counts = np.arange(1 << digits)
    return np.asarray(counts * np.log2(np.maximum(counts, 1)))


@kernel
def _split(values: Floats, labels: Ints, weighted_logs: Floats, left: Ints, right: Ints) -> int:
    """How many of the sorted rows lie below the best cut, or 0 if it does not pay for itself."""
    rows = len(values)
    _tally(labels, 0, left, right)
    whole, kinds = _bits(right, rows, weighted_logs), _kinds(right)
    if kinds < 2:
        return 0
    best, least = 0, np.inf
    for size in range(1, rows):
        left[labels[size - 1]] += 1
        right[labels[size - 1]] -= 1
        if values[size - 1] < values[size]:
            bits = _bits(left, size, weighted_logs) + _bits(right, rows - size, weighted_logs)
            if bits < least - _ROUNDING * weighted_logs[rows]:
                best, least = size, bits
    if best == 0:
        return 0
    _tally(labels, best, left, right)
    # log2(3^k − 2), in a form that does not overflow with hundreds of classes.
    price = math.log2(rows - 1) + kinds * math.log2(3) + math.log2(1 - 2 * 3.0**-kinds)
    price -= kinds * whole / rows
    price += _kinds(left) * _bits(left, best, weighted_logs) / best
    price += _kinds(right) * _bits(right, rows - best, weighted_logs) / (rows - best)
    return best if whole - least > price else 0


@inner
def _tally(labels: Ints, size: int, left: Ints, right: Ints) -> None:
    for label in range(len(left)):
        left[label] = right[label] = 0
    for row in range(size):
        left[labels[row]] += 1
    for row in range(size, len(labels)):
        right[labels[row]] += 1


@inner
def _bits(counts: Ints, rows: int, weighted_logs: Floats) -> float:
    """The entropy of the class counts, times their total."""
    bits: float = weighted_logs[rows]
    for label in range(len(counts)):
        bits -= weighted_logs[counts[label]]
    return bits


@inner
def _kinds(counts: Ints) -> int:
    kinds = 0
    for label in range(len(counts)):
        kinds += counts[label] > 0
    return kinds
