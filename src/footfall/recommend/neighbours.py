"""Asking a shelf: whose vectors are like this one, and what else do they hold?

Each question reads a bounded number of entries, those nearest in time, however long the log is.
"""

from typing import NamedTuple

import numpy as np

from footfall.kernels import Bools, Floats, Ints, inner, kernel
from footfall.recommend.shelf import Shelf, Vector
from footfall.recommend.similarity import first_from

_ENTRIES_READ = 20_000  # in all, to find neighbours
_HOLDERS = (20, 500)  # the fewest and the most read for one item
_VOTES_EACH = 1_000  # a neighbour's latest items


class View(NamedTuple):
    """What one visit may see of a shelf."""

    own: int  # the visitor's own position, or -1
    before: int  # vectors from here...
    after: int  # ...up to here are hidden


class Neighbours(NamedTuple):
    vector: Ints
    similarity: Floats


def nearest(
    shelf: Shelf, query: Vector, view: View, count: int, barred: Ints | None = None
) -> Neighbours:
    """The vectors with the greatest cosine, if it is above zero. `barred` are visitors."""
    each = min(max(_ENTRIES_READ // max(1, len(query.item)), _HOLDERS[0]), _HOLDERS[1])
    vector, cosine = _cosines(shelf, *query, view, each)
    allowed = shelf.visitor[vector] != view.own
    if barred is not None:
        allowed &= ~np.isin(shelf.visitor[vector], barred)
    best = top_positions(cosine, allowed, count, above=0.0)
    return Neighbours(vector[best], cosine[best])


@inner
def in_view(shelf: Shelf, item: int, view: View, most: int) -> tuple[int, int, int, int]:
    """An item's holders nearest in time: a stretch before the hidden ones, and one after."""
    low, high = shelf.item_edges[item], shelf.item_edges[item + 1]
    before = first_from(shelf.holder, low, high, view.before)
    after = first_from(shelf.holder, before, high, view.after)
    later = min(high - after, max(most // 2, most - (before - low)))
    return max(low, before - (most - later)), before, after, after + later


@kernel
def _cosines(
    shelf: Shelf, item: Ints, weight: Floats, view: View, each: int
) -> tuple[Ints, Floats]:
    most, size = min(len(item) * each, len(shelf.time)), 2
    while size < 2 * most:
        size *= 2
    slots = np.zeros(size, np.int32)  # a hash table, since vectors may number millions
    found, sums = np.empty(most, np.int32), np.zeros(most, np.float32)
    count, squares = 0, 1e-12
    for each_weight in weight:
        squares += each_weight**2
    for asked in range(len(item)):
        low, before, after, high = in_view(shelf, item[asked], view, each)
        share = weight[asked] / np.sqrt(squares)
        for step in range(before - low + high - after):
            at = low + step if low + step < before else low + step - before + after
            vector = shelf.holder[at]
            slot = vector * 40_503 & (size - 1)
            while slots[slot] and found[slots[slot] - 1] != vector:
                slot = (slot + 1) & (size - 1)
            if slots[slot] == 0:
                found[count] = vector
                count += 1
                slots[slot] = count
            sums[slots[slot] - 1] += share * shelf.unit_weight[at]
    return found[:count], sums[:count]


@kernel
def votes(shelf: Shelf, vector: Ints, similarity: Floats) -> Floats:
    """For every item, the neighbours' mean liking of it, weighted by their similarity."""
    scores, total = np.zeros(len(shelf.item_edges) - 1, np.float32), 1e-12
    for each in similarity:
        total += each
    for at in range(len(vector)):
        low, high = shelf.edges[vector[at]], shelf.edges[vector[at] + 1]
        low, say = max(low, high - _VOTES_EACH), np.float32(similarity[at] / total)
        item, weight = shelf.item[low:high], shelf.weight[low:high]
        for entry in range(len(item)):
            scores[np.uint32(item[entry])] += say * weight[entry]  # unsigned: no test for wrapping
    return scores


def top_positions(scores: Floats, allowed: Bools, count: int, above: float = -np.inf) -> Ints:
    """The positions of the highest allowed scores, best first. Ties go to the earlier."""
    return _top_positions(scores, allowed, count, above)


@kernel
def _top_positions(scores: Floats, allowed: Bools, count: int, least: float) -> Ints:
    best, kept = np.empty(min(count, len(scores)), np.int64), 0
    for at in range(len(scores)):
        if scores[at] > least and allowed[at]:
            kept = min(kept + 1, len(best))
            slot = kept - 1
            while slot > 0 and scores[best[slot - 1]] < scores[at]:
                best[slot] = best[slot - 1]
                slot -= 1
            best[slot] = at
            if kept == len(best):
                least = scores[best[-1]]
    return best[:kept]
