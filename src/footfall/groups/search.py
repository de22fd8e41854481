"""Growing groups from valid pairs.

Subsets of a valid group are valid, so a group is extended only by visitors who could extend its
parent. AGP takes the groups level by level, and VG-Growth goes depth first. Two short cuts let
both find maximal and closed groups without visiting their subsets:

- If a group with a whole tail of its candidates still qualifies, nothing in between can.
- If adding a pivot changes nothing for some candidates, no group of those alone can.
"""

from typing import NamedTuple, cast

import numpy as np

from footfall.errors import InputError
from footfall.groups.graph import (
    Graph,
    Slots,
    Test,
    add_member,
    are_same,
    copy_slot,
    make_slots,
    pair_of,
    score_of,
    start_alone,
)
from footfall.groups.pairs import WEIGHT_SLACK, Intervals
from footfall.kernels import Floats, Ints, inner, kernel
from footfall.options import GroupOptions

_MAXIMAL, _CLOSED, _ALL = range(3)
_KEEP = {"maximal": _MAXIMAL, "closed": _CLOSED, "all": _ALL}
_USUAL_LIMIT = 100_000  # groups, beyond the number of valid pairs
_WORK_A_GROUP = 600
# Slots. As NumPy integers, since Numba compiles a function again for each plain constant.
_GROUP, _TAIL, _TRIAL, _CHECK = cast(list[int], np.arange(4))
_SAME_SCORE = 1e-11


class TooManyGroupsError(InputError):
    """The result would explode."""


class Found(NamedTuple):
    """Group k is members[edges[k]:edges[k + 1]], in order."""

    edges: Ints
    members: Ints
    score: Floats


def search(graph: Graph, test: Test, options: GroupOptions) -> Found:
    limit = options.max_groups or _USUAL_LIMIT + len(graph.pair) // 2
    by_level = options.algorithm in ("agp", "atgp")
    work = _WORK_A_GROUP * max(limit, _USUAL_LIMIT)
    finished, edges, members, scores = _search(
        graph, test, _KEEP[options.keep], by_level, limit, work
    )
    if not finished:
        keep = "Use --keep maximal, change" if options.keep != "maximal" else "Change"
        raise TooManyGroupsError(
            f"There are too many overlapping groups to list (the limit is {limit:,}). {keep} "
            "--max-distance, or raise --min-duration, --min-weight or --max-groups."
        )
    return Found(edges, members, scores)


def close_intervals(graph: Graph, test: Test, found: Found) -> Intervals:
    return Intervals(*_close_intervals(graph, test, found.edges, found.members))


@inner
def _load(graph: Graph, test: Test, slots: Slots, members: Ints) -> None:
    start_alone(slots, _GROUP)
    for count in range(1, len(members)):
        add_member(graph, test, slots, _GROUP, members[:count], members[count])


@inner
def _with(
    graph: Graph, test: Test, slots: Slots, base: int, slot: int, members: Ints, new: int
) -> float:
    """The score of a group with one more, left in `slot`; 0 if that is not valid."""
    copy_slot(slots, base, slot)
    if not add_member(graph, test, slots, slot, members, new):
        return 0.0
    score = score_of(test, slots, slot)
    return score if score >= test.min_score - WEIGHT_SLACK else 0.0


@inner
def _is_beaten(keep: int, score: float, extended: float) -> bool:
    """Whether a supergroup's score rules a group out."""
    return extended > 0 and (
        keep == _MAXIMAL or (keep == _CLOSED and extended >= score - _SAME_SCORE)
    )


@inner
def _take_tail(
    graph: Graph,
    test: Test,
    slots: Slots,
    keep: int,
    score: float,
    tail: Ints,
    group: Ints,
    size: int,
) -> int:
    """Append candidates from the last back while each beats the group. Returns how many."""
    copy_slot(slots, _GROUP, _TAIL)
    for taken in range(len(tail)):
        new = tail[len(tail) - 1 - taken]
        if not _is_beaten(
            keep, score, _with(graph, test, slots, _TAIL, _TRIAL, group[: size + taken], new)
        ):
            return taken
        copy_slot(slots, _TRIAL, _TAIL)
        group[size + taken] = new
    return len(tail)


@kernel
def _in_branching_order(
    graph: Graph,
    test: Test,
    slots: Slots,
    keep: int,
    group: Ints,
    size: int,
    options: Ints,
    scores: Floats,
    barred: int,
) -> int:
    """Sort the candidates, the most troublesome first. Returns how many need a branch."""
    ease = scores / (1 + scores)
    for one in range(len(options)):
        for other in options[barred:]:
            ease[one] += pair_of(graph, options[one], other) >= 0
    slots.work[0] += len(options) * (len(options) - barred)
    pivot, branches = options[ease.argmax()], len(options) - barred
    for one in range(barred, len(options) if keep != _ALL else 0):
        group[size] = options[one]
        _with(graph, test, slots, _GROUP, _TRIAL, group[:size], options[one])
        takes_pivot = _with(graph, test, slots, _TRIAL, _CHECK, group[: size + 1], pivot) > 0
        if takes_pivot and are_same(slots, _TRIAL, _CHECK):
            ease[one] += 2 * len(options)
            branches -= 1
    for one in range(barred + 1, len(options)):  # an insertion sort compiles far faster
        while one > barred and ease[one - 1] > ease[one]:
            ease[one - 1], ease[one] = ease[one], ease[one - 1]
            options[one - 1], options[one] = options[one], options[one - 1]
            one -= 1
    return branches


