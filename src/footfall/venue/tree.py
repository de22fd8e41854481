"""Nested zones as arrays that kernels can walk."""

from typing import NamedTuple

import numpy as np
import polars as pl

from footfall.errors import InputError
from footfall.kernels import Ints, inner, ints
from footfall.tables import MAX_NESTING
from footfall.wording import quoted


class Tree(NamedTuple):
    """By place code. A zone's descendants are those whose `first` is in (first, last]."""

    parent: Ints
    depth: Ints
    first: Ints
    last: Ints
    order: Ints  # the place with each `first`


@inner
def holds(tree: Tree, zone: int, place: int) -> bool:
    """Whether the place is the zone or lies within it."""
    return bool(tree.first[zone] <= tree.first[place] <= tree.last[zone])


def build_tree(places: pl.DataFrame) -> Tree:
    ids = places["place"]
    parent = ints(places["parent"].cast(pl.Enum(ids), strict=False))
    depth, size = np.zeros(len(ids), np.int64), np.ones(len(ids), np.int64)
    above = parent.copy()
    while (climbing := above >= 0).any():
        if depth.max() >= MAX_NESTING:
            raise InputError(
                f"In the places table, {quoted(ids[int(above[climbing][0])])} lies within itself "
                f"or over {MAX_NESTING} zones deep. Mend the parent column."
            )
        depth += climbing
        np.add.at(size, above[climbing], 1)
        above[climbing] = parent[above[climbing]]
    first = np.zeros(len(ids), np.int64)
    next_free = {-1: 0}
    for place in np.argsort(depth, kind="stable").tolist():
        first[place] = next_free[parent[place]]
        next_free[parent[place]] += size[place]
        next_free[place] = first[place] + 1
    return Tree(parent, depth, first, first + size - 1, np.argsort(first))
