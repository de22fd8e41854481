"""Cutting visits to --from, --to and the opening hours."""

import numpy as np
import polars as pl

from footfall.errors import InputError
from footfall.kernels import Bools, ints
from footfall.visits.calendar import Calendar
from footfall.visits.inputs import Inputs


def counted_span(sightings: pl.DataFrame, calendar: Calendar) -> tuple[int, int]:
    first, last = sightings.select(pl.col("start").min(), pl.col("end").max()).row(0)
    since = first if calendar.since is None else calendar.since
    until = last if calendar.until is None else calendar.until - 1
    return max(first, since), min(last, until)


def in_period(
    runs: pl.DataFrame, inputs: Inputs, sightings: pl.DataFrame, calendar: Calendar
) -> Bools:
    """Which runs count. The rows of the others are entered in their log's account."""
    start, end = ints(runs["start"]), ints(runs["end"])
    reasons = {}
    if calendar.since is not None:
        reasons["before --from"] = start < calendar.since
    if calendar.until is not None:
        reasons["after --to"] = start >= calendar.until
    if calendar.opening is not None:
        reasons["outside opening hours"] = ~calendar.is_open(ints(runs["wall"]), end - start)
    is_counted = np.ones(runs.height, bool)
    for reason, left_out in reasons.items():
        fixes = np.add.reduceat(sightings["is_fix"].to_numpy(), ints(runs["first"]), dtype=int)
        rows = {"positions": fixes, "presence": ints(runs["stop"] - runs["first"]) - fixes}
        for log in inputs.logs:
            log.counts.drop(reason, rows[log.name][left_out & is_counted].sum())
        is_counted &= ~left_out
    if not is_counted.any():
        ends = pl.DataFrame({"time": [start.min(), end.max()]}).select(
            calendar.clock.typed(pl.first())
        )
        raise InputError(
            f"No visit is left to count: the log runs from {ends['time'][0]} to {ends['time'][1]}. "
            "Check --from, --to, --opening-hours and --timezone."
        )
    return is_counted
