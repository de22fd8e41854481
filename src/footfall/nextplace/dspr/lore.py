"""What everyone's steps say of each place: its factors, its stays, and where people go from it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix
from scipy.spatial import KDTree

from footfall.kernels import Ints, frozen
from footfall.learning.factorisation import Factorisation
from footfall.learning.splits import sample
from footfall.nextplace.counts import count_steps
from footfall.nextplace.ground import Ground
from footfall.nextplace.steps import Steps

FACTORS = 32
_SUCCESSORS, _NEAREST = 24, 40
_MOST_VISITORS = 200_000  # factorised; more would hardly move a place's factors


@dataclass(frozen=True, eq=False)
class Lore:
    factorisation: Factorisation
    stays: Ints
    onward: Ints  # for each place, its commonest successors and its nearest places; -1 for none

    @classmethod
    def blank(cls, ground: Ground) -> Self:
        places = len(ground.x)
        onward = np.full((places, _SUCCESSORS + _NEAREST), -1, np.int32)
        onward[:, _SUCCESSORS:] = _nearest(ground)
        return cls(Factorisation.blank(places, FACTORS), np.zeros(places, np.int64), onward)

    def after(self, steps: Steps, without: Collection[str]) -> Self:
        """The lore of these steps, which include those that this one came from."""
        places, factorisation = len(self.stays), self.factorisation
        if "preference" not in without:
            factorisation = factorisation.refitted(_stays_by_visitor(steps, places))
        counts = count_steps(steps, places)
        origin = np.repeat(np.arange(places), np.diff(counts.move_edges))
        rank = np.arange(len(origin)) - counts.move_edges[origin]
        commonest, kept = counts.move_to[np.lexsort((-counts.moves, origin))], rank < _SUCCESSORS
        onward = self.onward.copy()
        onward[origin[kept], rank[kept]] = commonest[kept]
        return type(self)(factorisation, counts.stays, onward)

    @cached_property
    def busiest(self) -> Ints:
        """All places, the most visited first."""
        return frozen(np.argsort(-self.stays, kind="stable"))

    def arrays(self) -> dict[str, Any]:
        return {"factors": self.factorisation.items, "stays": self.stays, "onward": self.onward}

    @classmethod
    def from_arrays(cls, saved: Mapping[str, Any], places: int) -> Self:
        factors, stays = saved["factors"], saved["stays"].astype(np.int64)
        onward = saved["onward"].astype(np.int32)
        shapes = (places, FACTORS), (places,), (places, _SUCCESSORS + _NEAREST)
        if (factors.shape, stays.shape, onward.shape) != shapes:
            raise ValueError("its tables do not fit its places")
        if not np.isfinite(factors).all() or (stays < 0).any() or (onward >= places).any():
            raise ValueError("its tables hold impossible values")
        return cls(Factorisation(factors), stays, onward)


def _stays_by_visitor(steps: Steps, places: int) -> csr_matrix:
    visitors = sample(np.unique(steps.visitor), _MOST_VISITORS)
    rows = np.isin(steps.visitor, visitors)
    at = np.searchsorted(visitors, steps.visitor[rows]), steps.place[rows]
    return csr_matrix((np.ones(len(at[0]), np.float32), at), (len(visitors), places))


def _nearest(ground: Ground) -> Ints:
    nearest = np.full((len(ground.x), _NEAREST), -1)
    located = np.flatnonzero(np.isfinite(ground.x + ground.y))
    if len(located):
        points = np.column_stack([ground.x[located], ground.y[located]])
        # The tree names a missing neighbour by the number of points.
        nearest[located] = np.append(located, -1)[KDTree(points).query(points, _NEAREST)[1]]
    return nearest
