"""Sparse vectors of liked items, kept in order of time and indexed by item."""

from typing import NamedTuple

import numpy as np

from footfall.kernels import Floats, Ints, kernel


class Shelf(NamedTuple):
    """One vector for each visit, or for each visitor. Items stay in the order they were had."""

    edges: Ints
    item: Ints
    weight: Floats
    source: Ints  # the latest of the log's rows behind each entry
    time: Ints  # by vector
    visitor: Ints  # by vector
    item_edges: Ints  # into the next three, which list the vectors that hold each item
    holder: Ints
    entry: Ints
    unit_weight: Floats  # divided by its vector's norm


class Vector(NamedTuple):
    item: Ints
    weight: Floats


def build_shelf(
    edges: Ints, item: Ints, weight: Floats, time: Ints, visitor: Ints, items: int
) -> Shelf:
    order = np.argsort(time, kind="stable")
    edges, item, weight, source = distinct(edges[order], edges[order + 1], item, weight, items)
    by_item = _by_item(edges, item, weight, items)
    return Shelf(edges, item, weight, source, time[order], visitor[order], *by_item)


def as_vector(item: Ints, weight: Floats, items: int) -> Vector:
    return Vector(*distinct(np.array([0]), np.array([len(item)]), item, weight, items)[1:3])


@kernel
def distinct(
    lows: Ints, highs: Ints, item: Ints, weight: Floats, items: int
) -> tuple[Ints, Ints, Floats, Ints]:
    """Each stretch of rows with an item once, at its latest weight × the root of its count."""
    edges, slot = np.zeros(len(lows) + 1, np.int64), np.zeros(items, np.int32)
    most = (highs - lows).sum()
    kept, source = np.empty(most, np.int32), np.empty(most, np.int32)
    weights = np.zeros(most, np.float32)
    count = 0
    for vector in range(len(lows)):
        for row in range(lows[vector], highs[vector]):
            if slot[item[row]] <= edges[vector]:
                kept[count] = item[row]
                count += 1
                slot[item[row]] = count
            weights[slot[item[row]] - 1] += 1
            source[slot[item[row]] - 1] = row
        edges[vector + 1] = count
    for entry in range(count):
        weights[entry] = np.sqrt(weights[entry]) * weight[source[entry]]
    return edges, kept[:count], weights[:count], source[:count]


@kernel
def _by_item(
    edges: Ints, item: Ints, weight: Floats, items: int
) -> tuple[Ints, Ints, Ints, Floats]:
    item_edges = np.zeros(items + 2, np.int64)
    for code in item:
        item_edges[code + 2] += 1
    for code in range(items):
        item_edges[code + 2] += item_edges[code + 1]
    holder, entries = np.empty(len(item), np.int32), np.empty(len(item), np.int32)
    unit_weight = np.empty(len(item), np.float32)
    for vector in range(len(edges) - 1):
        squares = 1e-12
        for entry in range(edges[vector], edges[vector + 1]):
            squares += weight[entry] ** 2
        for entry in range(edges[vector], edges[vector + 1]):
            at = item_edges[item[entry] + 1]
            holder[at], entries[at] = vector, entry
            unit_weight[at] = weight[entry] / np.sqrt(squares)
            item_edges[item[entry] + 1] += 1
    return item_edges[:-1], holder, entries, unit_weight
