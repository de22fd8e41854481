"""Predicted ratings: the item's level, the visitor's, and what surprised the neighbours."""

import numpy as np

from footfall.kernels import Bools, Floats, Ints
from footfall.recommend.memory import Memory
from footfall.recommend.neighbours import Neighbours, votes
from footfall.recommend.rows import owners
from footfall.recommend.scale import Scale
from footfall.recommend.visit import Visit

# How many ratings of "no different" each estimate starts from.
_ITEM_DOUBT, _VISITOR_DOUBT, _VISIT_DOUBT, _NEIGHBOUR_DOUBT = 5, 3, 5, 5


class Rater:
    def __init__(self, memory: Memory, scale: Scale) -> None:
        self._memory, self._scale, shelf = memory, scale, memory.visitors
        rating, visitor = memory.rows.rating[shelf.source], owners(shelf.edges)
        is_rated = ~np.isnan(rating)
        self._mean = float(rating[is_rated].mean()) if is_rated.any() else scale.liked_from
        above = np.where(is_rated, rating - self._mean, 0)

        def levels(group: Ints, values: Floats, doubt: int) -> Floats:
            return (np.bincount(group, values) / (np.bincount(group, is_rated) + doubt))[group]

        of_items = levels(shelf.item, above, _ITEM_DOUBT)
        above = is_rated * (above - levels(visitor, above - of_items, _VISITOR_DOUBT))
        self._above = above.astype(np.float32)
        self._sums = np.bincount(shelf.item, self._above, len(memory.catalogue))
        self._counts = np.bincount(shelf.item, is_rated, len(memory.catalogue))
        surprise = is_rated * (above - levels(shelf.item, above, _ITEM_DOUBT))
        self._surprises = shelf._replace(weight=surprise.astype(np.float32))
        self._rated = shelf._replace(weight=is_rated.astype(np.float32))

    def predict(self, visit: Visit, rows: Bools, neighbours: Neighbours, item: Ints) -> Floats:
        """Going by some of the visitor's rows."""
        levels = self._levels(visit)
        is_rated = rows & ~np.isnan(visit.rating)
        above, is_now = (visit.rating - levels[visit.item])[is_rated], visit.age[is_rated] == 0
        own = above.sum() / (len(above) + _VISITOR_DOUBT)
        own += (above[is_now] - own).sum() / (is_now.sum() + _VISIT_DOUBT)
        doubt = _NEIGHBOUR_DOUBT / max(1, len(neighbours.vector))
        theirs = votes(self._surprises, *neighbours)[item]
        theirs /= votes(self._rated, *neighbours)[item] + doubt
        return np.asarray(np.clip(levels[item] + own + theirs, self._scale.low, self._scale.high))

    def _levels(self, visit: Visit) -> Floats:
        """Each item's usual rating among other visitors."""
        own, sums, counts = (
            self._memory.entries_of(visit.own),
            self._sums.astype(float),
            self._counts.astype(float),
        )
        sums[self._rated.item[own]] -= self._above[own]
        counts[self._rated.item[own]] -= self._rated.weight[own]
        return np.asarray(self._mean + sums / (counts + _ITEM_DOUBT))
