"""DTNB's features: from a full table, move one to naive Bayes or drop it, while that is no loss."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from footfall.intent.classifiers.bins import Binned
from footfall.intent.classifiers.cells import numbered
from footfall.intent.classifiers.model import CLEAR_LEAD, cell_padding, likelihoods, relative
from footfall.kernels import Floats, Ints, kernel

_BLOCK = 8


class Step(NamedTuple):
    """Taking one feature out of the table."""

    hits: int  # rows that the other rows then classify rightly
    to_bayes: bool
    feature: int


def hybrid_features(data: Binned) -> tuple[list[int], list[int]]:
    """The table's features and naive Bayes's."""
    # A wide table has a cell for each row, so many steps tie. The weakest feature then goes first.
    hybrid = Hybrid(data, sorted(data.varying(), key=lambda f: _information(data.counts(f))))
    hits = hybrid.hits()
    while hybrid.table:
        step = max(hybrid.steps(), key=lambda step: (step.hits, step.to_bayes))
        if step.hits < hits:
            break
        hybrid.take(step)
        hits = step.hits
    return sorted(hybrid.table), sorted(hybrid.bayes)


class Hybrid:
    """A table and naive Bayes in the making, as each row sees them when it is left out.

    A row's key is the sum of a random 64-bit number for each of its table codes, so a subtraction
    takes a feature out. Two tuples share a key with chance 2^-64, and the final table is exact.
    """

    def __init__(self, data: Binned, table: list[int]) -> None:
        self.table = list(table)
        self.bayes: list[int] = []
        self._data, self._padding = data, cell_padding(data.class_counts)
        random = np.random.default_rng(0)
        self._salts = {f: random.integers(-(2**63), 2**63, data.bins[f].size + 1) for f in table}
        counts = {feature: data.counts(feature)[:-1] for feature in table}
        self._others = {f: likelihoods(counts[f]) for f in table}
        self._own = {f: likelihoods(counts[f], left_out=1) for f in table}
        self._rows = np.arange(len(data.labels))
        self._keys = self._key_part(table)
        self._logs = np.zeros((len(data.labels), len(self._padding)))
        self._evidence = relative(self._logs)

    def hits(self) -> int:
        return self._hits(self._weights(self._rows, self._keys), self._rows)

    def steps(self) -> Iterator[Step]:
        """Both steps for each table feature."""
        weights, sizes = self._weights(self._rows, self._keys), _cell_sizes(self._keys)
        for start in range(0, len(self.table), _BLOCK):
            block = self.table[start : start + _BLOCK]
            # A cell that takes in no row when the whole block goes takes in none for one feature.
            grows = _cell_sizes(self._keys - self._key_part(block)) > sizes
            fixed, loose = np.flatnonzero(~grows), np.flatnonzero(grows)
            fixed_weights, loose_keys = weights.take(fixed, axis=0), self._keys[loose]
            fixed_hits = self._hits(fixed_weights, fixed)
            for feature in block:
                part = self._salts[feature].take(self._data.codes[feature].take(loose))
                merged = self._weights(loose, loose_keys - part)
                yield Step(fixed_hits + self._hits(merged, loose), False, feature)
                moved = self._hits(fixed_weights, fixed, feature)
                yield Step(moved + self._hits(merged, loose, feature), True, feature)

    def take(self, step: Step) -> None:
        feature = step.feature
        self.table.remove(feature)
        self._keys = self._keys - self._key_part([feature])
        if step.to_bayes:
            self.bayes.append(feature)
            codes, labels = self._data.codes[feature], self._data.labels
            logs = np.log(self._others[feature]).take(codes, axis=0)
            logs[self._rows, labels] = np.log(self._own[feature])[codes, labels]
            self._logs += logs
            self._evidence = relative(self._logs)

    def _key_part(self, features: list[int]) -> Ints:
        keys = np.zeros(len(self._rows), np.int64)
        for feature in features:
            keys += self._salts[feature].take(self._data.codes[feature])
        return keys

    def _weights(self, rows: Ints, keys: Ints) -> Floats:
        """Class weights for rows that make up whole cells."""
        cells, count = numbered(keys)
        counts = np.zeros((count, len(self._padding)), np.int32)
        weights = np.empty((len(rows), len(self._padding)))
        _weigh(rows, cells, self._data.labels, self._padding, self._evidence, counts, weights)
        return weights

    def _hits(self, weights: Floats, rows: Ints, feature: int | None = None) -> int:
        """The rows whose own class leads, perhaps with one more feature in naive Bayes."""
        if feature is None:
            silent = np.ones((self._data.bins[0].size + 1, len(self._padding)))
            return _leading(weights, rows, self._data.labels, self._data.codes[0], silent, silent)
        codes, own, others = self._data.codes[feature], self._own[feature], self._others[feature]
        return _leading(weights, rows, self._data.labels, codes, own, others)


def _cell_sizes(keys: Ints) -> Ints:
    cells, _ = numbered(keys)
    return np.bincount(cells).take(cells)


def _information(counts: Ints) -> float:
    """How much a feature says of the class, up to a constant."""
    shares = np.maximum(counts, 1) / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return float((counts * np.log(shares)).sum())


@kernel
def _weigh(
    rows: Ints,
    cells: Ints,
    labels: Ints,
    padding: Floats,
    evidence: Floats,
    counts: Ints,
    weights: Floats,
) -> None:
    for place in range(len(rows)):
        counts[cells[place], labels[rows[place]]] += 1
    for place in range(len(rows)):
        row, cell = rows[place], cells[place]
        for label in range(len(padding)):
            rest = counts[cell, label] - (label == labels[row])
            weights[place, label] = (rest + padding[label]) * evidence[row, label]


@kernel
def _leading(
    weights: Floats, rows: Ints, labels: Ints, codes: Ints, own: Floats, others: Floats
) -> int:
    hits = 0
    for place in range(len(rows)):
        label, code = labels[rows[place]], codes[rows[place]]
        rival = 0.0
        for other in range(weights.shape[1]):
            rival = max(rival, weights[place, other] * others[code, other] * (other != label))
        hits += weights[place, label] * own[code, label] > rival * CLEAR_LEAD
    return hits
