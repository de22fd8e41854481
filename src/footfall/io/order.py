"""A log in order of visitor and time, with no row twice."""

import numpy as np
import polars as pl

from footfall.io.ids import categories
from footfall.kernels import Bools, Ints, frozen, ints, kernel


def sorted_distinct(rows: pl.DataFrame) -> tuple[pl.DataFrame, bool]:
    """The rows, and whether any two share a visitor and a time.

    Ties go to the longer row and then by the other columns, so the file's order never shows.

    Logs mostly come by time or by visitor already, and a counting sort makes use of either.
    """
    visitor, time = frozen(rows["visitor"].to_physical().cast(pl.UInt32)), ints(rows["time"])
    if _is_in_order(visitor, time):
        return rows, False
    visitors = len(categories(rows["visitor"]))
    # NumPy's large arrays are mapped in far fewer steps than those made inside a kernel.
    order, is_tied = np.empty(len(time), np.uint32), np.zeros(len(time), bool)
    if not _by_visitor(visitor, visitors, time, np.empty(0, np.int64), order, is_tied):
        is_tied[:] = False
        _by_visitor(visitor, visitors, time, np.argsort(time), order, is_tied)
    if has_ties := bool(is_tied.any()):
        slots = np.flatnonzero(is_tied)
        keys = sorted(
            rows.columns, key=lambda name: (name != "visitor", name != "time", name != "end")
        )
        tied = rows[order[slots]].select(pl.col(keys).to_physical(), _row=order[slots])
        tied = tied.sort(keys, descending=[key == "end" for key in keys])
        is_new = pl.any_horizontal(pl.col(keys).ne_missing(pl.col(keys).shift()))
        order[slots] = tied["_row"].to_numpy()
        order = np.delete(order, slots[~tied.select(is_new).to_series().to_numpy()])
    return rows[pl.Series(order)], has_ties


@kernel
def _is_in_order(visitor: Ints, time: Ints) -> bool:
    for row in range(1, len(time)):
        if (visitor[row], time[row]) <= (visitor[row - 1], time[row - 1]):
            return False
    return True


@kernel
def _by_visitor(
    visitor: Ints, visitors: int, time: Ints, rows: Ints, order: np.ndarray, is_tied: Bools
) -> bool:
    """Group the rows by visitor, and mark those that share their time with a neighbour.

    They are taken in the order of `rows`, or as they are if that is empty. Gives up, with False,
    if a visitor's times do not rise.
    """
    slot = np.zeros(visitors + 1, np.int64)
    for who in visitor:
        slot[np.int64(who) + 1] += 1
    slot, latest = slot.cumsum(), np.full(len(slot), -(1 << 63))
    for at in range(len(time)):
        row = rows[at] if len(rows) else at
        who = visitor[row]
        if time[row] <= latest[who]:
            if time[row] < latest[who]:
                return False
            is_tied[slot[who]] = is_tied[slot[who] - 1] = True
        order[slot[who]], latest[who] = row, time[row]
        slot[who] += 1
    return True
