"""The baselines: most popular, the visitor's most frequent, and Markov with back-off.

Each mixes sources from the most personal to the most general. A source with n observations of k
places keeps n / (n + k) of the probability that is left, and passes on the rest (Witten-Bell).
Markov's sources are the visitor's own moves from here, everyone's, the visitor's places, and
popularity; `frequent` has the last two, and `popular` the last.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from footfall.kernels import Bools, Floats, Ints, in_threads, inner, ints, joined, kernel
from footfall.nextplace.steps import Steps
from footfall.venue.tree import Tree
from footfall.venue.venue import Venue

POPULAR, FREQUENT, MARKOV = range(3)
METHODS = {"markov": MARKOV, "frequent": FREQUENT, "popular": POPULAR}
HISTORY = 2_000  # a visitor's latest steps that count


class Counts(NamedTuple):
    """Everyone's steps. Moves from place p are rows move_edges[p] to move_edges[p + 1]."""

    stays: Ints
    move_edges: Ints
    move_to: Ints
    moves: Ints

    def check(self, places: int) -> None:
        """Kernels do not check bounds, so counts from a file are checked here."""
        edges, moves = self.move_edges, len(self.moves)
        sizes_fit = (len(self.stays), len(edges), len(self.move_to)) == (places, places + 1, moves)
        in_order = sizes_fit and (np.diff(edges, prepend=0, append=moves) >= 0).all()
        if not in_order or ((self.move_to < 0) | (self.move_to >= places)).any():
            raise ValueError("its counts do not fit its places")

    def widened(self, places: int) -> "Counts":
        """For a venue that has since gained places."""
        extra = (0, places - len(self.stays))
        return self._replace(
            stays=np.pad(self.stays, extra), move_edges=np.pad(self.move_edges, extra, "edge")
        )


class Queries(NamedTuple):
    """For each, the steps from `first` up to `stop` are the visitor's past."""

    first: Ints
    stop: Ints
    day: Ints  # for leaving out places that have no tenant then


class _Model(NamedTuple):
    counts: Counts
    method: int
    popular: Ints  # places, the most popular first
    standing: Ints  # each place's position in that order
    popularity: Floats
    tree: Tree
    sensitive: Bools
    may_repeat: bool
    tenancies: Ints  # rows of place, first day, last day


def count_steps(steps: Steps, known: Bools, places: int) -> Counts:
    rows = np.flatnonzero(steps.follows & known)
    keys = pl.Series("key", steps.place[rows - 1] * places + steps.place[rows])
    moves = keys.value_counts().sort("key")
    origin, destination = np.divmod(ints(moves["key"]), max(1, places))
    edges = np.searchsorted(origin, np.arange(places + 1))
    return Counts(
        np.bincount(steps.place[known], minlength=places), edges, destination, ints(moves["count"])
    )


class Baseline:
    def __init__(self, method: str, counts: Counts, venue: Venue, may_repeat: bool) -> None:
        sensitive = venue.places["sensitive"].to_numpy(writable=True)
        offered = np.where(sensitive, 0, counts.stays)
        popular = np.argsort(-offered, kind="stable")
        standing, popularity = np.argsort(popular), offered / max(1, offered.sum())
        tenancies = np.column_stack([np.arange(len(venue)), *venue.tenancies])[
            venue.has_tenant_dates
        ]
        self._model = _Model(
            counts,
            METHODS[method],
            popular,
            standing,
            popularity,
            venue.tree,
            sensitive,
            may_repeat,
            tenancies,
        )

    def top(self, steps: Steps, queries: Queries, count: int) -> tuple[Ints, Ints, Floats]:
        """query, place and probability: the best `count` places for each query, in order."""
        count = min(count, len(self._model.popular))
        parts = in_threads(
            lambda a, b: _tops(self._model, steps, queries, a, b, count), len(queries.first)
        )
        query, place, score = joined(parts)
        return query, place, score

    def ranks(self, steps: Steps, queries: Queries) -> Ints:
        """The rank among all places of the step that came next; 0 if it was not offered."""
        parts = in_threads(
            lambda a, b: _ranks(self._model, steps, queries, a, b), len(queries.first)
        )
        return np.concatenate(parts)


class _Scores(NamedTuple):
    """Places that differ from plain popularity. `listed` names them, so that resets are cheap."""

    listed: Ints
    is_listed: Bools
    score: Floats
    tally: Floats


@kernel
def _blank(places: int) -> _Scores:
    return _Scores(
        np.empty(places, np.int64), np.zeros(places, np.bool_), np.zeros(places), np.zeros(places)
    )


@inner
def _note(scores: _Scores, count: int, place: int, amount: float) -> int:
    scores.tally[place] += amount
    if not scores.is_listed[place]:
        scores.listed[count], scores.is_listed[place], scores.score[place] = place, True, 0.0
        count += 1
    return count


@inner
def _mix_in(scores: _Scores, count: int, left: float) -> float:
    """Move the tallied source into the scores. Returns the probability that is left."""
    total = 0.0
    for place in scores.listed[:count]:
        total += scores.tally[place] + (scores.tally[place] > 0)
    share = left / total if total else 0.0
    for place in scores.listed[:count]:
        scores.score[place] += share * scores.tally[place]
        left -= share * scores.tally[place]
        scores.tally[place] = 0.0
    return left


