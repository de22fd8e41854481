"""What is learned: a table over some features times naive Bayes over others.

Either part may have no features, so this one form serves all three classifiers.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footfall.intent.classifiers.bins import Binned, Bins, encoded
from footfall.kernels import Floats, Ints

_PRIOR_ROWS = 3
CLEAR_LEAD = 1 + 1e-12  # in a search a tie is a miss, however the weights were rounded


@dataclass(frozen=True, eq=False)
class Table:
    features: list[int]
    tuples: Ints  # cells by features: only those seen, in rising order
    counts: Ints  # cells by classes

    def probabilities(self, codes: Ints) -> Floats:
        """A cell's counts and padding, so that an unseen tuple gets the prior."""
        known, wanted = sortable(self.tuples), sortable(codes.T)
        cells = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
        seen = known[cells] == wanted
        return _shares(self.counts[cells] * seen[:, None] + cell_padding(self.counts.sum(axis=0)))


@dataclass(frozen=True, eq=False)
class Model:
    bins: list[Bins]
    table: Table
    bayes: dict[int, Ints]  # a feature's rows by bin and class

    def probabilities(self, matrix: Floats) -> Floats:
        """Ptable · Pbayes / P(y), in which Pbayes's own prior cancels."""
        logs = np.log(self.table.probabilities(encoded(matrix, self.bins, self.table.features)))
        columns = encoded(matrix, self.bins, list(self.bayes))
        for counts, codes in zip(self.bayes.values(), columns, strict=True):
            logs += np.log(likelihoods(counts)).take(codes, axis=0)
        return _shares(relative(logs))


def fitted(data: Binned, table: list[int], bayes: list[int]) -> Model:
    tuples = data.codes[table].T
    _, first, cells = np.unique(sortable(tuples), return_index=True, return_inverse=True)
    return Model(
        data.bins,
        Table(table, tuples[first], data.counts_by(cells, len(first))),
        {feature: data.counts(feature)[:-1] for feature in bayes},
    )


def cell_padding(class_counts: Ints) -> Floats:
    """A few rows that every cell starts with, shared by the prior, so that one row says little."""
    return np.asarray(_PRIOR_ROWS * class_counts / class_counts.sum())


def likelihoods(counts: Ints, left_out: int = 0) -> Floats:
    """P(bin | class) by code, with Laplace's correction. Missing and unseen values say nothing."""
    totals = np.maximum(counts.sum(axis=0) - left_out, 0)
    shares = (np.maximum(counts - left_out, 0) + 1) / (totals + len(counts))
    return np.vstack([shares, np.ones((2, counts.shape[1]))])


def relative(logs: Floats) -> Floats:
    """Each row's exponentials, scaled so that the largest is 1 and cannot underflow."""
    return np.asarray(np.exp(logs - logs.max(axis=1, keepdims=True)))


def sortable(tuples: Ints) -> NDArray[Any]:
    """Each tuple as one value. The high byte comes first, so that bytes sort as numbers do."""
    padded = np.zeros((len(tuples), tuples.shape[1] + 1), ">i4")  # the empty tuple needs a size
    padded[:, :-1] = tuples
    return padded.view(f"V{4 * padded.shape[1]}").ravel()


def _shares(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
