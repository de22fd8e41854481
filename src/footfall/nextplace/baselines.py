"""The baselines: most popular, the visitor's most frequent, and Markov with back-off.

Each mixes sources from the most personal to the most general. A source with n observations of k
places keeps n / (n + k) of the probability that is left, and passes on the rest (Witten-Bell).
Markov's sources are the visitor's own moves from here, everyone's, the visitor's places, and
popularity; `frequent` has the last two, and `popular` the last.
"""

from pathlib import Path
from typing import ClassVar, NamedTuple, Self

import numpy as np

from footfall.kernels import Bools, Floats, Ints, inner, kernel
from footfall.nextplace.counts import Counts
from footfall.nextplace.ground import Ground
from footfall.nextplace.method import HISTORY, Guesses, Lesson
from footfall.nextplace.steps import Queries, Steps, sealed

_POPULAR, _FREQUENT, _MARKOV = range(3)


class Popular:
    _sources: ClassVar = _POPULAR

    def __init__(self, counts: Counts, ground: Ground) -> None:
        self._counts, self.stays = sealed(counts), counts.stays
        self._offered = max(1, int(counts.stays[~ground.sensitive].sum()))

    @classmethod
    def learn(cls, lesson: Lesson) -> Self:
        return cls(lesson.counts, lesson.ground)

    def guess(self, ground: Ground, steps: Steps, queries: Queries) -> Guesses:
        return _guess(self._counts, self._sources, self._offered, ground.sensitive, steps, queries)

    def save(self, folder: Path) -> None:
        np.savez(folder / "counts.npz", allow_pickle=False, **self._counts._asdict())

    @classmethod
    def load(cls, folder: Path, ground: Ground, categories: int) -> Self:
        with np.load(folder / "counts.npz", allow_pickle=False) as saved:
            counts = Counts(**{name: saved[name].astype(np.int64) for name in saved})
        counts.check(len(ground.x))
        return cls(counts, ground)


class Frequent(Popular):
    _sources: ClassVar = _FREQUENT


class Markov(Popular):
    _sources: ClassVar = _MARKOV


class _Scores(NamedTuple):
    """Places that differ from plain popularity. `listed` names them, so that resets are cheap."""

    listed: Ints
    is_listed: Bools
    score: Floats
    tally: Floats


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
    counts: Counts,
    sources: int,
    sensitive: Bools,
    steps: Steps,
    first: int,
    stop: int,
    scores: _Scores,
) -> tuple[int, float]:
    """Fill `scores`. Returns how many are listed, and the weight of popularity for the rest."""
    count, left, here = 0, 1.0, steps.place[stop - 1]
    for step in range(first, stop):
        count = _note(scores, count, steps.place[step], 0.0)  # so that listed means been there
    if sources == _MARKOV:
        for step in range(first + 1, stop):
            if steps.place[step - 1] == here and steps.follows[step]:
                scores.tally[steps.place[step]] += 1
        left = _mix_in(scores, count, left)
        if here < len(counts.stays):
            for move in range(counts.move_edges[here], counts.move_edges[here + 1]):
                place = counts.move_to[move]
                if scores.is_listed[place] or not sensitive[place]:
                    count = _note(scores, count, place, float(counts.moves[move]))
        left = _mix_in(scores, count, left)
    for step in range(first, stop):
        scores.tally[steps.place[step]] += 1
    return count, _mix_in(scores, count, left)


@kernel
def _guess(
    counts: Counts, sources: int, offered: int, sensitive: Bools, steps: Steps, queries: Queries
) -> Guesses:
    places, asked = len(sensitive), len(queries.stop)
    scores = _Scores(
        np.empty(places, np.int64), np.zeros(places, np.bool_), np.zeros(places), np.zeros(places)
    )
    firsts, size = np.maximum(queries.first, queries.stop - HISTORY), 0
    for query in range(asked):
        past = queries.stop[query] - firsts[query]
        here = steps.place[queries.stop[query] - 1] if past else places
        onward = here < len(counts.stays) and counts.move_edges[here + 1] - counts.move_edges[here]
        size += min(places, past + onward)
    guesses = Guesses(
        np.zeros(asked + 1, np.int64), np.empty(size, np.int64), np.empty(size), np.ones(asked)
    )
    for query in range(asked):
        count, left, row = 0, 1.0, guesses.edges[query]
        if sources != _POPULAR and firsts[query] < queries.stop[query]:
            count, left = _score(
                counts, sources, sensitive, steps, firsts[query], queries.stop[query], scores
            )
        for place in scores.listed[:count]:
            is_offered = place < len(counts.stays) and not sensitive[place]
            share = counts.stays[place] / offered if is_offered else 0.0
            guesses.place[row], guesses.chance[row] = place, scores.score[place] + left * share
            scores.is_listed[place] = False
            row += 1
        guesses.edges[query + 1], guesses.left[query] = row, left
    return guesses
