"""Grouping rows into the cells of a table, in space that follows the rows and not the tuples."""

import numpy as np

from footfall.kernels import Ints, kernel

_SCATTER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio


def numbered(keys: Ints) -> tuple[Ints, int]:
    """A number for each distinct key in order of first appearance, and how many there are.

    >>> numbered(np.array([70, -3, 70]))
    (array([0, 1, 0]), 2)
    """
    digits = len(keys).bit_length() + 2
    cells = np.empty(len(keys), np.int64)
    return cells, _number(keys, np.full(1 << digits, -1, np.int32), 64 - digits, cells)


@kernel
def _number(keys: Ints, first_rows: Ints, shift: int, cells: Ints) -> int:
    count = 0
    for row in range(len(keys)):
        slot = np.int64((np.uint64(keys[row]) * _SCATTER) >> np.uint64(shift))
        while first_rows[slot] >= 0 and keys[first_rows[slot]] != keys[row]:
            slot = (slot + 1) & (len(first_rows) - 1)
        if first_rows[slot] < 0:
            first_rows[slot] = row
            cells[row] = count
            count += 1
        else:
            cells[row] = cells[first_rows[slot]]
    return count
