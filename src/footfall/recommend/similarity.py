"""How alike two items are, and two visits: Generalised Cosine Max."""

import numpy as np

from footfall.kernels import Floats, Ints, inner, kernel
from footfall.recommend.knowledge import Graph, Knowledge


def item_similarity(
    knowledge: Knowledge, first: Ints, second: Ints, depth: int, weights: Floats | None = None
) -> Floats:
    """For each pair: the share of attributes in common × the weighted likeness of their values.

    Linked items are compared a level at a time, each pair once, so cycles cost nothing more.
    """
    graph = knowledge.graph
    first, second = first.astype(np.int64), second.astype(np.int64)
    even = np.ones(len(knowledge.attributes))
    pairs: Ints = np.empty(0, np.int64)
    below: Floats = np.empty(0)
    if depth > 0 and knowledge.has_links and len(first):
        pairs = np.unique(_linked_pairs(graph, first, second))
        below = item_similarity(knowledge, *np.divmod(pairs, len(graph.edges)), depth - 1)
    return _compare(graph, first, second, even if weights is None else weights, pairs, below)


def similarity_table(
    knowledge: Knowledge, rows: Ints, columns: Ints, depth: int, weights: Floats | None = None
) -> Floats:
    first, second = np.repeat(rows, len(columns)), np.tile(columns, len(rows))
    flat = item_similarity(knowledge, first, second, depth, weights)
    return flat.reshape(len(rows), len(columns))


@inner
def _pair_key(graph: Graph, one: int, other: int) -> int:
    return np.int64(min(one, other)) * len(graph.edges) + max(one, other)  # type: ignore[return-value]


@kernel
def _linked_pairs(graph: Graph, first: Ints, second: Ints) -> Ints:
    found, count = np.empty(0, np.int64), 0
    for is_filling in range(2):
        found, count = np.empty(count, np.int64), 0
        for pair in range(len(first)):
            for i in range(graph.edges[first[pair]], graph.edges[first[pair] + 1]):
                if graph.link[i] < 0:
                    continue
                for j in range(graph.edges[second[pair]], graph.edges[second[pair] + 1]):
                    if graph.link[j] >= 0 and graph.attribute[i] == graph.attribute[j]:
                        if is_filling:
                            found[count] = _pair_key(graph, graph.link[i], graph.link[j])
                        count += 1
    return found


@inner
def _best_matches(
    graph: Graph, own: tuple[int, int], other: tuple[int, int], pairs: Ints, below: Floats
) -> float:
    """The sum, over one item's values of an attribute, of the other item's closest."""
    total = 0.0
    for i in range(own[0], own[1]):
        best = 0.0
        for j in range(other[0], other[1]):
            apart = abs(graph.position[i] - graph.position[j])
            if not np.isnan(apart):
                best = max(best, 1 - apart)
            elif graph.symbol[i] == graph.symbol[j]:
                best = 1.0
            elif len(pairs) and graph.link[i] >= 0 and graph.link[j] >= 0:
                key = _pair_key(graph, graph.link[i], graph.link[j])
                best = max(best, below[first_from(pairs, 0, len(pairs), key)])
        total += best
    return total


@inner
def first_from(values: Ints, low: int, high: int, least: int) -> int:
    """The first position in a sorted stretch whose value is `least` or more."""
    while low < high:
        middle = (low + high) // 2
        if values[middle] < least:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _compare(
    graph: Graph, first: Ints, second: Ints, weights: Floats, pairs: Ints, below: Floats
) -> Floats:
    similar = np.zeros(len(first))
    for pair in range(len(first)):
        i, i_end = graph.edges[first[pair]], graph.edges[first[pair] + 1]
        j, j_end = graph.edges[second[pair]], graph.edges[second[pair] + 1]
        shared = either = 0
        total = weight = 0.0
        while i < i_end or j < j_end:
            is_firsts = j == j_end or (i < i_end and graph.attribute[i] < graph.attribute[j])
            attribute = graph.attribute[i if is_firsts else j]
            i_from, j_from = i, j
            while i < i_end and graph.attribute[i] == attribute:
                i += 1
            while j < j_end and graph.attribute[j] == attribute:
                j += 1
            either += 1
            if i > i_from and j > j_from:
                matched = _best_matches(graph, (i_from, i), (j_from, j), pairs, below)
                matched += _best_matches(graph, (j_from, j), (i_from, i), pairs, below)
                total += weights[attribute] * matched / (i - i_from + j - j_from)
                weight += weights[attribute]
                shared += 1
        if first[pair] == second[pair]:
            similar[pair] = 1.0
        elif weight > 0:
            similar[pair] = shared / either * total / weight
    return similar


def cosine_max(similar: Floats, own: Floats, others: Floats, edges: Ints) -> Floats:
    """Generalised Cosine Max of one rating vector with several, which lie end to end.

    `similar` has a row for each of `own` and a column for each of `others`.

    >>> similar = np.array([[1.0, 0.5], [0.8, 0.5]])
    >>> cosine_max(similar, np.ones(2), np.ones(2), np.array([0, 2])).round(2).tolist()
    [0.75]
    """
    return _cosine_max(similar, own.astype(np.float64), others.astype(np.float64), edges)


@inner
def _partner(similar: Floats, own: float, others: Floats, low: int, high: int) -> int:
    """The most similar of the others. Between equals, the one that adds most."""
    best = low
    for column in range(low + 1, high):
        if (similar[column], own * others[column]) > (similar[best], own * others[best]):
            best = column
    return best


@kernel
def _cosine_max(similar: Floats, own: Floats, others: Floats, edges: Ints) -> Floats:
    left = similar.copy()  # -1 once either item is paired
    cosines, partner = np.zeros(len(edges) - 1), np.zeros(len(own), np.int64)
    for vector in range(len(cosines)):
        low, high = edges[vector], edges[vector + 1]
        partner[:] = low
        total, taken = 0.0, low
        for _ in range(min(len(own), high - low)):
            best, chosen = (-1.0, 0.0), 0
            for row in range(len(own)):
                if partner[row] == taken:
                    partner[row] = _partner(left[row], own[row], others, low, high)
                if partner[row] >= 0:
                    pair = (left[row, partner[row]], own[row] * others[partner[row]])
                    if pair > best:
                        best, chosen = pair, row
            total += best[0] * best[1]
            taken, partner[chosen] = partner[chosen], -1
            left[:, taken] = -1.0
        norms = np.sqrt(_squares(own, 0, len(own)) * _squares(others, low, high))
        cosines[vector] = total / norms if norms > 0 else 0.0
    return cosines


@inner
def _squares(values: Floats, low: int, high: int) -> float:
    total = 0.0
    for at in range(low, high):
        total += values[at] ** 2
    return total
