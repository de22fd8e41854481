"""Splits that keep a model from its test: by time, and by visitor."""

import numpy as np

from footfall.kernels import Ints


def last_fifth_begins(times: Ints) -> int:
    """The time from which on a fifth of the rows lie.

    >>> last_fifth_begins(np.arange(10))
    8
    """
    position = min(len(times) * 4 // 5, len(times) - 1)
    return int(np.partition(times, position)[position])


def sample(rows: Ints, most: int) -> Ints:
    """All the rows or, of too many, a seeded choice, in their order."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))]


def folds_by_group(groups: Ints, count: int) -> Ints:
    """A fold for each row, the same for all of a group's, so that no one is tested on themselves.

    >>> folds = folds_by_group(np.array([7, 7, 9, 4]), 3)
    >>> bool(folds[0] == folds[1]), len(set(folds))
    (True, 3)
    """
    distinct, which = np.unique(groups, return_inverse=True)
    return np.random.default_rng(0).permutation(len(distinct))[which] % count
