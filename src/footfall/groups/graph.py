"""The graph of valid pairs, and the interval algebra that gives any group's weight from it.

A group's close time is the intersection of its pairs', and its far time the union of theirs.
"""

from typing import NamedTuple

import numpy as np

from footfall.groups.pairs import (
    TIME_SLACK,
    WEIGHT_SLACK,
    Intervals,
    Pairs,
    append_interval,
    keep_long,
    weight_of,
)
from footfall.kernels import Bools, Floats, Ints, inner, kernel


class Graph(NamedTuple):
    """Visitor v's companions are neighbour[edges[v]:edges[v + 1]], in order, with their `pair`."""

    edges: Ints
    neighbour: Ints
    pair: Ints
    close: Intervals
    far: Intervals


class Test(NamedTuple):
    """What makes a group valid.

    Time may be cut into periods of `period` each. A group's score is then the share of the
    `chosen` periods in which it reaches `min_weight`. With one period the score is the weight.
    A period's span is what close time is divided by; 0 means close plus far.
    """

    min_duration: float
    min_weight: float
    spans: Floats
    chosen: Bools
    period: float
    min_score: float

    @classmethod
    def whole_log(cls, min_duration: float, min_weight: float, span: float) -> "Test":
        weight = float(min_weight)
        return cls(
            float(min_duration), weight, np.array([span], float), np.ones(1, bool), 0.0, weight
        )


class Slots(NamedTuple):
    """Room for several groups' intervals: bounds[slot, 0] is close, and bounds[slot, 1] far."""

    bounds: Floats
    counts: Ints
    work: Ints  # intervals handled so far


def build_graph(pairs: Pairs, visitors: int) -> Graph:
    own, other = np.append(pairs.first, pairs.second), np.append(pairs.second, pairs.first)
    order = np.argsort(own << 32 | other)
    edges = np.searchsorted(own[order], np.arange(visitors + 1))
    return Graph(edges, other[order], order % max(1, len(pairs.first)), pairs.close, pairs.far)


@kernel
def make_slots(graph: Graph, count: int) -> Slots:
    """No group has more intervals than all pairs together, and unused pages cost nothing."""
    room = max(len(graph.close.bounds), len(graph.far.bounds)) + 1
    return Slots(
        np.empty((count + 1, 2, room, 2)), np.zeros((count + 1, 2), np.int64), np.zeros(1, np.int64)
    )


@inner
def pair_of(graph: Graph, a: int, b: int) -> int:
    low, high = graph.edges[a], graph.edges[a + 1]
    at = low + np.searchsorted(graph.neighbour[low:high], b)
    return int(graph.pair[at]) if at < high and graph.neighbour[at] == b else -1


@inner
def start_alone(slots: Slots, slot: int) -> None:
    """One visitor is always close to themselves."""
    slots.bounds[slot, 0, 0, 0], slots.bounds[slot, 0, 0, 1] = -np.inf, np.inf
    slots.counts[slot, 0], slots.counts[slot, 1] = 1, 0


@inner
def copy_slot(slots: Slots, source: int, target: int) -> None:
    for kind in range(2):
        _copy(slots, source, target, kind)


@inner
def _copy(slots: Slots, source: int, target: int, kind: int) -> None:
    slots.counts[target, kind] = slots.counts[source, kind]
    for row in range(slots.counts[source, kind]):
        for side in range(2):
            slots.bounds[target, kind, row, side] = slots.bounds[source, kind, row, side]


@inner
def add_member(graph: Graph, test: Test, slots: Slots, slot: int, members: Ints, new: int) -> bool:
    """Turn the slot of a group into that of the group with one more. False if it is never close."""
    spare = len(slots.counts) - 1
    for member in members:
        pair = pair_of(graph, new, member)
        slots.work[0] += 2
        if pair < 0:
            return False
        for kind, intervals in enumerate((graph.close, graph.far)):
            own = slots.bounds[slot, kind, : slots.counts[slot, kind]]
            other = intervals.bounds[intervals.edges[pair] : intervals.edges[pair + 1]]
            result = slots.bounds[spare, kind]
            if kind == 0:
                count = keep_long(result, _intersect(own, other, result), test.min_duration)[0]
            else:
                count = _unite(own, other, result)
            slots.counts[spare, kind] = count
            slots.work[0] += (len(own) + len(other)) // 8
            _copy(slots, spare, slot, kind)
        if slots.counts[slot, 0] == 0:
            return False
    return True


@inner
def _intersect(one: Floats, other: Floats, result: Floats) -> int:
    i, j, count = 0, 0, 0
    while i < len(one) and j < len(other):
        start, end = max(one[i, 0], other[j, 0]), min(one[i, 1], other[j, 1])
        if end - start > TIME_SLACK:
            result[count, 0], result[count, 1] = start, end
            count += 1
        i, j = (i + 1, j) if one[i, 1] <= other[j, 1] else (i, j + 1)
    return count


@inner
def _unite(one: Floats, other: Floats, result: Floats) -> int:
    i, j, count = 0, 0, 0
    while i < len(one) or j < len(other):
        if j == len(other) or (i < len(one) and one[i, 0] <= other[j, 0]):
            count, i = append_interval(result, count, one[i, 0], one[i, 1]), i + 1
        else:
            count, j = append_interval(result, count, other[j, 0], other[j, 1]), j + 1
    return count


@inner
def score_of(test: Test, slots: Slots, slot: int) -> float:
    close, far = slots.bounds[slot, 0], slots.bounds[slot, 1]
    closes, fars = slots.counts[slot, 0], slots.counts[slot, 1]
    i, j, score = 0, 0, 0.0
    while i < closes:
        period = int(close[i, 0] // test.period) if test.period else 0
        begins, ends = period * test.period, (period + 1) * test.period or np.inf
        close_time, far_time = 0.0, 0.0
        while i < closes and close[i, 0] < ends:
            close_time, i = close_time + (close[i, 1] - close[i, 0]), i + 1
        while j < fars and far[j, 0] < ends:
            far_time, j = far_time + (far[j, 1] - far[j, 0]) * (far[j, 0] >= begins), j + 1
        weight = weight_of(close_time, far_time, test.spans[period])
        if not test.period:
            return weight
        score += test.chosen[period] and weight >= test.min_weight - WEIGHT_SLACK
    return score


@inner
def are_same(slots: Slots, one: int, other: int) -> bool:
    for kind in range(2):
        if slots.counts[one, kind] != slots.counts[other, kind]:
            return False
        for row in range(slots.counts[one, kind]):
            for side in range(2):
                if slots.bounds[one, kind, row, side] != slots.bounds[other, kind, row, side]:
                    return False
    return True
