"""What `auto` blends: a short list of candidates, and each kind of evidence for them."""

from typing import NamedTuple

import numpy as np

from footfall.kernels import Floats, Ints
from footfall.recommend.companions import Companions, Reach, companions
from footfall.recommend.habits import HABITS, habits
from footfall.recommend.methods import remembered, visitor_votes
from footfall.recommend.neighbours import nearest, top_positions, votes
from footfall.recommend.tastes import kin, lift, likeness
from footfall.recommend.visit import Visit

_ERA = 1 / 30
_NEXT = Reach(seeds=2, pull=0.2, holders=400, steps=10, fading=0.8, backwards=0.2, era=1e9)
_AROUND = Reach(seeds=12, pull=0.8, holders=60, steps=12, fading=0.85, backwards=0.7, era=_ERA)
_WIDE = Reach(seeds=40, pull=0.97, holders=40, steps=8, fading=0.9, backwards=1.0, era=_ERA)
_NEAR = Reach(seeds=12, pull=0.8, holders=40, steps=8, fading=0.85, backwards=0.7, era=_ERA)
_LIKE_VISITS = 150
_TREND_ROWS = (500, 5_000)
_TASTE_ROWS = 300
_SHORT_LIST = 40  # from each source of candidates


class Signal(NamedTuple):
    floor: float | None  # a signal x enters the blend as log(1 + x / floor), or else as it is
    prior: float  # its weight where there are too few visits to learn one
    is_learned: bool = True


SIGNALS = {
    "next": Signal(0.01, 0.6),
    "around": Signal(0.002, 0.1),
    "wide": Signal(0.002, 0.05),
    "onward": Signal(0.002, 0.15),
    "visits": Signal(0.02, 0.2),
    "sto": Signal(0.02, 0.1),
    "sclt": Signal(0.02, 0.1),
    "sflt": Signal(0.02, 0.1),
    "trend": Signal(1.0, 0.05),
    "season": Signal(1.0, 0.05),
    "popular": Signal(1.0, 0.05),
    "habit": Signal(0.2, 0.3),
    "lately": Signal(0.2, 0.1),
    "hour": Signal(0.2, 0.3),
    "routine": Signal(0.2, 0.5),
    "had": Signal(None, 0.3),
    "here": Signal(None, -1.0),
    "last": Signal(None, -0.5),
    "alike": Signal(None, 0.7),
    "closest": Signal(None, 0.7),
    "lift": Signal(None, 0.2),
    "taste": Signal(None, 0.1),
    # People rate what lies next to a disappointment too, so the data would call it a like.
    "shunned": Signal(0.002, -0.15, is_learned=False),
}
_IS_LOGGED = np.array([signal.floor is not None for signal in SIGNALS.values()])
_FLOORS = np.array([[signal.floor] for signal in SIGNALS.values() if signal.floor], np.float32)


class Evidence(NamedTuple):
    item: Ints  # the candidates
    signals: Floats  # a row for each, in the order of SIGNALS
    goes_with: dict[str, Companions]  # by signal


def gather(visit: Visit, threshold: float, top: int) -> Evidence:
    shelf, liked = visit.memory.visits, visit.item[visit.weight > 0]
    asked = {"next": (visit.liked, _NEXT), "around": (visit.liked, _AROUND), "wide": (liked, _WIDE)}
    near = {
        name: companions(shelf, seeds, visit.view, reach) for name, (seeds, reach) in asked.items()
    }
    sources = {name: each.scores for name, each in near.items()}
    around = sources["around"]
    second = top_positions(around, around > 0, _NEAR.seeds)
    sources |= {
        "onward": companions(shelf, second, visit.view, _NEAR, around[second]).scores,
        "visits": _votes_of_visits(visit),
        "sto": visitor_votes(visit, remembered(visit, "sto", threshold)),
        "sclt": visitor_votes(visit, remembered(visit, "sclt", threshold)),
        "sflt": votes(visit.memory.visitors, *visit.like_visitors_lately),
        "trend": _trend(visit, _TREND_ROWS[0]),
        "season": _trend(visit, _TREND_ROWS[1]),
    }
    own = habits(visit) if visit.memory.settings.repeats else None
    item = _candidates(visit, list(sources.values()), own, top)
    found = {name: scores[item] for name, scores in sources.items()}
    found |= dict(zip(HABITS, _of_candidates(own, visit, item), strict=True))
    found["alike"], found["closest"] = likeness(visit, item)
    found["lift"] = lift(visit, visit.liked[-_AROUND.seeds :], _AROUND.pull, item)
    found["taste"] = lift(visit, liked[-_TASTE_ROWS:], 0.99, item)
    found["popular"], found["shunned"] = visit.fans[item], _shunned(visit, item, found["around"])
    signals = np.array([found[name] for name in SIGNALS], np.float32)
    signals[_IS_LOGGED] = np.log1p(np.maximum(signals[_IS_LOGGED], 0) / _FLOORS)
    return Evidence(item, signals.T, near)


def _candidates(visit: Visit, sources: list[Floats], own: Floats | None, top: int) -> Ints:
    allowed = visit.allowed
    lists = [kin(visit), top_positions(visit.fans, allowed, max(top, _SHORT_LIST))]
    lists += [top_positions(scores, allowed, _SHORT_LIST, 0.0) for scores in sources]
    if own is not None:
        lists.append(visit.whole.item[np.argsort(-own.sum(axis=0))[: 2 * _SHORT_LIST]])
    is_listed = np.zeros(len(allowed), bool)
    is_listed[np.concatenate(lists)] = True
    return np.flatnonzero(is_listed & allowed)


def _of_candidates(own: Floats | None, visit: Visit, item: Ints) -> Floats:
    columns = np.zeros((len(HABITS), len(item)))
    if own is not None:
        _, at, source = np.intersect1d(item, visit.whole.item, True, return_indices=True)
        columns[:, at] = own[:, source]
    return columns


def _votes_of_visits(visit: Visit) -> Floats:
    shelf = visit.memory.visits
    vector, cosine = nearest(shelf, visit.current, visit.view, _LIKE_VISITS)
    apart = np.abs(vector - visit.view.before) / (_ERA * len(shelf.time))
    return votes(shelf, vector, (cosine / (1 + apart)).astype(np.float32))


def _trend(visit: Visit, rows: int) -> Floats:
    """Likes among the rows just before the visit."""
    shelf = visit.memory.visits
    end = shelf.edges[visit.view.before]
    window = slice(max(0, end - rows), end)
    likes = np.bincount(shelf.item[window], shelf.weight[window] > 0, len(visit.allowed))
    return likes.astype(np.float32)


def _shunned(visit: Visit, item: Ints, around_likes: Floats) -> Floats:
    """How much more each item goes with the visit's dislikes than with its likes."""
    disliked = visit.current.item[visit.current.weight < 0]
    if len(disliked) == 0:
        return np.zeros(len(item))
    around = companions(visit.memory.visits, disliked, visit.view, _AROUND).scores[item]
    share = len(disliked) / len(visit.current.item)
    return share * around - (1 - share) * around_likes
