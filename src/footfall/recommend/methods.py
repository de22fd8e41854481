"""The source's methods: which of a visitor's rows choose their neighbours."""

import numpy as np

from footfall.kernels import Bools, Floats, Ints
from footfall.recommend.neighbours import Neighbours, nearest, top_positions, votes
from footfall.recommend.visit import Visit

LENGTHS = (1, 3, 6, 16)  # where each band of visit lengths begins
THRESHOLDS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
SOURCE_THRESHOLDS = (0.3, 0.3, 0.9, 0.9)  # by band, until some are learned
TIE_BREAK = 1e-6


def length_band(visit: Visit) -> int:
    return sum(len(visit.current.item) >= length for length in LENGTHS[1:])


def remembered(visit: Visit, method: str, threshold: float) -> Bools:
    """The rows that a method goes by. A name that ends in 0 leaves the current visit out."""
    match method.removesuffix("0"):
        case "sto" | "gcm":
            rows = visit.age == 0
        case "sllt":
            rows = visit.age <= visit.memory.settings.last_visits
        case "sclt":
            rows = (visit.age == 0) | (visit.likeness > threshold)
        case "popular":
            rows = visit.age < 0
        case _:
            rows = visit.age >= 0
    return np.asarray(rows & (visit.age > 0) if method.endswith("0") else rows)


def visitor_votes(visit: Visit, rows: Bools) -> Floats:
    return votes(visit.memory.visitors, *visit.like_visitors(rows))


def like_visits(visit: Visit) -> Neighbours:
    return nearest(visit.memory.visits, visit.current, visit.view, visit.memory.settings.neighbours)


def method_votes(visit: Visit, method: str, threshold: float) -> Floats:
    """A score for every item, which is 0 where the method has nothing to say."""
    if method == "popular":
        return visit.fans / np.float32(max(1, len(visit.memory.visitors.time)))
    if method != "gcm":
        return visitor_votes(visit, remembered(visit, method, threshold))
    shelf, (vector, cosine) = visit.memory.visits, like_visits(visit)
    alike = visit.cosine_max(shelf.edges[vector], shelf.edges[vector + 1], shelf.item, shelf.weight)
    # Only the latest items are paired, so a long visit may do better by its plain cosine.
    return votes(shelf, vector, np.maximum(alike, cosine).astype(np.float32))


def best_by_votes(visit: Visit, method: str, threshold: float, top: int) -> tuple[Ints, Floats]:
    """Items and their scores. Popular ones fill a list that the neighbours leave short."""
    filling = visit.fans * np.float32(TIE_BREAK / max(1, visit.fans.max()))
    scores = method_votes(visit, method, threshold) + filling
    item = top_positions(scores, visit.allowed, top)
    return item, scores[item]
