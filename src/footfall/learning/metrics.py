"""Measures of a ranking, and of a yes-or-no answer."""

import numpy as np

from footfall.kernels import Bools, Floats, Ints


def ranking_metrics(ranks: Ints) -> dict[str, float]:
    """From the rank that the right answer had in each case. 0 means it had none.

    >>> ranking_metrics(np.array([1, 2, 0, 8]))
    {'acc@1': 0.25, 'acc@5': 0.5, 'acc@10': 0.75, 'mrr': 0.40625}
    """
    found = ranks[ranks > 0]
    hits = {f"acc@{top}": float((found <= top).sum() / len(ranks)) for top in (1, 5, 10)}
    return hits | {"mrr": float(reciprocal(ranks).mean())}


def reciprocal(ranks: Ints) -> Floats:
    return np.asarray((ranks > 0) / np.maximum(ranks, 1))


def margin_of_mean(values: Floats | Bools, groups: Ints) -> float | None:
    """Half the width of a mean's 95% interval, where the values of one group may go together.

    >>> round(margin_of_mean(np.array([0.0, 0.0, 1.0, 1.0]), np.array([1, 2, 3, 4])), 2)
    0.57
    >>> round(margin_of_mean(np.array([0.0, 0.0, 1.0, 1.0]), np.array([1, 1, 2, 2])), 2)
    0.98
    """
    distinct, group = np.unique(groups, return_inverse=True)
    if (count := len(distinct)) < 2:
        return None
    excess = np.bincount(group, values - values.mean())
    return float(1.96 * np.sqrt(excess @ excess * count / (count - 1)) / len(values))


def binary_metrics(answers: Bools, chances: Floats) -> dict[str, float]:
    """Precision, recall and F1 are of the true class, at a probability above one half.

    >>> binary_metrics(np.array([True, True, False, False]), np.array([0.9, 0.4, 0.4, 0.1]))
    {'accuracy': 0.75, 'precision': 1.0, 'recall': 0.5, 'f1': 0.6666666666666666, 'auc': 0.875}
    """
    said = chances > 0.5
    hits, yeses = int((said & answers).sum()), int(answers.sum())
    noes = np.sort(chances[~answers])
    beaten = np.searchsorted(noes, chances[answers]) + np.searchsorted(
        noes, chances[answers], "right"
    )
    return {
        "accuracy": float((said == answers).mean()),
        "precision": hits / max(1, int(said.sum())),
        "recall": hits / max(1, yeses),
        "f1": 2 * hits / max(1, int(said.sum()) + yeses),
        "auc": float(beaten.sum() / 2 / max(1, yeses * len(noes))),
    }
