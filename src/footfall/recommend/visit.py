"""One visit to suggest for: its short-term memory, its visitor's long-term memory, its profile."""

from functools import cached_property

import numpy as np

from footfall.kernels import Bools, Floats, Ints
from footfall.recommend.memory import Memory
from footfall.recommend.neighbours import Neighbours, View, nearest
from footfall.recommend.rows import Rows, owners
from footfall.recommend.scale import liking
from footfall.recommend.shelf import Shelf, Vector, as_vector, distinct
from footfall.recommend.similarity import cosine_max, similarity_table

_COMPARED = 12  # the latest items of a visit that stand for it in Generalised Cosine Max
_RECALLED = 20  # the latest earlier visits that are compared with this one
_FADING = (0.97 ** np.arange(100)[::-1]).astype(np.float32)
_EVEN_WEIGHT = 0.1  # so that no attribute counts for nothing, and a blank profile weighs all alike


class Visit:
    """The last visit among one visitor's rows. Item -1 is one that the model does not know."""

    def __init__(
        self, memory: Memory, rows: Rows, own: int, at: int, hidden: tuple[int, int] | None = None
    ) -> None:
        """`hidden` is a stretch of time whose visits may not be consulted."""
        self.memory, self.own, self.at = memory, own, at
        known = rows.item >= 0
        self.item, self.rating = rows.item[known], rows.rating[known]
        self.weight = liking(self.rating, memory.scale)
        self.earlier_visits = max(0, len(rows.visit_start) - 1)
        self.age = self.earlier_visits - owners(rows.visit_edges)[known]  # 0 for this visit's rows
        self.starts = rows.visit_start
        self.start = int(rows.visit_start[-1]) if len(rows.visit_start) else at
        self._hidden = hidden or (self.start, self.start)
        self._asked: dict[bytes, Neighbours] = {}

    def vector(self, rows: Bools | slice) -> Vector:
        return as_vector(self.item[rows], self.weight[rows], len(self.memory.catalogue))

    @cached_property
    def current(self) -> Vector:
        return self.vector(self.age == 0)

    @cached_property
    def whole(self) -> Vector:
        return self.vector(slice(None))

    @cached_property
    def liked(self) -> Ints:
        return self.current.item[self.current.weight > 0]

    @cached_property
    def allowed(self) -> Bools:
        allowed = self.memory.catalogue.allowed(self.item, self.at)
        had = self.whole
        allowed[had.item[had.weight < 0] if self.memory.settings.repeats else had.item] = False
        return allowed

    @cached_property
    def fans(self) -> Floats:
        """How many other visitors like each item."""
        shelf, fans = self.memory.visitors, self.memory.fans.copy()
        own = self.memory.entries_of(self.own)
        fans[shelf.item[own]] -= shelf.weight[own] > 0
        return fans

    def _view(self, shelf: Shelf) -> View:
        before, after = np.searchsorted(shelf.time, self._hidden).tolist()
        return View(self.own, before, after)

    @cached_property
    def view(self) -> View:
        """Of the shelf of visits."""
        return self._view(self.memory.visits)

    def like_visitors(self, rows: Bools) -> Neighbours:
        """The visitors most like some of this one's rows."""
        if (key := rows.tobytes()) not in self._asked:
            self._asked[key] = self._like_visitors(self.vector(rows))
        return self._asked[key]

    @cached_property
    def like_visitors_lately(self) -> Neighbours:
        """By all of the visitor's rows, but each counts a little less than the next."""
        item, weight = self.item[-len(_FADING) :], self.weight[-len(_FADING) :]
        faded = weight * _FADING[len(_FADING) - len(item) :]
        vector, cosine = self._like_visitors(as_vector(item, faded, len(self.memory.catalogue)))
        return Neighbours(vector, cosine**2)

    def _like_visitors(self, query: Vector) -> Neighbours:
        shelf, count = self.memory.visitors, self.memory.settings.neighbours
        return nearest(shelf, query, self._view(shelf), count, self._came_back)

    @cached_property
    def _came_back(self) -> Ints | None:
        """Visitors are shelved by their latest visit, so a later one would unhide a hidden one."""
        visitor, (_, before, after) = self.memory.visits.visitor, self.view
        return visitor[before:after] if before < after < len(visitor) else None

    @cached_property
    def era(self) -> int:
        return int(self.memory.impacts.era_at(self.start))

    @cached_property
    def profile(self) -> Floats:
        return np.asarray(
            self.memory.impacts.of(np.array([0, len(self.liked)]), self.liked, self.era)[0]
        )

    @cached_property
    def attribute_weights(self) -> Floats:
        weights = np.full(len(self.memory.catalogue.knowledge.attributes), _EVEN_WEIGHT)
        weights[self.memory.impacts.attributes] += self.profile
        return weights

    def similarity(self, rows: Ints, columns: Ints) -> Floats:
        """Between items, with attributes weighted by their impact on this visit."""
        knowledge, depth = self.memory.catalogue.knowledge, self.memory.settings.depth
        return similarity_table(knowledge, rows, columns, depth, self.attribute_weights)

    def cosine_max(self, lows: Ints, highs: Ints, item: Ints, weight: Floats) -> Floats:
        """Of this visit with each of some stretches of rows."""
        lows, items = np.maximum(lows, highs - _COMPARED), len(self.memory.catalogue)
        edges, item, weight, _ = distinct(lows, highs, item, weight, items)
        own, own_weight = self.current.item[-_COMPARED:], self.current.weight[-_COMPARED:]
        return cosine_max(self.similarity(own, item), own_weight, weight, edges)

    @cached_property
    def likeness(self) -> Floats:
        """By row: the similarity of its visit to this one. Visits too long ago have none."""
        ages = np.arange(min(self.earlier_visits, _RECALLED), 0, -1)
        edges = np.searchsorted(-self.age, np.append(-ages, 0))
        by_age = np.zeros(self.earlier_visits + 1)
        by_age[ages] = self.cosine_max(edges[:-1], edges[1:], self.item, self.weight)
        return by_age[self.age]
