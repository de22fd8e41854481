"""From values to the small codes that all three classifiers count."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from footfall.intent.classifiers.mdl import mdl_cuts
from footfall.kernels import Floats, Ints, kernel


@dataclass(frozen=True, eq=False)
class Bins:
    """One feature's bins. Their codes are range(size); then come missing and never seen."""

    points: Floats  # rising: a number's cuts, or a nominal feature's values
    nominal: bool

    @property
    def size(self) -> int:
        return len(self.points) + (not self.nominal)

    def codes(self, values: Floats) -> Ints:
        codes = np.searchsorted(self.points, values)
        if self.nominal:
            codes[np.append(self.points, np.nan)[codes] != values] = self.size + 1
        codes[np.isnan(values)] = self.size
        return codes


@dataclass(frozen=True, eq=False)
class Binned:
    """Training rows as codes."""

    bins: list[Bins]
    codes: Ints  # features by rows
    labels: Ints
    class_counts: Ints

    def varying(self) -> list[int]:
        """The features that tell some rows apart."""
        return np.flatnonzero(np.ptp(self.codes, axis=1)).tolist()

    def counts(self, feature: int) -> Ints:
        """Rows by bin and class. The last bin is the missing values."""
        return self.counts_by(self.codes[feature], self.bins[feature].size + 1)

    def counts_by(self, groups: Ints, size: int) -> Ints:
        """Rows by group and class. Each row's group is in range(size)."""
        counts = np.zeros((size, len(self.class_counts)), np.int64)
        _count(groups, self.labels, counts)
        return counts


def binned(matrix: Floats, labels: Ints, nominal: Collection[int]) -> Binned:
    """Learn each column's bins. Labels count up from 0."""
    class_counts = np.bincount(labels)
    columns = np.ascontiguousarray(matrix.T)
    bins = [
        Bins(np.unique(values[~np.isnan(values)]), nominal=True)
        if feature in nominal
        else Bins(mdl_cuts(values, labels, len(class_counts)), nominal=False)
        for feature, values in enumerate(columns)
    ]
    return Binned(bins, encoded(columns.T, bins, range(len(bins))), labels, class_counts)


def encoded(matrix: Floats, bins: Sequence[Bins], features: Sequence[int]) -> Ints:
    """The codes of some columns, as features by rows."""
    codes = np.empty((len(features), len(matrix)), np.int32)
    for place, feature in enumerate(features):
        codes[place] = bins[feature].codes(np.ascontiguousarray(matrix[:, feature]))
    return codes


@kernel
def _count(groups: Ints, labels: Ints, counts: Ints) -> None:
    for row in range(len(labels)):
        counts[groups[row], labels[row]] += 1