@kernel
def _extensions(
    graph: Graph, test: Test, slots: Slots, members: Ints, options: Ints, barred: int
) -> tuple[Ints, Floats, int]:
    """The options that leave the group valid, its score with each, and how many were barred."""
    usable, scores = np.empty(len(options), np.int64), np.empty(len(options))
    count, still_barred = 0, 0
    for at in range(len(options)):
        usable[count] = options[at]
        scores[count] = _with(graph, test, slots, _GROUP, _TRIAL, members, options[at])
        if scores[count] > 0:
            count, still_barred = count + 1, still_barred + (at < barred)
    return usable[:count], scores[:count], still_barred


@inner
def _unbeaten(
    graph: Graph, test: Test, slots: Slots, keep: int, members: Ints, others: Ints
) -> float:
    """The score of the group with its tail, or 0 if one of the others beats it."""
    score = score_of(test, slots, _TAIL)
    for other in others:
        if _is_beaten(keep, score, _with(graph, test, slots, _TAIL, _TRIAL, members, other)):
            return 0.0
    return score


@kernel
def _expand(
    graph: Graph,
    test: Test,
    slots: Slots,
    keep: int,
    group: Ints,
    size: int,
    options: Ints,
    barred: int,
) -> tuple[float, int, float, Ints, int, int]:
    """Look at the group in group[:size]. Its first `barred` options are for other branches.

    Returns its score if it is a result; the size and score of a result with a tail, also in
    `group`; the options that can extend it, how many of those are barred, and how many branch.
    """
    _load(graph, test, slots, group[:size])
    score = score_of(test, slots, _GROUP) if size > 1 else np.inf
    usable, scores, barred = _extensions(graph, test, slots, group[:size], options, barred)
    own = score if size > 1 else 0.0
    for extended in scores:
        if _is_beaten(keep, score, extended):
            own = 0.0
    tail = usable[barred:]
    branches, taken = len(tail), _take_tail(graph, test, slots, keep, score, tail, group, size)
    if taken < len(tail) and keep != _ALL:
        branches = _in_branching_order(
            graph, test, slots, keep, group, size, usable, scores, barred
        )
        taken = _take_tail(graph, test, slots, keep, score, tail, group, size)
    with_tail = 0.0
    if taken:
        with_tail = _unbeaten(graph, test, slots, keep, group[: size + taken], usable[:-taken])
    return own, size + taken, with_tail, usable, barred, min(branches, len(tail) - taken)


@kernel
def _search(
    graph: Graph, test: Test, keep: int, by_level: bool, limit: int, most_work: int
) -> tuple[bool, Ints, Ints, Floats]:
    slots, visitors = make_slots(graph, 4), len(graph.edges) - 1
    group = np.empty(visitors + 1, np.int64)
    edges, members, scores = [0], [0][:0], [0.0][:0]
    # A node is a parent, the options it passed on, and which of them is the new member.
    nodes, taken = [(group[:0].copy(), group[:0].copy(), 0)][:0], 0
    next_root = 0
    while len(scores) <= limit and slots.work[0] <= most_work:
        if next_root < visitors and (by_level or len(nodes) == 0):
            group[0], size = next_root, 1
            options = graph.neighbour[graph.edges[next_root] : graph.edges[next_root + 1]]
            barred, next_root = int(np.searchsorted(options, next_root)), next_root + 1
        elif taken < len(nodes):
            parent, options, barred = nodes[taken] if by_level else nodes.pop()
            taken, size = taken + by_level, len(parent) + 1
            for at in range(size):
                group[at] = parent[at] if at < len(parent) else options[barred]
        else:
            return True, np.array(edges), np.array(members), np.array(scores)
        own, tail_size, with_tail, usable, barred, branches = _expand(
            graph, test, slots, keep, group, size, options, barred
        )
        for length, score in ((size, own), (tail_size, with_tail)):
            if score:
                for member in group[:length]:
                    members.append(member)
                edges.append(len(members))
                scores.append(score)
        parent = group[:size].copy()
        for branch in range(branches):
            nodes.append((parent, usable, barred + branch))
        slots.work[0] += 20 * branches
    return False, np.array(edges), np.array(members), np.array(scores)


@kernel
def _close_intervals(graph: Graph, test: Test, edges: Ints, members: Ints) -> tuple[Ints, Floats]:
    slots, ends, bounds = make_slots(graph, 1), np.zeros(len(edges), np.int64), [0.0][:0]
    for group in range(len(edges) - 1):
        _load(graph, test, slots, members[edges[group] : edges[group + 1]])
        for row in range(slots.counts[_GROUP, 0]):
            bounds.append(slots.bounds[_GROUP, 0, row, 0])
            bounds.append(slots.bounds[_GROUP, 0, row, 1])
        ends[group + 1] = len(bounds) // 2
    return ends, np.array(bounds).reshape(-1, 2)
