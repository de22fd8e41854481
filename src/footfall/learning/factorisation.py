"""Weighted matrix factorisation of implicit feedback (Hu, Koren and Volinsky), through `implicit`.

Only the items' factors are kept. A person's are solved from their counts whenever they are needed,
so no person is stored, and a new one needs no training. `implicit` is in the extra `neural`.
"""

from typing import Any, Self

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from footfall.kernels import Floats

PENALTY = 10.0
_SWEEPS = 8
_START_SIZE = 0.01
_WORTH_THREADS = 100_000  # counts


def confidence(counts: Floats) -> Floats:
    """How much a liking weighs, where an item never chosen weighs 1."""
    return np.asarray(1 + 10 * np.log1p(counts))


class Factorisation:
    def __init__(self, items: Floats) -> None:
        """`items` has a row of factors for each."""
        self.items = np.array(items, np.float32)
        with threadpool_limits(1, "blas"):
            self._solver = _solver(self.items, threads=1)

    @classmethod
    def blank(cls, items: int, factors: int) -> Self:
        """Knows nothing, so that every liking is 0."""
        return cls(np.zeros((items, factors)))

    def refitted(self, counts: csr_matrix) -> Self:
        """To counts of people by items. Setting out from these factors keeps their sense."""
        if counts.nnz == 0:
            return self
        noise = np.random.default_rng(0).normal(0, _START_SIZE, self.items.shape)
        threads = 1 if counts.nnz < _WORTH_THREADS else 0  # 0 is all
        # BLAS threads inside the solver's own would fight over the cores.
        with threadpool_limits(1, "blas"):
            solver = _solver((self.items + noise).astype(np.float32), threads)
            solver.fit(_weighted(counts), show_progress=False)
        return type(self)(solver.item_factors)

    def fold_in(self, counts: csr_matrix) -> Floats:
        """The factors of each row's person. Their product with an item's is the liking for it."""
        people = np.arange(counts.shape[0])
        return np.asarray(self._solver.recalculate_user(people, _weighted(counts)))


def _solver(items: Floats, threads: int) -> Any:
    solver = AlternatingLeastSquares(
        items.shape[1], PENALTY, iterations=_SWEEPS, num_threads=threads, random_state=0
    )
    solver.item_factors = items
    return solver


def _weighted(counts: csr_matrix) -> csr_matrix:
    weights = confidence(counts.data).astype(np.float32)
    return csr_matrix((weights, counts.indices, counts.indptr), counts.shape)
