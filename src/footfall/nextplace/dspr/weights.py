"""The network's weights: their shapes, and where training sets out from."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from footfall.nextplace.dspr.inputs import MOST_NAMED
from footfall.nextplace.dspr.lore import FACTORS

Weights = dict[str, Any]

SIZE = 32  # of a vector
HEADS = 6  # of attention over steps
KEY = 8
_RELATIONS, _HIDDEN = 16, 64
_CLOCK, _SPAN, _WAY = 15, 6, 8  # how many numbers describe an hour, an interval and a distance
_TABLES = ("place", "category")

# The inputs and outputs of each fully connected layer. `network.py` says what they are.
_LAYERS = {
    "preference": (FACTORS + 1, SIZE),
    "time": (_CLOCK, SIZE),
    "interval": (_SPAN + 1, SIZE),
    "distance": (_WAY, SIZE),
    "gates": (SIZE, 3 * SIZE),
    "memory": (SIZE, 3 * SIZE),
    "ask": (2 * SIZE + FACTORS + _CLOCK + _SPAN + 3, _HIDDEN),
    "query": (_HIDDEN, HEADS * KEY),
    "key": (2 * SIZE, HEADS * KEY),
    "relation": (_RELATIONS, _RELATIONS),
    "regard": (_HIDDEN, _RELATIONS * HEADS),
    "aspect": (_HIDDEN, SIZE),
    "decision": (_HIDDEN + 2 * SIZE, SIZE + _HIDDEN),
    "candidate": (FACTORS + 1, SIZE),
    "first": (SIZE + _SPAN + _WAY + 3 * HEADS + 7, _HIDDEN),
    "second": (_HIDDEN, SIZE),
    "score": (SIZE, 1),
}


def shapes(places: int, categories: int) -> dict[str, tuple[int, ...]]:
    """Tables grow in few steps, so that venues of like size share a compiled network."""
    rows = min(places + 1, MOST_NAMED), categories
    tables = {name: (_roomy(count), SIZE) for name, count in zip(_TABLES, rows, strict=True)}
    return tables | _LAYERS | {f"{name}_bias": shape[1:] for name, shape in _LAYERS.items()}


def first_weights(places: int, categories: int) -> Weights:
    random, weights = np.random.default_rng(0), {}
    for name, shape in shapes(places, categories).items():
        spread = shape[0] ** -0.5 if name in _LAYERS else 0.1 if name in _TABLES else 0.0
        weights[name] = random.normal(0, spread, shape).astype(np.float32)
    weights["score_bias"] -= 4  # most candidates are wrong
    return weights


def checked_weights(saved: Mapping[str, Any], places: int, categories: int) -> Weights:
    wanted = shapes(places, categories)
    weights = {name: saved[name].astype(np.float32) for name in wanted}
    if any(w.shape != wanted[name] or not np.isfinite(w).all() for name, w in weights.items()):
        raise ValueError("its weights do not fit its network")
    return weights


def _roomy(rows: int) -> int:
    size = 256
    while size < rows:
        size *= 2
    return size
