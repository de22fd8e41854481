"""Visits and passes: runs of a visitor's sightings with no long silence."""

import numpy as np
import polars as pl

from footfall.kernels import Bools, Ints, ints, kernel
from footfall.tables import SECOND


def find_runs(sightings: pl.DataFrame, visit_gap: float) -> pl.DataFrame:
    """One row a visit or pass, which holds the sightings from `first` up to `stop`.

    Outside sightings next to a visit go with it, but change neither its start nor its end.
    """
    visitor = sightings["visitor"].to_physical()
    start, end = ints(sightings["start"]), ints(sightings["end"])
    outside = sightings["outside"].to_numpy(writable=True)
    columns = _runs(ints(visitor), start, end, outside, round(visit_gap * SECOND))
    runs = pl.DataFrame(list(columns), ["first", "start", "end", "inside"], orient="col")
    return runs.with_columns(
        visitor=visitor.gather(runs["first"]).cast(pl.Int64),
        visit=pl.int_range(pl.len()),
        stop=pl.col("first").shift(-1, fill_value=sightings.height),
    )


def visit_of_rows(runs: pl.DataFrame) -> Ints:
    """The run that each sighting belongs to."""
    return np.repeat(runs["visit"].to_numpy(), (runs["stop"] - runs["first"]).to_numpy())


@kernel
def _runs(
    visitor: Ints, start: Ints, end: Ints, outside: Bools, gap: int
) -> tuple[Ints, Ints, Ints, Bools]:
    firsts, starts, ends = np.empty_like(start), np.empty_like(start), np.empty_like(start)
    inside = np.empty(len(start), np.bool_)
    run, last_seen = -1, 0
    for row in range(len(start)):
        absent = row == 0 or visitor[row] != visitor[row - 1] or start[row] - last_seen > gap
        last_seen = end[row] if absent else max(last_seen, end[row])
        if absent or (inside[run] and not outside[row] and start[row] - ends[run] > gap):
            run += 1
            firsts[run], starts[run], ends[run] = row, start[row], end[row]
            inside[run] = not outside[row]
        elif not inside[run] and not outside[row]:
            starts[run], ends[run], inside[run] = start[row], end[row], True
        elif inside[run] != outside[row]:
            ends[run] = max(ends[run], end[row])
    count = run + 1
    return firsts[:count].copy(), starts[:count].copy(), ends[:count].copy(), inside[:count].copy()
