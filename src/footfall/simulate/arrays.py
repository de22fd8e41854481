"""Array idioms for ragged data and random draws."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from footfall.kernels import Bools, Floats, Ints


@dataclass(frozen=True)
class Columns:
    """A table whose fields are arrays of one length."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def take(self, rows: Ints | Bools) -> Self:
        index = np.flatnonzero(rows) if rows.dtype == bool else rows
        return type(self)(*(getattr(self, field.name)[index] for field in fields(self)))

    @classmethod
    def stack(cls, tables: Sequence[Self]) -> Self:
        columns = ([getattr(table, field.name) for table in tables] for field in fields(cls))
        return cls(*map(np.concatenate, columns))


def offsets(counts: Ints) -> Ints:
    """Where each run begins when runs of these lengths are laid end to end."""
    return np.cumsum(counts) - counts


def expand(counts: Ints) -> tuple[Ints, Ints]:
    """For runs of these lengths, each element's run and its rank within it.

    >>> [column.tolist() for column in expand(np.array([2, 0, 1]))]
    [[0, 0, 2], [0, 1, 0]]
    """
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - offsets(counts)[owner]


def firsts(keys: Ints) -> Bools:
    """Mark the first element of each run of equal keys."""
    marks = np.ones(len(keys), dtype=bool)
    marks[1:] = keys[1:] != keys[:-1]
    return marks


def lasts(keys: Ints) -> Bools:
    """Mark the last element of each run of equal keys."""
    return np.roll(firsts(keys), -1)


def sum_before(values: Floats, keys: Ints) -> Floats:
    """The sum of the earlier values in each run of equal keys. No value may be negative."""
    total: Floats = np.concatenate([[0.0], np.cumsum(values)])[:-1]
    earlier_runs: Floats = np.maximum.accumulate(np.where(firsts(keys), total, 0.0))
    return total - earlier_runs


def pick(weights: ArrayLike, draws: Floats, row: Ints | int = 0) -> Ints:
    """Turn uniform draws into choices, each by the weights in its own row.

    >>> pick([[1, 1, 0], [0, 0, 1]], np.array([0.2, 0.7, 0.2]), np.array([0, 0, 1])).tolist()
    [0, 1, 2]
    """
    totals = np.cumsum(np.atleast_2d(weights), axis=1)
    ladder = totals / totals[:, -1:] + np.arange(len(totals))[:, None]
    choices: Ints = np.searchsorted(ladder.ravel(), row + draws, side="right")
    choices -= row * totals.shape[1]
    return choices


def chance(rng: Generator, probability: float | Floats, size: int) -> Bools:
    return rng.random(size, dtype=np.float32) < probability


def new_keys(rng: Generator, size: int) -> Ints:
    """Keys for `keyed_draw`."""
    return rng.integers(0, 2**62, size)


def keyed_draw(key: Ints, question: Ints | int) -> Floats:
    """A uniform draw that is the same whenever one key is asked one question.

    It lets habits persist and companions agree without a table of their answers.
    """
    bits = (key + question).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    draws: Floats = (bits >> np.uint64(32)).astype(np.int64) / 2.0**32
    return draws
