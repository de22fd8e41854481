"""Links from presence rows: shared moves, weighed against chance.

Strangers also keep step, on a one-way route or in a queue. So each visit is also scored as if it
had come some minutes earlier or later, and a score counts only as far as those decoys fail to reach
it. Nobody tells us how noisy the log is: the noise assumed is that which finds the most links.
"""

from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from footfall.groups.parties.echoes import Noise, Rows, echo_scores, index_rows
from footfall.groups.parties.links import Links, as_chance, chains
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
_AUDIENCE, _LINKED_SHARE = 6, 0.6
_TRIAL_ROWS = 30_000
_SEARCH_ROWS, _SEARCH_PAIRS = (2_000, _TRIAL_ROWS), 1_500_000


class _Trial(NamedTuple):
    """For rising levels of score, the share of real pairs that decoys do not account for."""

    levels: Floats
    chances: Floats

    def chance(self, scores: Floats) -> Floats:
        level = np.maximum(np.searchsorted(self.levels, scores, "right") - 1, 0)
        return np.clip(np.minimum(as_chance(scores), self.chances[level]), 0, 1)


class Timing:
    """Rows (visit, place, start, end) in order of visit, and what each noise makes of them."""

    def __init__(self, presence: pl.DataFrame) -> None:
        presence = _as_spans(presence)
        self._rows = index_rows(presence)
        self._visit = ints(presence["visit"])[self._rows.edges[:-1]]
        # On a common polling clock, equal times say no more than the clock can.
        self._least = _polling_step(self._rows.start) // 2
        self._movers = np.flatnonzero(self._rows.departure > self._rows.arrival)
        self._tried = cache(partial(_try, self._rows, np.sort(self._rows.arrival)))

    def _bounded(self, noise: Noise) -> Noise:
        return noise._replace(jitter=max(noise.jitter, self._least))

    def likeliest_noise(self) -> Noise:
        # A row costs as much as it has neighbours, so a crush is tried on fewer.
        noise, rows = (
            _FIRST_GUESS,
            int(np.clip(_SEARCH_PAIRS / _crowding(self._rows), *_SEARCH_ROWS)),
        )
        for name in ("jitter", "own_rows", "own_ends", "jitter"):
            options = (noise._replace(**{name: value}) for value in _CHOICES[name])
            noise = max(
                (noise, *options), key=lambda each: self._tried(self._bounded(each), rows)[0]
            )
        return noise

    def links(self, noise: Noise | None = None) -> Links:
        noise, movers = self._bounded(noise or self.likeliest_noise()), self._movers
        first, second, scores = next(echo_scores(self._rows, noise, movers, [0 * movers]))
        links = Links(first, second, self._tried(noise, _TRIAL_ROWS)[1].chance(scores))
        chance = _without_audiences(links, len(self._visit))
        return Links(self._visit[first], self._visit[second], chance)


def _without_audiences(links: Links, count: int) -> Floats:
    """In a party most members echo each other. A long, thin chain is a crowd on one timetable."""
    chain = chains(links, count)
    size = np.bincount(chain, minlength=count)
    linked = np.bincount(chain[links.first], links.chance > 0.5, count)
    is_thin = (size >= _AUDIENCE) & (linked < _LINKED_SHARE * size * (size - 1) / 2)
    return np.where(is_thin[chain[links.first]], 0, links.chance)


def _as_spans(presence: pl.DataFrame) -> pl.DataFrame:
    """Being polled at one place again and again is one fact, not many."""
    is_moment = pl.col("end") == pl.col("start")
    again = (
        (pl.col("visit").diff() == 0)
        & (pl.col("place").diff() == 0)
        & is_moment
        & is_moment.shift()
    )
    edges = np.append(
        presence.select(~again.fill_null(False)).to_series().arg_true(), presence.height
    )
    if len(edges) > presence.height:
        return presence
    return presence[edges[:-1]].with_columns(end=presence["end"].gather(edges[1:] - 1))


def _crowding(rows: Rows) -> float:
    """How many rows begin at a row's place within the widest reach, on average."""
    slot = rows.start // (6 * max(_CHOICES["jitter"]))
    edges = np.flatnonzero(np.diff(slot, prepend=-1) | np.diff(rows.place, prepend=-1))
    return float(np.square(np.diff(edges, append=len(slot))).sum() / len(slot))


def _polling_step(starts: Ints) -> int:
    """The step of the grid that most times lie on, or 0."""
    steps = np.diff(np.unique(starts[:_TRIAL_ROWS] // SECOND)).astype(np.float64)
    if len(steps) < 10:
        return 0
    step = (
        np.quantile(steps[steps > 2], 0.1, method="lower")
        if 2 * (steps > 2).sum() > len(steps)
        else 1
    )
    off_grid = np.abs(steps - np.round(steps / step) * step)
    return int(step) * SECOND if step > 8 and np.mean(off_grid <= 1) > 0.9 else 0


def _into_the_crowd(arrivals: Ints, own: Ints, shift: int) -> Ints:
    """A decoy moved to before opening or after a rush would meet nobody: it goes the other way."""
    earlier, now, later = np.searchsorted(arrivals, [own - 1.5 * shift, own, own + 1.5 * shift])
    return np.where(2 * np.abs(later - now) < np.abs(now - earlier), -shift, shift)


def _try(rows: Rows, arrivals: Ints, noise: Noise, size: int) -> tuple[float, _Trial]:
    """How many more right links than wrong ones to expect with this noise, on `size` rows."""
    visits = np.arange(0, len(arrivals), 1 + len(rows.start) // size)
    visits = visits[rows.departure[visits] > rows.arrival[visits]]  # one moment shows no move
    shifts = (0, *(shift * max(noise.jitter, _LEAST_SHIFT) for shift in _DECOY_SHIFTS))
    moved = [_into_the_crowd(arrivals, rows.arrival[visits], shift) for shift in shifts]
    scores, *decoys = (found[2] for found in echo_scores(rows, noise, visits, moved))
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
