"""Links from presence rows: shared moves, weighed against chance.

Strangers also keep step, on a one-way route or in a queue. So each visit is also scored as if it
had come some minutes earlier or later, and a score counts only as far as those decoys fail to reach
it. Nobody tells us how noisy the log is: the noise assumed is that which finds the most links.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from footfall.groups.parties.echoes import Noise, Rows, echo_scores, index_rows
from footfall.groups.parties.links import Links, as_chance
from footfall.kernels import Floats, Ints, ints, kernel
from footfall.tables import SECOND

_CHOICES: dict[str, tuple[Any, ...]] = {
    "jitter": tuple(seconds * SECOND for seconds in (4, 8, 15, 25, 35, 50, 80, 120)),
    "own_rows": (0.7, 0.4, 0.15, 0.04, 0.005),
    "own_ends": (0.3, 0.05, 0.005),
}
_FIRST_GUESS = Noise(25 * SECOND, 0.4, 0.3)
_DECOY_SHIFTS = (-15, -12, -9, 9, 12, 15)  # jitters
_LEAST_SHIFT = 20 * SECOND
_TRIAL_ROWS = 30_000


class _Trial(NamedTuple):
    """For rising levels of score, the share of real pairs that decoys do not account for."""

    levels: Floats
    chances: Floats

    def chance(self, scores: Floats) -> Floats:
        level = np.maximum(np.searchsorted(self.levels, scores, "right") - 1, 0)
        return np.clip(np.minimum(as_chance(scores), self.chances[level]), 0, 1)


def timing_links(presence: pl.DataFrame) -> Links:
    """From rows (visit, place, start, end) in order of visit. Links are between those visits."""
    rows = index_rows(presence)
    everyone = np.arange(len(rows.arrival))
    sample = everyone[:: 1 + presence.height // _TRIAL_ROWS].copy()

    @cache
    def tried(noise: Noise) -> tuple[float, _Trial]:
        return _try(rows, noise, sample)

    noise = _FIRST_GUESS
    for name in ("jitter", "own_rows", "own_ends", "jitter"):
        options = (noise._replace(**{name: value}) for value in _CHOICES[name])
        noise = max((noise, *options), key=lambda option: tried(option)[0])
    first, second, scores = echo_scores(rows, noise, everyone)
    visit = ints(presence["visit"])[rows.edges[:-1]]
    return Links(visit[first], visit[second], tried(noise)[1].chance(scores))


def _try(rows: Rows, noise: Noise, visits: Ints) -> tuple[float, _Trial]:
    """How many more right links than wrong ones to expect with this noise."""
    shifts = (0, *(shift * max(noise.jitter, _LEAST_SHIFT) for shift in _DECOY_SHIFTS))
    scores, *decoys = (echo_scores(rows, noise, visits, shift)[2] for shift in shifts)
    pooled = np.concatenate([scores, [np.inf], *decoys])  # above all decoys, a pair is real
    order = np.argsort(pooled, kind="stable")
    levels, real = _rising_means(pooled[order], (order <= len(scores)).astype(float))
    trial = _Trial(levels, 1 - (1 - real) / len(decoys) / np.maximum(real, 1e-9))
    return float(np.maximum(2 * trial.chance(scores) - 1, 0).sum()), trial


@kernel
def _rising_means(keys: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Isotonic regression, by pooling neighbours that are out of order."""
    first, total, size, blocks = np.empty_like(keys), np.empty_like(keys), np.empty_like(keys), 0
    for row in range(len(keys)):
        first[blocks], total[blocks], size[blocks] = keys[row], values[row], 1
        while blocks and total[blocks - 1] * size[blocks] >= total[blocks] * size[blocks - 1]:
            total[blocks - 1] += total[blocks]
            size[blocks - 1] += size[blocks]
            blocks -= 1
        blocks += 1
    return first[:blocks], total[:blocks] / size[:blocks]
