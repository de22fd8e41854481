"""CobWeb for numbers (Fisher 1987; Gennari, Langley and Fisher 1989), on running sums."""

import math
from typing import NamedTuple

import numpy as np

from footfall.kernels import Floats, Ints, inner, kernel

_NORMAL = 1 / (2 * math.sqrt(math.pi))
_NONE, _ROOT = -1, 0


class Tree(NamedTuple):
    """A node's moments are its count, its sums and its sums of squares. Node 0 is the root."""

    moments: Floats
    child: Ints  # the first
    sibling: Ints  # the next

    def children(self, node: int) -> list[int]:
        found, each = [], int(self.child[node])
        while each != _NONE:
            found.append(each)
            each = int(self.sibling[each])
        return found


def as_moments(points: Floats) -> Floats:
    return np.column_stack([np.ones(len(points)), points, points**2])


def category_utility(classes: Floats, acuity: float) -> float:
    """Of a partition, from each class's moments. No deviation counts as less than `acuity`.

    >>> low, high = as_moments(np.array([[0.0], [2]])), as_moments(np.array([[6.0], [8]]))
    >>> round(category_utility(np.array([low.sum(0), high.sum(0)]), 0.5), 4)
    0.0964
    """
    return _partition_utility(np.vstack([classes.sum(axis=0), classes]), acuity)


def grow(points: Floats, acuity: float, cutoff: float) -> Tree:
    """Sort points into a tree, one by one. A leaf divides only for a utility of `cutoff`."""
    moments = as_moments(points)
    nodes = 2 * len(points) + 2
    tree = Tree(np.zeros((nodes, moments.shape[1])), np.full(nodes, _NONE), np.full(nodes, _NONE))
    _grow(tree, moments, acuity, cutoff)
    return tree


@inner
def _worth(moments: Floats, first: int, second: int, third: int, acuity: float) -> float:
    """For three nodes as one: count × the sum of 1 / deviation. Node -1 is always empty."""
    count, width = moments[first, 0] + moments[second, 0] + moments[third, 0], moments.shape[1] // 2
    total = 0.0
    for at in range(1, width + 1):
        mean = (moments[first, at] + moments[second, at] + moments[third, at]) / count
        squares = moments[first, at + width] + moments[second, at + width]
        variance = (squares + moments[third, at + width]) / count - mean * mean
        total += 1 / math.sqrt(max(variance, acuity * acuity))
    return float(count * total)


@inner
def _utility(classes_worth: float, parent_worth: float, count: float, classes: int) -> float:
    return _NORMAL * (classes_worth - parent_worth) / count / classes


@kernel
def _partition_utility(parent_and_classes: Floats, acuity: float) -> float:
    moments = np.zeros((len(parent_and_classes) + 1, parent_and_classes.shape[1]))
    for node in range(len(parent_and_classes)):
        _add(moments, node, parent_and_classes, node)
    total = 0.0
    for node in range(1, len(parent_and_classes)):
        total += _worth(moments, node, _NONE, _NONE, acuity)
    parent = _worth(moments, _ROOT, _NONE, _NONE, acuity)
    return _utility(total, parent, moments[_ROOT, 0], len(parent_and_classes) - 1)


@inner
def _add(moments: Floats, node: int, others: Floats, other: int) -> None:
    for at in range(moments.shape[1]):
        moments[node, at] += others[other, at]


@inner
def _attach(tree: Tree, parent: int, node: int) -> None:
    tree.sibling[node], tree.child[parent] = tree.child[parent], node


@inner
def _detach(tree: Tree, parent: int, node: int) -> None:
    if tree.child[parent] == node:
        tree.child[parent] = tree.sibling[node]
        return
    before = tree.child[parent]
    while tree.sibling[before] != node:
        before = tree.sibling[before]
    tree.sibling[before] = tree.sibling[node]


