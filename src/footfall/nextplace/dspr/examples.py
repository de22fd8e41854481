"""The steps that the network learns from, each with the lore of an earlier time.

Factors fitted to a step have seen its place, and would teach the network to trust them too much.
So the training period is cut into eras, and a step gets the lore of the eras before its own.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from footfall import progress
from footfall.kernels import Bools, Floats, Ints, joined
from footfall.learning.splits import sample
from footfall.nextplace.dspr.inputs import Batch, Encoder, blanked
from footfall.nextplace.dspr.lore import Lore
from footfall.nextplace.dspr.packing import Strips, pack
from footfall.nextplace.dspr.shortlist import Shortlists, shortlists
from footfall.nextplace.method import Lesson
from footfall.nextplace.steps import before, queries_for, rows_of

SLOTS = 32  # queries on a strip
_ERAS_BEGIN = (0.05, 0.2, 0.45, 0.7, 0.9)  # as shares of the steps; the last era is held out
_LEAST_HELD_OUT = 100
_AT_ONCE = 2_000
# One negative is drawn from each stretch of a shortlist. The likeliest mistakes come first, and
# their stretches are the shortest.
_STRETCHES = np.repeat([1, 2, 4, 8, 16, 32], [8, 4, 4, 4, 4, 4])
_STRETCH_OF_SLOT = np.repeat(_STRETCHES, _STRETCHES)


class Drawn(NamedTuple):
    """Each query's first candidate is the place that came next, and the rest are negatives."""

    batch: Batch
    counts: Bools
    offset: Floats  # added to the log-odds, it undoes the sampling


class Examples:
    def __init__(self, lesson: Lesson, without: Collection[str]) -> None:
        self._steps, self._time_known = lesson.steps, lesson.time_known
        steps, ground = lesson.steps, lesson.ground
        begins = np.unique(np.quantile(steps.time, _ERAS_BEGIN, method="lower"))
        self.lores = [Lore.blank(blanked(ground, without))]
        for done, time in enumerate([*begins, steps.time.max() + 1]):
            progress.step("Factorising preferences", done, len(begins) + 1)
            self.lores.append(self.lores[-1].after(before(steps, time), without))
        self._encoder = Encoder(self.lores, ground, without)
        cases = _sample_runs(len(steps.time), lesson.options.max_cases)
        era = np.searchsorted(begins, steps.time[cases], "right")
        cases, era = cases[np.argsort(era, kind="stable")], np.sort(era)
        self._queries = queries_for(steps, cases, time_known=True)
        strips, listed = [], []
        for number, lore in enumerate(self.lores[:-1]):
            low, high = np.searchsorted(era, [number, number + 1])
            packed = pack(self._queries.first[low:high], self._queries.stop[low:high], SLOTS)
            strips.append(packed._replace(query=np.where(packed.query < 0, -1, packed.query + low)))
            for first in range(low, high, _AT_ONCE):
                progress.step("Listing candidates", first, len(cases))
                few = rows_of(self._queries, slice(first, min(high, first + _AT_ONCE)))
                listed.append(shortlists(lore, ground, steps, few))
        self._strips, self._listed = Strips(*joined(strips)), Shortlists(*joined(listed))
        self._era = era[self._strips.query[:, 0]]
        is_next = self._listed.place == steps.place[cases, None]
        self._next_slot = np.where(is_next.any(1), is_next.argmax(1), -1)
        late = int((era == len(begins)).sum())
        is_held = (self._era == len(begins)) & (_LEAST_HELD_OUT <= late <= len(cases) // 2)
        self.taught, self.held_out = np.flatnonzero(~is_held), np.flatnonzero(is_held)

    def draw(self, chosen: Ints, random: np.random.Generator) -> Drawn:
        """Strips by number, with fresh negatives. -1 gives a strip that does not count."""
        strips = rows_of(self._strips, chosen)
        query, next_slot = strips.query, self._next_slot[strips.query][..., None]
        shape = (*query.shape, len(_STRETCHES))
        negatives = _STRETCHES.cumsum() - 1 - random.integers(_STRETCHES, size=shape)
        slot = np.concatenate([next_slot, negatives], -1)
        taste, *by_slot = self._listed
        listed = Shortlists(taste[query], *(column[query[..., None], slot] for column in by_slot))
        counts = np.concatenate([next_slot >= 0, negatives != next_slot], -1) & (listed.place >= 0)
        counts &= ((query >= 0) & (chosen >= 0)[:, None])[..., None]
        is_timed = random.choice(self._time_known, query.shape)
        era = self._era[chosen]
        batch = self._encoder.batch(self._steps, self._queries, strips, era, is_timed, listed)
        return Drawn(batch, counts, np.log(_STRETCH_OF_SLOT[slot], dtype=np.float32))


def _sample_runs(steps: int, most: int) -> Ints:
    """Runs of consecutive steps, since those share a strip."""
    if steps <= most:
        return np.arange(steps)
    run = min(most, SLOTS)
    firsts = sample(np.arange(steps // run), most // run) * run
    return (firsts[:, None] + np.arange(run)).ravel()
