"""Balanced one-against-rest logistic regressions, many at once, by Newton's method.

The objective is scikit-learn's. Fitting a block of items in one pass over the rows is what makes
hundreds of them affordable.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from footfall.kernels import Floats, Ints, inner, kernel

_BLOCK = 64
_MOST_STEPS = 50
_MOST_CONJUGATE_STEPS = 200
_TINY = 1e-30
_FLATTEST = 1e-15  # arithmetic on what is nearer zero is very slow
_ROWS_AT_ONCE = 4_096


def fit_regressions(
    design: sparse.csr_array, item: Ints, start: Floats, penalty: float, tolerance: float
) -> Floats:
    """Weights like `start`, with a column for each item. The last row is the intercept.

    `penalty` is 1 / C. It stops when a step moves no logit by more than `tolerance`.
    """
    rows = _Rows(design.indptr.astype(np.int64), design.indices.astype(np.int32), design.data)
    clicks = np.bincount(item[item >= 0], minlength=start.shape[1])
    blocks = np.array_split(np.arange(len(clicks)), -(-len(clicks) // _BLOCK))

    def fit(block: Ints) -> Floats:
        problem = _Problem(design, rows, item - block[0], clicks[block], penalty)
        return problem.solve(np.ascontiguousarray(start[:, block]), tolerance)

    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return np.hstack(list(pool.map(fit, blocks)))


class _Rows(NamedTuple):
    edges: Ints
    feature: Ints
    value: Floats


class _Problem:
    def __init__(
        self, design: sparse.csr_array, rows: _Rows, item: Ints, clicks: Ints, penalty: float
    ) -> None:
        self.design, self.rows, self.item = design, rows, item
        self.balance = len(item) / 2 / np.array([len(item) - clicks, clicks])
        self.curvature = np.empty((len(item), len(clicks)), np.float32)  # at the latest gradient
        self.penalty = np.full((design.shape[1], 1), penalty, np.float32)
        self.penalty[-1] = 0

    def solve(self, weights: Floats, tolerance: float) -> Floats:
        gradient = self._gradient(weights)
        for _ in range(_MOST_STEPS):
            step = self._newton_step(gradient)
            if self._moves_little(step, tolerance):
                return weights + step
            descent = _dots(gradient, step)
            for _ in range(_MOST_STEPS):
                gradient = self._gradient(weights + step)
                # The loss is convex, so a step is too long only if it ends steeply uphill.
                too_long = _dots(gradient, step) > 1e-12 - descent / 2
                if not too_long.any():
                    break
                share = np.where(too_long, 0.5, 1)
                step, descent = step * share, descent * share
            weights = weights + step
        return weights

    def _moves_little(self, step: Floats, tolerance: float) -> bool:
        parts = (
            self.design[at : at + _ROWS_AT_ONCE] for at in range(0, len(self.item), _ROWS_AT_ONCE)
        )
        return all(np.abs(part @ step).max() <= tolerance for part in parts)

    def _gradient(self, weights: Floats) -> Floats:
        gradient: Floats = self.penalty * weights
        self.moments = np.zeros((2, *weights.shape), np.float32)
        _differentiate(
            self.rows, self.item, self.balance, weights, gradient, self.curvature, self.moments
        )
        return gradient

    def _newton_step(self, gradient: Floats) -> Floats:
        """By conjugate gradients. Single precision will do: the next gradient mends its errors."""
        precondition = self._preconditioner()
        residual = -gradient.astype(np.float32)
        step, direction = np.zeros_like(residual), precondition(residual)
        size = _dots(residual, direction)
        enough = 0.01 * size
        for _ in range(_MOST_CONJUGATE_STEPS):
            bent = self.penalty * direction
            _bend(self.rows, self.curvature, direction, bent)
            length = size / (_dots(direction, bent) + _TINY)
            step += length * direction
            residual -= length * bent
            scaled = precondition(residual)
            earlier, size = size, _dots(residual, scaled)
            if (size <= enough).all():
                break
            direction = scaled + size / (earlier + _TINY) * direction
        return step.astype(float)

    def _preconditioner(self) -> Callable[[Floats], Floats]:
        """The diagonal of the problem with its features centred, which frees the intercept."""
        sums, squares = self.moments
        means = sums / (sums[-1] + _TINY)
        means[-1] = 0
        diagonal = np.maximum(squares - sums * means, 1e-9) + self.penalty

        def precondition(residual: Floats) -> Floats:
            scaled: Floats = (residual - means * residual[-1]) / diagonal
            scaled[-1] -= _dots(means, scaled)
            return scaled

        return precondition


@inner
def _add(target: Floats, factor: Any, source: Floats) -> None:
    for item in range(len(target)):
        target[item] += factor * source[item]


@kernel
def _differentiate(
    rows: _Rows,
    item: Ints,
    balance: Floats,
    weights: Floats,
    gradient: Floats,
    curvature: Floats,
    moments: Floats,
) -> None:
    """Add to the gradient, and set the curvature, with its sums by value and by squared value."""
    slope = np.empty(weights.shape[1])
    for row in range(len(item)):
        for each in range(len(slope)):
            slope[each] = 0
        for at in range(rows.edges[row], rows.edges[row + 1]):
            _add(slope, rows.value[at], weights[rows.feature[at]])
        for each in range(len(slope)):
            chance, is_item = 1 / (1 + np.exp(-slope[each])), int(each == item[row])
            slope[each] = balance[is_item, each] * (chance - is_item)
            curvature[row, each] = balance[is_item, each] * chance * (1 - chance) + _FLATTEST
        for at in range(rows.edges[row], rows.edges[row + 1]):
            feature, value = rows.feature[at], np.float32(rows.value[at])
            _add(gradient[feature], rows.value[at], slope)
            _add(moments[0, feature], value, curvature[row])
            _add(moments[1, feature], value * value, curvature[row])


@kernel
def _bend(rows: _Rows, curvature: Floats, direction: Floats, bent: Floats) -> None:
    """Add the product of the loss's Hessian and a direction."""
    along = np.empty(direction.shape[1], np.float32)
    for row in range(len(curvature)):
        for each in range(len(along)):
            along[each] = 0
        for at in range(rows.edges[row], rows.edges[row + 1]):
            _add(along, np.float32(rows.value[at]), direction[rows.feature[at]])
        for each in range(len(along)):
            along[each] *= curvature[row, each]
        for at in range(rows.edges[row], rows.edges[row + 1]):
            _add(bent[rows.feature[at]], np.float32(rows.value[at]), along)


def _dots(first: Floats, second: Floats) -> Floats:
    products: Floats = np.einsum("ij,ij->j", first, second)
    return products