@inner
def _score(
    model: _Model, steps: Steps, first: int, stop: int, scores: _Scores
) -> tuple[int, float]:
    """Fill `scores`. Returns how many are listed, and the weight of popularity for the rest."""
    count, left, first = 0, 1.0, max(first, stop - HISTORY)
    if stop == first:
        return count, left
    here, counts = steps.place[stop - 1], model.counts
    for step in range(first, stop):
        count = _note(scores, count, steps.place[step], 0.0)  # so that listed means been there
    if model.method == MARKOV:
        for step in range(first + 1, stop):
            if steps.place[step - 1] == here and steps.follows[step]:
                scores.tally[steps.place[step]] += 1
        left = _mix_in(scores, count, left)
        for move in range(counts.move_edges[here], counts.move_edges[here + 1]):
            place = counts.move_to[move]
            if scores.is_listed[place] or not model.sensitive[place]:
                count = _note(scores, count, place, float(counts.moves[move]))
        left = _mix_in(scores, count, left)
    if model.method != POPULAR:
        for step in range(first, stop):
            scores.tally[steps.place[step]] += 1
        left = _mix_in(scores, count, left)
    for place in scores.listed[:count]:
        scores.score[place] += left * model.popularity[place]
    if not model.may_repeat:
        # Staying put is no move, and nor is going to a zone round this place or a part of it.
        for at in range(model.tree.first[here], model.tree.last[here] + 1):
            count = _rule_out(scores, count, model.tree.order[at])
        zone = model.tree.parent[here]
        while zone >= 0:
            count, zone = _rule_out(scores, count, zone), model.tree.parent[zone]
    return count, left


@inner
def _rule_out_vacant(model: _Model, day: int, scores: _Scores, count: int) -> int:
    for row in range(len(model.tenancies) if day >= 0 else 0):
        if not model.tenancies[row, 1] <= day <= model.tenancies[row, 2]:
            count = _rule_out(scores, count, model.tenancies[row, 0])
    return count


@inner
def _rule_out(scores: _Scores, count: int, place: int) -> int:
    count = _note(scores, count, place, 0.0)
    scores.score[place] = 0.0
    return count


@inner
def _beats(model: _Model, score: float, place: int, other_score: float, other: int) -> bool:
    return score > other_score or (
        score == other_score and model.standing[place] < model.standing[other]
    )


@kernel
def _ranks(model: _Model, steps: Steps, queries: Queries, low: int, high: int) -> Ints:
    scores, ranks = _blank(len(model.popular)), np.zeros(high - low, np.int64)
    for query in range(low, high):
        count, left = _score(model, steps, queries.first[query], queries.stop[query], scores)
        count = _rule_out_vacant(model, queries.day[query], scores, count)
        target = steps.place[queries.stop[query]]
        own = scores.score[target] if scores.is_listed[target] else left * model.popularity[target]
        # First as if no place were listed, by bisection, and then corrected for those that are.
        ahead, behind = 0, len(model.popular)
        while ahead < behind:
            middle = (ahead + behind) // 2
            place = model.popular[middle]
            if _beats(model, left * model.popularity[place], place, own, target):
                ahead = middle + 1
            else:
                behind = middle
        for place in scores.listed[:count]:
            ahead += _beats(model, scores.score[place], place, own, target)
            ahead -= _beats(model, left * model.popularity[place], place, own, target)
            scores.is_listed[place] = False
        ranks[query - low] = ahead + 1 if own > 0 else 0
    return ranks


@kernel
def _tops(
    model: _Model, steps: Steps, queries: Queries, low: int, high: int, top: int
) -> tuple[Ints, Ints, Floats]:
    scores, size = _blank(len(model.popular)), (high - low) * top
    asked, places, chances = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size)
    found = 0
    for query in range(low, high):
        count, left = _score(model, steps, queries.first[query], queries.stop[query], scores)
        count = _rule_out_vacant(model, queries.day[query], scores, count)
        total, unlisted = left if model.popularity[model.popular[0]] else 0.0, 0
        for place in scores.listed[:count]:
            total += scores.score[place] - left * model.popularity[place]
        for place in model.popular:
            if unlisted == top:
                break
            if not scores.is_listed[place]:
                count, unlisted = _note(scores, count, place, 0.0), unlisted + 1
                scores.score[place] = left * model.popularity[place]
        began = found
        for place in scores.listed[:count]:
            scores.is_listed[place] = False
            score, at = scores.score[place], found
            while at > began and _beats(
                model, score, place, scores.score[places[at - 1]], places[at - 1]
            ):
                at -= 1
            if score > 0 and at < began + top:
                found = min(found + 1, began + top)
                for later in range(found - 1, at, -1):
                    places[later] = places[later - 1]
                places[at] = place
        for row in range(began, found):
            asked[row], chances[row] = query, min(1.0, scores.score[places[row]] / total)
    return asked[:found], places[:found], chances[:found]
