"""Counting rows, visits and distinct visitors by a key, in one pass."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from footfall.kernels import Floats, Ints, ints, kernel

_DENSE_KEYS = 1 << 22
_SUMS = ("rows", "visits", "visitors", "total")


def tally(rows: pl.DataFrame, *by: str, total: str | None = None) -> pl.DataFrame:
    """rows, visits and visitors for each combination of some integer or date columns.

    The rows must be in order of visitor and visit, which is what makes distinct counts cheap.
    `total` names a column of whole numbers to sum. Rows with a null key are passed over.
    """
    if any(rows[name].has_nulls() for name in by):
        rows = rows.drop_nulls(by)
    key, size = np.zeros(rows.height, np.int64), 1
    for name in by:
        values = ints(rows[name])
        low, high = (int(values.min()), int(values.max())) if len(values) else (0, 0)
        key, size = key * (high - low + 1) + (values - low), size * (high - low + 1)
        if size > max(_DENSE_KEYS, rows.height):
            key = ints(pl.Series(key).rank("dense"))
            size = int(key.max(initial=0)) + 1
    amounts = (
        rows[total].fill_null(0).cast(pl.Float64).to_numpy(writable=True) if total else np.zeros(0)
    )
    counts, sums = _tally(key, size, ints(rows["visitor"]), ints(rows["visit"]), amounts)
    seen = np.flatnonzero(counts[:, 0])
    found = {name: counts[seen, n] for n, name in enumerate(("rows", "visits", "visitors"))}
    table = pl.DataFrame(found | ({"total": sums[seen].astype(np.int64)} if total else {}))
    return rows[counts[seen, 3], list(by)].hstack(table) if by else table


def added(measures: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """One measure from those of different visitors, in order of its keys.

    The columns that `tally` makes add up, and the others are keys. Sums must be of whole numbers,
    or they would depend on how the visitors were divided. With nothing to add, rows are stacked.
    """
    stacked = pl.concat(measures)
    keys = [name for name in stacked.columns if name not in _SUMS]
    if len(measures) == 1 or len(keys) == stacked.width:
        return stacked
    return stacked.group_by(keys).sum().sort(keys).select(stacked.columns)


@kernel
def _tally(
    key: Ints, size: int, visitor: Ints, visit: Ints, amounts: Floats
) -> tuple[Ints, Floats]:
    counts = np.zeros((size, 4), np.int64)  # rows, visits, visitors, latest row
    sums = np.zeros(size if len(amounts) else 0)
    visit_began, visitor_began = 0, 0
    for row in range(len(key)):
        if visitor[row] != visitor[visitor_began]:
            visitor_began = visit_began = row
        elif visit[row] != visit[visit_began]:
            visit_began = row
        at = key[row]
        is_new = counts[at, 0] == 0
        counts[at, 0] += 1
        counts[at, 1] += is_new or counts[at, 3] < visit_began
        counts[at, 2] += is_new or counts[at, 3] < visitor_began
        counts[at, 3] = row
        if len(amounts):
            sums[at] += amounts[row]
    return counts, sums
