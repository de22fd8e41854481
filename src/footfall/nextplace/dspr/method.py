"""DSPR as a next-place method."""

import json
from pathlib import Path
from typing import Self

import jax
import numpy as np
from scipy.special import expit

from footfall.kernels import Floats
from footfall.nextplace.dspr.examples import Examples
from footfall.nextplace.dspr.inputs import Encoder
from footfall.nextplace.dspr.lore import Lore
from footfall.nextplace.dspr.network import log_odds
from footfall.nextplace.dspr.packing import pack
from footfall.nextplace.dspr.shortlist import Shortlists, shortlists
from footfall.nextplace.dspr.training import train
from footfall.nextplace.dspr.weights import Weights, checked_weights, first_weights
from footfall.nextplace.ground import Ground
from footfall.nextplace.method import Guesses, Lesson, popularity
from footfall.nextplace.options import DEMANDS
from footfall.nextplace.steps import UNKNOWN, Queries, Steps, rows_of

_AT_ONCE = 8  # always, so that the network is compiled once and rounds alike for any batch
_LEAST_LEFT = 0.01
_DOUBT = 50  # a network that saw this few stays has half the say, and popularity the rest
_log_odds = jax.jit(log_odds)


class Dspr:
    def __init__(
        self,
        weights: Weights,
        lore: Lore,
        ground: Ground,
        without: tuple[str, ...],
        time_known: tuple[bool, ...],
    ) -> None:
        self._weights, self._lore, self.stays = jax.device_put(weights), lore, lore.stays
        self._without, self._time_known = without, time_known
        self._encoder = Encoder([lore], ground, without)

    @classmethod
    def learn(cls, lesson: Lesson) -> Self:
        without = lesson.options.without or ()
        examples = Examples(lesson, without)
        weights = train(first_weights(len(lesson.ground.x), lesson.categories), examples)
        return cls(weights, examples.lores[-1], lesson.ground, without, lesson.time_known)

    def guess(self, ground: Ground, steps: Steps, queries: Queries) -> Guesses:
        listed = shortlists(self._lore, ground, steps, queries)
        is_listed = listed.place >= 0
        share = popularity(self.stays, ground)[listed.place] * is_listed
        chance = self._chances(ground, steps, queries, listed) * is_listed
        chance += (share - chance) * _DOUBT / (_DOUBT + self.stays.sum())
        # What the network leaves over is shared among the other places, by popularity.
        left = np.maximum(_LEAST_LEFT, 1 - chance.sum(1)) / np.maximum(0.5, 1 - share.sum(1))
        edges = np.append(0, is_listed.sum(1).cumsum())
        return Guesses(edges, listed.place[is_listed].astype(np.int64), chance[is_listed], left)

    def _chances(
        self, ground: Ground, steps: Steps, queries: Queries, listed: Shortlists
    ) -> Floats:
        encoder = self._encoder
        if ground is not encoder.ground:
            encoder = self._encoder = Encoder([self._lore], ground, self._without)
        # A strip each, so that no answer depends on what else was asked.
        strips, asked = pack(queries.first, queries.stop, 1), len(queries.stop)
        is_timed = (queries.time != UNKNOWN) & (True in self._time_known)
        odds, only_lore = np.empty(listed.place.shape), np.zeros(_AT_ONCE, np.int64)
        for low in range(0, asked, _AT_ONCE):
            few = np.minimum(np.arange(low, low + _AT_ONCE), asked - 1)
            timed, candidates = is_timed[few, None], rows_of(listed, few[:, None])
            batch = encoder.batch(
                steps, queries, rows_of(strips, few), only_lore, timed, candidates
            )
            odds[few] = np.asarray(_log_odds(self._weights, batch))[:, 0]
        return np.asarray(expit(odds))

    def save(self, folder: Path) -> None:
        np.savez(folder / "network.npz", allow_pickle=False, **self._weights)
        np.savez_compressed(folder / "lore.npz", allow_pickle=False, **self._lore.arrays())
        choices = {"without": self._without, "time_known": self._time_known}
        (folder / "dspr.json").write_text(json.dumps(choices))

    @classmethod
    def load(cls, folder: Path, ground: Ground, categories: int) -> Self:
        with np.load(folder / "network.npz", allow_pickle=False) as saved:
            weights = checked_weights(saved, len(ground.x), categories)
        with np.load(folder / "lore.npz", allow_pickle=False) as saved:
            lore = Lore.from_arrays(saved, len(ground.x))
        choices = json.loads((folder / "dspr.json").read_bytes())
        without, time_known = tuple(choices["without"]), tuple(choices["time_known"])
        if not {"preference", *DEMANDS}.issuperset(without):
            raise ValueError("it does without something unknown")
        return cls(weights, lore, ground, without, time_known)
