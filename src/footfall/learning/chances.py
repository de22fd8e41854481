"""From scores to probabilities."""

import numpy as np

from footfall.kernels import Floats


def sigmoid(logits: Floats) -> Floats:
    """
    >>> round(float(sigmoid(np.array(2.17 - 1.53))), 3)
    0.655
    """
    chances: Floats = 0.5 + 0.5 * np.tanh(0.5 * logits)
    return chances


def softmax(scores: Floats) -> Floats:
    odds: Floats = np.exp(scores - scores.max(axis=-1, keepdims=True, initial=-np.inf))
    odds /= odds.sum(axis=-1, keepdims=True)
    return odds
