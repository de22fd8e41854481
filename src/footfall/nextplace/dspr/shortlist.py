"""Each query's preference, and the places worth scoring, from the visitor's earlier steps alone."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from footfall.kernels import Bools, Floats, Ints, frozen, kernel
from footfall.nextplace.dspr.lore import Lore
from footfall.nextplace.ground import Ground
from footfall.nextplace.method import HISTORY
from footfall.nextplace.steps import Queries, Steps

WIDTH = 256
_MOST_OWN = 144
_LIKED, _LIKED_AMONG = 32, 1_024  # the best liked of the busiest places
_HALF_WEIGHT = 16  # steps back at which a stay counts half, in ordering the visitor's places


class Shortlists(NamedTuple):
    """A row for each query, with the visitor's likeliest places first."""

    taste: Floats  # the visitor's factors
    place: Ints  # -1 fills the row
    stays: Ints  # the visitor's own there
    steps_back: Ints  # to the latest of those; 0 if there is none


def shortlists(lore: Lore, ground: Ground, steps: Steps, queries: Queries) -> Shortlists:
    known, asked = len(lore.stays), len(queries.stop)
    first = np.maximum(queries.first, queries.stop - HISTORY)
    edges, own, stays, back = _own_places(steps.place, first, queries.stop, len(ground.x))
    counts = csr_matrix((stays, own, edges), (asked, len(ground.x)))
    taste = lore.factorisation.fold_in(counts[:, :known])
    among = lore.busiest[:_LIKED_AMONG]
    liking, top = taste @ lore.factorisation.items[among].T, min(_LIKED, len(among))
    liked = among[np.sort(np.argpartition(-liking, top - 1, axis=1)[:, :top], axis=1)]
    here, has_past = np.full(asked, known), queries.stop > first
    here[has_past] = steps.place[queries.stop[has_past] - 1]
    onward = np.where((here < known)[:, None], lore.onward[np.minimum(here, known - 1)], -1)
    busiest = lore.busiest[~ground.sensitive[lore.busiest]][:WIDTH]
    wanted = lore.busiest[np.isin(lore.busiest, ground.wanted)][:WIDTH]
    others = np.hstack([onward, np.tile(wanted, (asked, 1)), liked, np.tile(busiest, (asked, 1))])
    return Shortlists(taste, *_fill(edges, own, stays, back, frozen(others), ground.sensitive))


@kernel
def _own_places(place: Ints, first: Ints, stop: Ints, places: int) -> tuple[Ints, Ints, Ints, Ints]:
    """Edges by query, and in each: place, stays and steps back, the often and lately seen first."""
    edges, size = np.zeros(len(stop) + 1, np.int64), np.minimum(stop - first, places).sum()
    own, stays, back = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size, np.int64)
    count, latest, weight = np.zeros(places, np.int64), np.zeros(places, np.int64), np.zeros(places)
    for query in range(len(stop)):
        low = high = edges[query]
        for ago in range(1, stop[query] - first[query] + 1):
            there = place[stop[query] - ago]
            if count[there] == 0:
                own[high], latest[there], weight[there] = there, ago, 0.0
                high += 1
            count[there] += 1
            weight[there] += 1 / (ago + _HALF_WEIGHT)
        found = own[low:high].copy()
        for at, position in enumerate(np.argsort(-weight[found])):
            there = found[position]
            own[low + at], stays[low + at], back[low + at] = there, count[there], latest[there]
            count[there] = 0
        edges[query + 1] = high
    return edges, own[: edges[-1]], stays[: edges[-1]], back[: edges[-1]]


@kernel
def _fill(
    edges: Ints, own: Ints, stays: Ints, back: Ints, others: Ints, sensitive: Bools
) -> tuple[Ints, Ints, Ints]:
    shape = len(others), WIDTH
    place, listed = np.full(shape, -1, np.int32), np.full(len(sensitive), -1)
    own_stays, steps_back = np.zeros(shape, np.int16), np.zeros(shape, np.int16)
    for query in range(len(others)):
        slot = 0
        for row in range(edges[query], edges[query + 1]):
            listed[own[row]] = query
            if slot < _MOST_OWN:
                place[query, slot], own_stays[query, slot] = own[row], stays[row]
                steps_back[query, slot] = back[row]
                slot += 1
        for other in others[query]:
            if slot < WIDTH and other >= 0 and not sensitive[other] and listed[other] != query:
                place[query, slot], listed[other] = other, query
                slot += 1
    return place, own_stays, steps_back
