"""Each visitor's places in order, and which of them are cases to predict."""

from typing import NamedTuple

import numpy as np
import polars as pl

from footfall.kernels import Bools, Ints, ints, run_edges
from footfall.tables import DAY


class Steps(NamedTuple):
    """Routes in order of visitor and time."""

    visitor: Ints
    place: Ints
    time: Ints
    follows: Bools  # the step before is this visitor's, in this visit or, for check-ins, this day
    began: Ints  # the row of this visitor's first step


def as_steps(routes: pl.DataFrame, checkins: bool) -> Steps:
    visitor, time = ints(routes["visitor"]), ints(routes["start"])
    follows = np.zeros(len(time), bool)
    near = np.diff(time) <= DAY if checkins else np.diff(ints(routes["visit"])) == 0
    follows[1:] = (np.diff(visitor) == 0) & near
    edges = run_edges(visitor)
    return Steps(
        visitor, ints(routes["place"]), time, follows, np.repeat(edges[:-1], np.diff(edges))
    )
