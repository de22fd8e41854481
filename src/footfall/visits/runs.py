"""Visits and passes: runs of a visitor's sightings with no long silence."""

from typing import NamedTuple

import numpy as np
import polars as pl

from footfall.kernels import Bools, Ints, frozen, ints, kernel
from footfall.tables import SECOND


class Runs(NamedTuple):
    first: Ints
    stop: Ints
    start: Ints
    end: Ints
    inside: Bools


def runs_of(visitor: Ints, start: Ints, end: Ints, outside: Bools, visit_gap: float) -> Runs:
    """Each visit or pass, which holds the sightings from `first` up to `stop`.

    Outside sightings next to a visit go with it, but change neither its start nor its end.
    """
    visitor, start, end, outside = map(frozen, (visitor, start, end, outside))
    first, starts, ends, inside = _runs(visitor, start, end, outside, round(visit_gap * SECOND))
    return Runs(first, np.append(first, len(start))[1:], starts, ends, inside)


def find_runs(sightings: pl.DataFrame, visit_gap: float) -> pl.DataFrame:
    """As `runs_of`, with each run's `visitor` and its number, `visit`."""
    visitor, start, end = (ints(sightings[name]) for name in ("visitor", "start", "end"))
    runs = runs_of(visitor, start, end, sightings["outside"].to_numpy(), visit_gap)
    numbers = {"visitor": visitor[runs.first], "visit": np.arange(len(runs.first))}
    return pl.DataFrame(runs._asdict() | numbers)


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
