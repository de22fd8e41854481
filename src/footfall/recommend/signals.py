"""What `auto` blends: a short list of candidates, and each kind of evidence for them."""

from typing import NamedTuple

import numpy as np

from footfall.kernels import Floats, Ints, ranges
from footfall.recommend.methods import like_visits, remembered, visitor_votes
from footfall.recommend.neighbours import companions, top_positions, votes
from footfall.recommend.visit import Visit

_SEEDS, _HOLDERS, _REACH = 16, 100, 12
_STEPS = np.arange(-_REACH, _REACH + 1)
# What comes right after the latest items, and what lies round any of them.
_FADING = np.array(
    [np.where(_STEPS > 0, 1, 0.5) * 0.7 ** np.abs(_STEPS), 0.93 ** np.abs(_STEPS)], np.float32
) * (_STEPS != 0)
_PULLS = np.array([0.6, 0.92])[:, None] ** np.arange(_SEEDS)[::-1]
_TREND_ROWS = (1_000, 10_000)
_LIKED_COMPARED, _KIN_VALUES, _KIN_EACH = 5, 6, 8
_SHORT_LIST = 40  # from each source of candidates


class Signal(NamedTuple):
    floor: float  # a signal x enters the blend as log(1 + x / floor)
    prior: float  # its weight where there are too few visits to learn one


SIGNALS = {
    "next": Signal(0.003, 0.4),
    "around": Signal(0.003, 0.3),
    "visits": Signal(0.02, 0.3),
    "sto": Signal(0.02, 0.1),
    "sclt": Signal(0.02, 0.1),
    "sflt": Signal(0.02, 0.1),
    "trend": Signal(1.0, 0.1),
    "season": Signal(1.0, 0.1),
    "popular": Signal(1.0, 0.05),
    "habit": Signal(0.2, 0.3),
    "lately": Signal(0.2, 0.2),
    "alike": Signal(1.0, 1.0),
    "closest": Signal(1.0, 1.0),
    "here": Signal(1.0, -2.0),
    "last": Signal(1.0, -2.0),
}
_FLOORS = np.array([signal.floor for signal in SIGNALS.values()], np.float32)


class Evidence(NamedTuple):
    item: Ints  # the candidates
    signals: Floats  # a row for each, in the order of SIGNALS
    goes_with: Ints  # the visit's item that it most often goes with
    most_like: Ints  # the visit's item that it is most like, or -1


def gather(visit: Visit, threshold: float, top: int) -> Evidence:
    memory, seeds = visit.memory, visit.liked[-_SEEDS:]
    pulls = _PULLS[:, _SEEDS - len(seeds) :]
    pulls = pulls / np.maximum(pulls.sum(axis=1, keepdims=True), 1)
    near, goes_with = companions(memory.visits, seeds, pulls, visit.view, _HOLDERS, _FADING)
    sources = [
        *np.ascontiguousarray(near.T),
        votes(memory.visits, *like_visits(visit)),
        *(visitor_votes(visit, remembered(visit, m, threshold)) for m in ("sto", "sclt", "sflt")),
        *(_trend(visit, rows) for rows in _TREND_ROWS),
        visit.fans,
        *_habits(visit),
    ]
    is_candidate = np.zeros(len(memory.catalogue), bool)
    is_candidate[_kin(visit)] = True
    for scores in sources:
        best = top_positions(scores, visit.allowed, _SHORT_LIST)
        is_candidate[best[scores[best] > 0]] = True
    is_candidate[top_positions(visit.fans, visit.allowed, max(top, _SHORT_LIST))] = True
    item = np.flatnonzero(is_candidate & visit.allowed)
    alike, closest, most_like = _likeness(visit, item)
    is_here = np.zeros(len(is_candidate), bool)
    is_here[visit.current.item] = True
    is_last = is_here[item] & (item == (visit.item[-1] if len(visit.item) else -1))
    columns = [*(scores[item] for scores in sources), alike, closest, is_here[item], is_last]
    signals = np.log1p(np.maximum(np.array(columns, np.float32).T, 0) / _FLOORS)
    return Evidence(item, signals, goes_with[item], most_like)


def _trend(visit: Visit, rows: int) -> Floats:
    """Likes among the rows just before the visit."""
    shelf = visit.memory.visits
    end = shelf.edges[visit.view.before]
    window = slice(max(0, end - rows), end)
    liked = shelf.item[window][shelf.weight[window] > 0]
    return np.bincount(liked, minlength=len(visit.allowed)).astype(np.float32)


def _habits(visit: Visit) -> list[Floats]:
    """The visitor's own earlier likes: over all visits, and mostly the last few."""
    habits = np.zeros((2, len(visit.allowed)), np.float32)
    if visit.memory.settings.repeats:
        earlier = visit.age > 0
        for habit, fading in zip(habits, (0.98, 0.7), strict=True):
            kept = visit.weight[earlier] * fading ** visit.age[earlier]
            np.add.at(habit, visit.item[earlier], kept.astype(np.float32))
    return list(habits)


def _kin(visit: Visit) -> Ints:
    """Items that share the visit's rarest values. This is how a new item gets on the list."""
    knowledge, liked = visit.memory.catalogue.knowledge, visit.liked[-_LIKED_COMPARED:]
    edges = knowledge.graph.edges
    symbols, counts = np.unique(
        knowledge.graph.symbol[ranges(edges[liked], edges[liked + 1])[1]], return_counts=True
    )
    weight = visit.attribute_weights[knowledge.symbol_attribute[symbols]]
    telling = counts * weight * visit.memory.impacts.rarity(symbols, visit.era)
    symbols = symbols[np.argsort(-telling, kind="stable")[:_KIN_VALUES]]
    edges, holders = visit.memory.holders
    stop = np.minimum(edges[symbols + 1], edges[symbols] + _KIN_EACH)
    return holders[ranges(edges[symbols], stop)[1]]


def _likeness(visit: Visit, item: Ints) -> tuple[Floats, Floats, Ints]:
    liked = visit.liked[-_LIKED_COMPARED:]
    if len(liked) == 0:
        return np.zeros(len(item)), np.zeros(len(item)), np.full(len(item), -1)
    similar = visit.similarity(liked, item)
    similar[liked[:, None] == item] = 0
    return similar.mean(axis=0), similar.max(axis=0), liked[similar.argmax(axis=0)]
