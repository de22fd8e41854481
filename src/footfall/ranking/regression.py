"""Balanced one-against-rest logistic regressions, many at once, by Newton's method.

The objective is scikit-learn's. Fitting a block of items in one pass over the rows is what makes
hundreds of them affordable.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
from scipy import sparse

from footfall.kernels import Floats, Ints
from footfall.learning.chances import sigmoid

_BLOCK = 64
_MOST_STEPS = 50
_MOST_CONJUGATE_STEPS = 200
_TINY = 1e-30


def fit_regressions(
    design: sparse.csr_array, item: Ints, start: Floats, penalty: float, tolerance: float
) -> Floats:
    """Weights like `start`, with a column for each item. The last row is the intercept.

    `penalty` is 1 / C. It stops when a step moves no logit by more than `tolerance`.
    """
    blocks = np.array_split(np.arange(start.shape[1]), -(-start.shape[1] // _BLOCK))

    def fit(block: Ints) -> Floats:
        problem = _Problem(design, item[:, None] == block, penalty)
        return problem.solve(np.ascontiguousarray(start[:, block]), tolerance)

    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return np.hstack(list(pool.map(fit, blocks)))


class _Problem:
    def __init__(self, design: sparse.csr_array, is_item: np.ndarray, penalty: float) -> None:
        self.design, self.is_item = design, is_item
        self.single = design.astype(np.float32)
        self.transposed, self.squared = self.single.T, self.single.power(2).T
        cases, clicks = len(is_item), is_item.sum(axis=0)
        self.balance = cases / 2 / np.where(is_item, clicks, cases - clicks)
        self.penalty = np.full((design.shape[1], 1), penalty, np.float32)
        self.penalty[-1] = 0

    def solve(self, weights: Floats, tolerance: float) -> Floats:
        logits = self.design @ weights
        gradient, curvature = self._derivatives(weights, logits)
        for _ in range(_MOST_STEPS):
            step = self._newton_step(gradient, curvature)
            move, descent = self.design @ step, _dots(gradient, step)
            if np.abs(move).max() <= tolerance:
                return weights + step
            for _ in range(_MOST_STEPS):
                gradient, curvature = self._derivatives(weights + step, logits + move)
                # The loss is convex, so a step is too long only if it ends steeply uphill.
                too_long = _dots(gradient, step) > 1e-12 - descent / 2
                if not too_long.any():
                    break
                share = np.where(too_long, 0.5, 1)
                step, move, descent = step * share, move * share, descent * share
            weights, logits = weights + step, logits + move
        return weights

    def _derivatives(self, weights: Floats, logits: Floats) -> tuple[Floats, Floats]:
        chances = sigmoid(logits)
        gradient = self.design.T @ (self.balance * (chances - self.is_item))
        curvature = (self.balance * chances * (1 - chances)).astype(np.float32)
        return gradient + self.penalty * weights, curvature

    def _newton_step(self, gradient: Floats, curvature: Floats) -> Floats:
        """By conjugate gradients. Single precision will do: the next gradient mends its errors."""
        precondition = self._preconditioner(curvature)
        residual = -gradient.astype(np.float32)
        step, direction = np.zeros_like(residual), precondition(residual)
        size = _dots(residual, direction)
        enough = 0.01 * size
        for _ in range(_MOST_CONJUGATE_STEPS):
            along = self.single @ direction
            along *= curvature
            bent = self.transposed @ along + self.penalty * direction
            length = size / (_dots(direction, bent) + _TINY)
            step += length * direction
            residual -= length * bent
            scaled = precondition(residual)
            earlier, size = size, _dots(residual, scaled)
            if (size <= enough).all():
                break
            direction = scaled + size / (earlier + _TINY) * direction
        return step.astype(float)

    def _preconditioner(self, curvature: Floats) -> Callable[[Floats], Floats]:
        """The diagonal of the problem with its features centred, which frees the intercept."""
        sums = self.transposed @ curvature
        means = sums / (sums[-1] + _TINY)
        means[-1] = 0
        diagonal = np.maximum(self.squared @ curvature - sums * means, 1e-9) + self.penalty

        def precondition(residual: Floats) -> Floats:
            scaled: Floats = (residual - means * residual[-1]) / diagonal
            scaled[-1] -= _dots(means, scaled)
            return scaled

        return precondition


def _dots(first: Floats, second: Floats) -> Floats:
    products: Floats = np.einsum("ij,ij->j", first, second)
    return products
