"""Measures of a ranking."""

from footfall.kernels import Ints


def ranking_metrics(ranks: Ints) -> dict[str, float]:
    """From the rank that the right answer had in each case. 0 means it had none.

    >>> import numpy as np
    >>> ranking_metrics(np.array([1, 2, 0, 8]))
    {'acc@1': 0.25, 'acc@5': 0.5, 'acc@10': 0.75, 'mrr': 0.40625}
    """
    found = ranks[ranks > 0]
    hits = {f"acc@{top}": float((found <= top).sum() / len(ranks)) for top in (1, 5, 10)}
    return hits | {"mrr": float((1 / found).sum() / len(ranks))}
