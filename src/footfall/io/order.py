"""A log in order of visitor and time, with no row twice."""

import numpy as np
import polars as pl

from footfall.kernels import Bools, Ints, frozen, ints, kernel


def sorted_distinct(rows: pl.DataFrame) -> pl.DataFrame:
    """Ties go to the longer row and then by the other columns, so the file's order never shows.

    Logs mostly come by time or by visitor already, and a counting sort makes use of either.
    """
    visitor, time = frozen(rows["visitor"].to_physical().cast(pl.UInt32)), ints(rows["time"])
    if _is_in_order(visitor, time):
        return rows
    order, is_tied, in_time = _by_visitor(visitor, time, np.arange(len(time)))
    if not in_time:
        order, is_tied, _ = _by_visitor(visitor, time, np.argsort(time))
    if is_tied.any():
        slots = np.flatnonzero(is_tied)
        keys = sorted(
            rows.columns, key=lambda name: (name != "visitor", name != "time", name != "end")
        )
        tied = rows[order[slots]].select(pl.col(keys).to_physical(), _row=order[slots])
        tied = tied.sort(keys, descending=[key == "end" for key in keys])
        is_new = pl.any_horizontal(pl.col(keys).ne_missing(pl.col(keys).shift()))
        order[slots] = ints(tied.select(pl.when(is_new).then("_row"))["_row"])
        order = order[order >= 0]
    return rows[pl.Series(order, dtype=pl.get_index_type())]


@kernel
def _is_in_order(visitor: Ints, time: Ints) -> bool:
    for row in range(1, len(time)):
        if (visitor[row], time[row]) <= (visitor[row - 1], time[row - 1]):
            return False
    return True


@kernel
def _by_visitor(visitor: Ints, time: Ints, rows: Ints) -> tuple[Ints, Bools, bool]:
    """The rows grouped by visitor; which share their time with a neighbour; whether times rise."""
    slot = np.zeros(visitor.max() + 2, np.int64)
    for row in range(len(rows)):
        slot[visitor[row] + 1] += 1
    slot, latest = slot.cumsum(), np.full(len(slot), -(1 << 63))
    order, is_tied = np.empty_like(rows), np.zeros(len(rows), np.bool_)
    for row in rows:
        who = visitor[row]
        if time[row] < latest[who]:
            return order, is_tied, False
        if time[row] == latest[who]:
            is_tied[slot[who]] = is_tied[slot[who] - 1] = True
        order[slot[who]], latest[who] = row, time[row]
        slot[who] += 1
    return order, is_tied, True
