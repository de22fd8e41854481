"""Laying visitors' steps end to end on strips of one length, so that one compiled network serves.

Queries of one visitor share their steps, which makes training many times cheaper than giving each
its own. Short pasts share a strip, so that little of it is padding.
"""

from typing import NamedTuple

import numpy as np

from footfall.kernels import Bools, Ints, kernel

WINDOW = 96  # the latest steps that a query attends to


class Strips(NamedTuple):
    """By strip and position for the first three, and by strip and slot for the rest."""

    row: Ints  # of the steps; -1 is padding
    has_previous: Bools  # the row before is of the same past
    begins: Bools  # the network starts afresh here
    query: Ints  # -1 is padding
    low: Ints  # the query's window is from this position
    high: Ints  # up to this one


@kernel
def pack(first: Ints, stop: Ints, slots: int) -> Strips:
    """For queries in order of `stop`, or in any order with one slot a strip."""
    length, count = WINDOW + slots - 1, len(stop)
    strip, slot = np.empty(count, np.int64), np.empty(count, np.int64)
    high, joins = np.empty(count, np.int64), np.zeros(count, np.bool_)
    size = np.minimum(stop - first, WINDOW)
    for query in range(count):
        strip[query], slot[query], high[query] = 0, 0, size[query]
        if query:
            last = query - 1
            onward = stop[query] - stop[last]
            shares = first[query] == first[last] and size[last] > 0 and onward <= size[query]
            reach = high[last] + (onward if shares else size[query])
            fits = slot[last] + 1 < slots and reach <= length
            strip[query] = strip[last] + (not fits)
            if fits:
                slot[query], high[query], joins[query] = slot[last] + 1, reach, shares
    strips = strip[-1] + 1 if count else 0
    packed = Strips(
        np.full((strips, length), -1),
        np.zeros((strips, length), np.bool_),
        np.zeros((strips, length), np.bool_),
        np.full((strips, slots), -1),
        np.zeros((strips, slots), np.int64),
        np.zeros((strips, slots), np.int64),
    )
    for query in range(count):
        on, low = strip[query], high[query] - size[query]
        packed.query[on, slot[query]] = query
        packed.low[on, slot[query]], packed.high[on, slot[query]] = low, high[query]
        for position in range(low, high[query]):
            row = stop[query] - high[query] + position
            packed.row[on, position], packed.has_previous[on, position] = row, row > first[query]
        if size[query] and not joins[query]:
            packed.begins[on, low] = True
    return packed
