"""From balanced logits, which flatter rare items, to probabilities that sum to one."""

import numpy as np

from footfall.kernels import Floats, Ints
from footfall.learning.chances import softmax

_USUAL = np.array([1.0, 1.0])  # Bayes' rule, were the logits exact
_PULL = 5.0  # towards that, worth about as many clicks
_MOST_STEPS = 30
_LEAST_SLOPE = 0.05


def calibrate(logits: Floats, item: Ints, prior: Floats) -> tuple[float, float]:
    """The factors of softmax(a * logits + b * prior) that best foresee some held-out clicks."""
    case = np.arange(len(item))
    seen = np.array([logits[case, item].sum(), prior[item].sum()])

    def fit(factors: Floats) -> tuple[float, Floats]:
        chances = softmax(factors[0] * logits + factors[1] * prior)
        loss = -np.log(chances[case, item] + 1e-300).sum()
        return loss + _PULL / 2 * np.square(factors - _USUAL).sum(), chances

    factors = _USUAL
    loss, chances = fit(factors)
    for _ in range(_MOST_STEPS):
        weighted = chances * logits
        means = np.array([weighted.sum(axis=1), chances @ prior])
        mixed = weighted.sum(axis=0) @ prior
        squares = [[np.vdot(weighted, logits), mixed], [mixed, chances.sum(axis=0) @ prior**2]]
        gradient = means.sum(axis=1) - seen + _PULL * (factors - _USUAL)
        step = np.linalg.solve(squares - means @ means.T + _PULL * np.eye(2), -gradient)
        while np.abs(step).max() > 1e-3 and (trial := fit(factors + step))[0] > loss:
            step /= 2
        if np.abs(step).max() <= 1e-3:
            break
        factors, (loss, chances) = factors + step, trial
    return max(float(factors[0]), _LEAST_SLOPE), float(factors[1])
