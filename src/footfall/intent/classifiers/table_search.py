"""The decision table's features: best-first search on leave-one-out accuracy."""

import heapq
from collections.abc import Iterable

import numpy as np

from footfall.intent.classifiers.bins import Binned
from footfall.intent.classifiers.cells import numbered
from footfall.intent.classifiers.model import CLEAR_LEAD, cell_padding
from footfall.kernels import Floats, Ints, kernel


def table_features(data: Binned, patience: int) -> list[int]:
    """Extend the best subset not yet extended, until `patience` in a row bring no new best."""
    features = data.varying()
    best: tuple[int, ...] = ()
    most = TableCells(data, best).hits()
    queue, seen, stale = [(-most, 0, best)], {best}, 0
    while queue and stale < patience:
        subset = heapq.heappop(queue)[-1]
        cells = TableCells(data, subset)
        stale += 1
        for feature in features:
            larger = tuple(sorted({*subset, feature}))
            if larger in seen:
                continue
            seen.add(larger)
            hits = cells.hits_with(feature)
            heapq.heappush(queue, (-hits, len(seen), larger))
            if hits > most:
                best, most, stale = larger, hits, 0
    return list(best)


class TableCells:
    """The rows' cells under some features. A hit is a row that the other rows classify rightly."""

    def __init__(self, data: Binned, features: Iterable[int]) -> None:
        self._data, self._padding = data, cell_padding(data.class_counts)
        self._cells: Ints = np.zeros(len(data.labels), np.int64)
        self._count = 1
        for feature in features:
            self._cells, self._count = numbered(self._split(feature)[0])

    def hits(self) -> int:
        return self._hits(self._cells, self._count)

    def hits_with(self, feature: int) -> int:
        cells, count = self._split(feature)
        # Numbering only the cells in use costs a pass, which pays once most would be empty.
        return self._hits(*(numbered(cells) if count > len(cells) else (cells, count)))

    def _split(self, feature: int) -> tuple[Ints, int]:
        width = self._data.bins[feature].size + 1
        return self._cells * width + self._data.codes[feature], self._count * width

    def _hits(self, cells: Ints, count: int) -> int:
        return _table_hits(self._data.counts_by(cells, count), self._padding)


@kernel
def _table_hits(counts: Ints, padding: Floats) -> int:
    """Only a cell's leading class can be right, and only if it still leads with a row fewer."""
    hits = 0
    for cell in range(len(counts)):
        leader, first, second = 0, -1.0, -1.0
        for label in range(len(padding)):
            weight = counts[cell, label] + padding[label]
            if weight > first:
                leader, first, second = label, weight, first
            elif weight > second:
                second = weight
        if counts[cell, leader] - 1 + padding[leader] > second * CLEAR_LEAD:
            hits += counts[cell, leader]
    return hits
