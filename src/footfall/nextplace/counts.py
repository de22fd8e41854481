"""Everyone's stays at each place, and their moves between places."""

from typing import NamedTuple

import numpy as np
import polars as pl

from footfall.kernels import Ints, ints
from footfall.nextplace.steps import Steps


class Counts(NamedTuple):
    """Everyone's steps. Moves from place p are rows move_edges[p] to move_edges[p + 1]."""

    stays: Ints
    move_edges: Ints
    move_to: Ints
    moves: Ints

    def check(self, places: int) -> None:
        """Kernels do not check bounds, so counts from a file are checked here."""
        edges, moves = self.move_edges, len(self.moves)
        sizes_fit = (len(self.stays), len(edges), len(self.move_to)) == (places, places + 1, moves)
        in_order = sizes_fit and (np.diff(edges, prepend=0, append=moves) >= 0).all()
        if not in_order or ((self.move_to < 0) | (self.move_to >= places)).any():
            raise ValueError("its counts do not fit its places")


def count_steps(steps: Steps, places: int) -> Counts:
    rows = np.flatnonzero(steps.follows)
    keys = pl.Series("key", steps.place[rows - 1] * places + steps.place[rows])
    moves = keys.value_counts().sort("key")
    origin, destination = np.divmod(ints(moves["key"]), max(1, places))
    edges = np.searchsorted(origin, np.arange(places + 1))
    stays = np.bincount(steps.place, minlength=places)
    return Counts(stays, edges, destination, ints(moves["count"]))
