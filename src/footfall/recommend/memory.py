"""Everyone's visits, indexed for asking. It holds no visitor ids.

Nothing here is a sum that one visitor cannot be taken out of. So a visitor is never their own
neighbour, any training visit can serve for validation, and erasing rows erases their effect.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from footfall.kernels import Floats, Ints, kernel
from footfall.recommend.catalogue import Catalogue
from footfall.recommend.impact import Impacts
from footfall.recommend.rows import Rows
from footfall.recommend.scale import Scale, liking
from footfall.recommend.shelf import Shelf, build_shelf

_MOST_COMPARED = 20_000  # visits: in a log with dates but no times, very many begin together


@dataclass(frozen=True)
class Settings:
    """The options that answers depend on."""

    visit_gap: float
    repeats: bool
    neighbours: int
    last_visits: int
    depth: int
    expected: str


@dataclass(frozen=True, eq=False)
class Memory:
    rows: Rows
    catalogue: Catalogue
    scale: Scale | None
    settings: Settings
    trained_until: int

    @cached_property
    def liking(self) -> Floats:
        return liking(self.rows.rating, self.scale)

    @cached_property
    def visits(self) -> Shelf:
        rows = self.rows
        return self._shelf(rows.visit_edges, rows.visit_start, rows.visitor_of_visits)

    @cached_property
    def visitors(self) -> Shelf:
        edges = self.rows.visitor_edges
        latest, visitor = self.rows.visit_start[edges[1:] - 1], np.arange(len(edges) - 1)
        return self._shelf(self.rows.visit_edges[edges], latest, visitor.astype(np.int32))

    def _shelf(self, edges: Ints, time: Ints, visitor: Ints) -> Shelf:
        return build_shelf(edges, self.rows.item, self.liking, time, visitor, len(self.catalogue))

    @cached_property
    def impacts(self) -> Impacts:
        return Impacts(self.catalogue, self.visits, self.settings.expected)

    @cached_property
    def fans(self) -> Floats:
        """How many visitors like each item."""
        liked = self.visitors.item[self.visitors.weight > 0]
        return np.bincount(liked, minlength=len(self.catalogue)).astype(np.float32)

    @cached_property
    def _vector_of_visitor(self) -> Ints:
        return np.argsort(self.visitors.visitor)

    def entries_of(self, visitor: int) -> slice:
        """Where a visitor lies on the shelf of visitors. -1 lies nowhere."""
        if visitor < 0:
            return slice(0)
        vector = self._vector_of_visitor[visitor]
        return slice(*self.visitors.edges[vector : vector + 2])

    @cached_property
    def holders(self) -> tuple[Ints, Ints]:
        """Edges by symbol, into the items on offer that have it: new ones, then the best liked."""
        knowledge = self.catalogue.knowledge
        offered = self.catalogue.is_offered[knowledge.subject]
        item, symbol = knowledge.subject[offered], knowledge.graph.symbol[offered]
        order = np.lexsort((-self.fans[item], item < len(self.catalogue.met), symbol))
        symbols = np.arange(len(knowledge.symbol_labels) + 1)
        return np.searchsorted(symbol[order], symbols), item[order]

    def recognise(self, given: Rows) -> int:
        """The visitor whose visits these rows repeat, or -1."""
        found = self.lookalikes(given, _MOST_COMPARED)
        return int(found[0]) if len(found) else -1

    def lookalikes(self, given: Rows, most_visits: int) -> Ints:
        """Visitors with visits that these rows repeat, those with most such rows first."""
        visits = self.visits
        low = np.searchsorted(visits.time, given.visit_start)
        high = np.searchsorted(visits.time, given.visit_start, "right")
        high = np.minimum(high, low + max(1, most_visits // max(1, len(low))))
        visitor, size = _repeated(visits, low, high, given.visit_edges, given.item)
        visitors, which = np.unique(visitor, return_inverse=True)
        return visitors[np.argsort(-np.bincount(which, size), kind="stable")]


@kernel
def _repeated(visits: Shelf, low: Ints, high: Ints, edges: Ints, item: Ints) -> tuple[Ints, Ints]:
    """The visitor and size of each visit that began with a given one and has only its items."""
    visitor, size = np.empty((high - low).sum(), np.int64), np.empty((high - low).sum(), np.int64)
    is_given, count = np.zeros(len(visits.item_edges), np.bool_), 0
    for given in range(len(low)):
        for row in range(edges[given], edges[given + 1]):
            is_given[item[row]] = True  # an unknown item, -1, marks the spare last slot
        for vector in range(low[given], high[given]):
            entry, end = visits.edges[vector], visits.edges[vector + 1]
            while entry < end and is_given[visits.item[entry]]:
                entry += 1
            if entry == end:
                visitor[count], size[count] = visits.visitor[vector], end - visits.edges[vector]
                count += 1
    return visitor[:count], size[:count]
