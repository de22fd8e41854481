"""What is learned on validation visits: sclt's thresholds, and auto's weights."""

from dataclasses import dataclass, field

import numpy as np

from footfall import progress
from footfall.kernels import Floats, Ints
from footfall.learning.chances import softmax
from footfall.learning.splits import sample
from footfall.recommend.blend import PRIOR, fit_blend, situation
from footfall.recommend.cases import Case, cases
from footfall.recommend.memory import Memory
from footfall.recommend.methods import (
    LENGTHS,
    SOURCE_THRESHOLDS,
    THRESHOLDS,
    best_by_votes,
    length_band,
    remembered,
)
from footfall.recommend.signals import Evidence, gather
from footfall.recommend.visit import Visit

_TOP = 20
_BORROWED_CASES = 20  # a band with few cases leans on the others


@dataclass(frozen=True, eq=False)
class Tuning:
    thresholds: tuple[float, ...] = SOURCE_THRESHOLDS  # by band of visit length
    weights: Floats = field(default_factory=PRIOR.copy)

    def threshold(self, visit: Visit) -> float:
        return self.thresholds[length_band(visit)]

    def weights_for(self, visit: Visit) -> Floats:
        """A visitor with no likes is unlike any validation visit, and gets the prior."""
        return (self.weights if (visit.weight > 0).any() else PRIOR) @ situation(visit)

    def blended(self, visit: Visit, top: int) -> tuple[Evidence, Ints, Floats]:
        """The candidates, the positions of the best, and each one's chance of being had."""
        evidence = gather(visit, self.threshold(visit), top)
        chances = softmax(evidence.signals @ self.weights_for(visit))
        chosen = np.argsort(-chances, kind="stable")[:top]
        return evidence, chosen, chances[chosen]

    def best(self, visit: Visit, method: str, top: int) -> Ints:
        if method != "auto":
            return best_by_votes(visit, method, self.threshold(visit), top)[0]
        evidence, chosen, _ = self.blended(visit, top)
        return evidence.item[chosen]


def sweep(visit: Visit, top: int) -> list[Ints]:
    """What sclt suggests at each of THRESHOLDS."""
    keys = [int(remembered(visit, "sclt", threshold).sum()) for threshold in THRESHOLDS]
    distinct = dict(zip(keys, THRESHOLDS, strict=True))
    lists = {key: best_by_votes(visit, "sclt", at, top)[0] for key, at in distinct.items()}
    return [lists[key] for key in keys]


def tune(memory: Memory, visits: Ints, with_blend: bool) -> Tuning:
    progress.step("Learning when earlier visits help")
    returning = visits[~np.isin(visits, memory.rows.visitor_edges)]
    tuning = Tuning(_thresholds(memory, sample(returning, len(visits) // 3)))
    if not with_blend:
        return tuning
    lessons = []
    for done, case in enumerate(cases(memory, memory.rows, visits)):
        progress.step("Learning to blend", done, len(visits))
        lessons.append(_lesson(case, tuning))
    return Tuning(tuning.thresholds, fit_blend(lessons))


def _lesson(case: Case, tuning: Tuning) -> tuple[Floats, Floats, Floats]:
    evidence = gather(case.visit, tuning.threshold(case.visit), _TOP)
    truth = np.isin(evidence.item, case.wanted) / len(case.wanted)
    return evidence.signals, situation(case.visit), truth


def _thresholds(memory: Memory, visits: Ints) -> tuple[float, ...]:
    recall, count = np.zeros((len(LENGTHS), len(THRESHOLDS))), 0
    for visit, wanted, _, _ in cases(memory, memory.rows, visits):
        lists = sweep(visit, _TOP)
        is_wanted = np.zeros(len(memory.catalogue), bool)
        is_wanted[wanted] = True
        # Early hits count more, since twenty suggestions may cover a small venue.
        gains = [(1 / np.log2(np.flatnonzero(is_wanted[each]) + 2)).sum() for each in lists]
        recall[length_band(visit)] += np.array(gains) / len(wanted)
        count += 1
    if count < _BORROWED_CASES:
        return SOURCE_THRESHOLDS
    recall += recall.sum(axis=0) * _BORROWED_CASES / count
    return tuple(THRESHOLDS[best] for best in recall.argmax(axis=1))
