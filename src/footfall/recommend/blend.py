"""Weighing the signals: a softmax over each visit's candidates, fitted to what came next."""

from collections.abc import Sequence

import numpy as np

from footfall.kernels import Floats
from footfall.recommend.signals import SIGNALS
from footfall.recommend.visit import Visit

# A signal's weight is its row times the visit's situation.
PRIOR = np.array([[signal.prior, 0, 0] for signal in SIGNALS.values()])
# In cases' worth of evidence.
_TRUST = np.array([[3.0 if signal.is_learned else 1e9] * 3 for signal in SIGNALS.values()])
_ROUNDS = 20


def situation(visit: Visit) -> Floats:
    """One, the visit's length, and how much came before it."""
    earlier = len(visit.whole.item) - len(visit.current.item)
    return np.array([1, np.log1p(len(visit.current.item)) / 2 - 0.7, np.log1p(earlier) / 4 - 0.7])


def fit_blend(lessons: Sequence[tuple[Floats, Floats, Floats]]) -> Floats:
    """By Newton's method, from each case's signals, situation, and candidates' shares of truth."""
    lessons = [lesson for lesson in lessons if lesson[2].any()]
    if not lessons:
        return PRIOR
    signals, situations, truths = zip(*lessons, strict=True)
    sizes = np.array([len(truth) for truth in truths])
    firsts, context = sizes.cumsum() - sizes, np.array(situations)
    rows, truth = np.concatenate(signals), np.concatenate(truths)
    mass = np.add.reduceat(truth, firsts)

    def loss_and_chances(weights: Floats) -> tuple[float, Floats]:
        own = np.repeat((context @ weights.T).astype(np.float32), sizes, axis=0)
        scores = np.einsum("rs,rs->r", rows, own).astype(np.float64)
        scores -= np.repeat(np.maximum.reduceat(scores, firsts), sizes)
        scores -= np.repeat(np.log(np.add.reduceat(np.exp(scores), firsts)), sizes)
        penalty = (_TRUST * (weights - PRIOR) ** 2).sum() / 2
        return penalty - (truth * scores).sum(), np.exp(scores)

    weights = PRIOR
    loss, chances = loss_and_chances(weights)
    wanted = np.add.reduceat(rows * truth[:, None], firsts)
    for _ in range(_ROUNDS):
        weighted = rows * chances[:, None].astype(np.float32)
        means = np.add.reduceat(weighted, firsts)
        gradient = (mass[:, None] * means - wanted).T @ context + _TRUST * (weights - PRIOR)
        squares = [
            weighted[at : at + len(own)].T @ own for at, own in zip(firsts, signals, strict=True)
        ]
        spread = (np.array(squares) - means[:, :, None] * means[:, None, :]) * mass[:, None, None]
        pairs = context[:, :, None] * context[:, None, :]
        curve = np.tensordot(spread, pairs, (0, 0)).transpose(0, 2, 1, 3).reshape(PRIOR.size, -1)
        step = np.linalg.solve(curve + np.diag(_TRUST.ravel()), gradient.ravel())
        for length in 0.5 ** np.arange(10):
            tried = weights - length * step.reshape(PRIOR.shape)
            new_loss, new_chances = loss_and_chances(tried)
            if new_loss < loss:
                break
        gain = loss - new_loss
        if gain > 0:
            weights, loss, chances = tried, new_loss, new_chances
        if gain < 0.05:
            break
    return weights