@inner
def _take(tree: Tree, copy_of: int) -> int:
    """Unused nodes are a list that hangs from the root's sibling."""
    node = tree.sibling[_ROOT]
    tree.sibling[_ROOT], tree.child[node] = tree.sibling[node], _NONE
    for at in range(tree.moments.shape[1]):
        tree.moments[node, at] = tree.moments[copy_of, at]
    return int(node)


class _Hosts(NamedTuple):
    """A node's children, as homes for a point."""

    classes: int
    worth: float
    best: int
    best_gain: float
    second: int
    second_gain: float


@inner
def _hosts(tree: Tree, node: int, point: int, acuity: float) -> _Hosts:
    classes, worth, best, best_gain, second, second_gain = 0, 0.0, _NONE, -np.inf, _NONE, -np.inf
    child = tree.child[node]
    while child != _NONE:
        own = _worth(tree.moments, child, _NONE, _NONE, acuity)
        gain = _worth(tree.moments, child, point, _NONE, acuity) - own
        if gain > best_gain:
            best, best_gain, second, second_gain = child, gain, best, best_gain
        elif gain > second_gain:
            second, second_gain = child, gain
        classes, worth, child = classes + 1, worth + own, tree.sibling[child]
    return _Hosts(classes, worth, best, best_gain, second, second_gain)


@inner
def _step_down(tree: Tree, node: int, point: int, acuity: float) -> int:
    """The child that takes the point, after the best of four moves; or none, for a new class."""
    moments = tree.moments
    parent, count = _worth(moments, node, _NONE, _NONE, acuity), moments[node, 0]
    alone = _worth(moments, point, _NONE, _NONE, acuity)
    while True:
        classes, worth, best, gain, second, second_gain = _hosts(tree, node, point, acuity)
        join = _utility(worth + gain, parent, count, classes)
        found = _utility(worth + alone, parent, count, classes + 1)
        others, merge, split = worth - _worth(moments, best, _NONE, _NONE, acuity), -np.inf, -np.inf
        if classes > 2:
            merged = _worth(moments, best, second, point, acuity)
            merged -= _worth(moments, second, _NONE, _NONE, acuity)
            merge = _utility(others + merged, parent, count, classes - 1)
        if tree.child[best] != _NONE:
            below = _hosts(tree, best, point, acuity)
            opened = others + below.worth + max(below.best_gain, second_gain)
            split = _utility(opened, parent, count, classes + below.classes - 1)
        if join >= max(found, merge, split):
            return best
        if found >= max(merge, split):
            _attach(tree, node, _take(tree, point))
            return _NONE
        _detach(tree, node, best)
        if merge >= split:
            _detach(tree, node, second)
            both = _take(tree, best)
            _add(moments, both, moments, second)
            _attach(tree, both, best)
            _attach(tree, both, second)
            _attach(tree, node, both)
            return both
        while tree.child[best] != _NONE:
            child = tree.child[best]
            _detach(tree, best, child)
            _attach(tree, node, child)
        tree.sibling[best], tree.sibling[_ROOT] = tree.sibling[_ROOT], best


@kernel
def _grow(tree: Tree, points: Floats, acuity: float, cutoff: float) -> None:
    moments = tree.moments
    point = len(moments) - 2  # a spare node holds the point that is being placed
    for node in range(point - 1):
        tree.sibling[node] = node + 1
    for row in range(len(points)):
        for at in range(points.shape[1]):
            moments[point, at] = points[row, at]
        node = int(np.int64(_ROOT))  # as a literal, it would have every helper compiled twice
        while node != _NONE and tree.child[node] != _NONE:
            _add(moments, node, moments, point)
            node = _step_down(tree, node, point, acuity)
        if node == _NONE:
            continue
        if moments[node, 0] > 0:
            apart = _worth(moments, node, _NONE, _NONE, acuity)
            apart += _worth(moments, point, _NONE, _NONE, acuity)
            together = _worth(moments, node, point, _NONE, acuity)
            if _utility(apart, together, moments[node, 0] + 1, 2) >= cutoff:
                _attach(tree, node, _take(tree, node))
                _attach(tree, node, _take(tree, point))
        _add(moments, node, moments, point)
