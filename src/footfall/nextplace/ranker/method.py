"""The ranker: learning it, asking it, and keeping it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from footfall.kernels import Floats, Ints, kernel
from footfall.learning import network
from footfall.learning.chances import sigmoid
from footfall.learning.descent import QUICK, THOROUGH
from footfall.learning.network import Network, scores
from footfall.nextplace.ground import Ground
from footfall.nextplace.method import Guesses, Lesson, popularity
from footfall.nextplace.ranker import everyone as counting
from footfall.nextplace.ranker import training
from footfall.nextplace.ranker.candidates import (
    LONG_LIST,
    SHORTLIST,
    Surroundings,
    nearest_places,
    surroundings,
)
from footfall.nextplace.ranker.columns import FEATURES, SITUATION, SITUATION_BEGINS, column
from footfall.nextplace.ranker.everyone import Everyone, count_everyone
from footfall.nextplace.ranker.features import Described, describe
from footfall.nextplace.ranker.reasons import reasons_for
from footfall.nextplace.steps import UNKNOWN, Queries, Steps

_CHOICES = {False: "next", True: "at_a_time"}
_INPUTS = {"next": FEATURES, "at_a_time": FEATURES, "dwell": FEATURES, "leaving": SITUATION}


class Ranker:
    def __init__(self, everyone: Everyone, networks: dict[str, Network]) -> None:
        self.everyone, self.networks, self.stays = everyone, networks, everyone.tallies.stays
        self._prepared: dict[bool, tuple[Floats, Surroundings, Floats]] = {}

    @classmethod
    def learn(cls, lesson: Lesson, quickly: bool = False) -> Self:
        """`quickly` takes a third of the time, and loses about 0.005 of MRR."""
        periods = training.periods_of(lesson, nearest_places(lesson.ground))

        def choice(time_known: bool) -> Network:
            examples = training.choice_examples(lesson, periods, time_known)
            return training.learn_choice(examples, QUICK if quickly else THOROUGH)

        # A quick network has one member, so two networks can be trained side by side.
        with threadpool_limits(1, "blas"), ThreadPoolExecutor(2) as pool:
            learned = (pool.map if quickly else map)(choice, lesson.time_known)
            networks = dict(zip(map(_CHOICES.__getitem__, lesson.time_known), learned, strict=True))
        if len(lesson.time_known) > 1:  # and so not just for a test
            rest = {"dwell": training.learn_dwell, "leaving": training.learn_leaving}
            trained = {name: learn(lesson, periods) for name, learn in rest.items()}
            networks |= {name: each for name, each in trained.items() if each is not None}
        periods.clear()  # each is nearly as large as what is counted next
        return cls(count_everyone(lesson.steps, lesson.ground, lesson.categories), networks)

    def recounted(self, lesson: Lesson) -> Self:
        """The same networks, with everyone's statistics from a longer log."""
        everyone = count_everyone(lesson.steps, lesson.ground, lesson.categories)
        return type(self)(everyone, self.networks)

    def describe(self, ground: Ground, steps: Steps, queries: Queries) -> Described:
        return describe(ground, self.everyone, self._prepare(ground)[0], steps, queries, LONG_LIST)

    def _prepare(self, ground: Ground) -> tuple[Surroundings, Floats]:
        """Kept for the ground as it was learned, and for the latest that has gained places."""
        learned = len(self.stays)
        prepared = self._prepared.get(len(ground.x) > learned)
        if prepared is None or prepared[0] is not ground.x:
            if False in self._prepared and np.isnan(ground.x[learned:]).all():
                added = ((0, len(ground.x) - learned), (0, 0))
                near = np.pad(self._prepared[False][1].near, added, constant_values=-1)
            else:
                near = nearest_places(ground)
            lists = surroundings(self.everyone, ground, near)
            prepared = ground.x, lists, popularity(self.stays, ground)
            self._prepared[len(ground.x) > learned] = prepared
        return prepared[1:]

    def _choice(self, queries: Queries) -> Network:
        return self.networks[_CHOICES[bool((queries.time[:1] != UNKNOWN).any())]]

    def guess(self, ground: Ground, steps: Steps, queries: Queries) -> Guesses:
        return self.weigh(ground, steps, queries, self.describe(ground, steps, queries))

    def guess_and_explain(
        self, ground: Ground, steps: Steps, queries: Queries
    ) -> tuple[Guesses, Callable[[Ints, Ints], list[str]]]:
        described = self.describe(ground, steps, queries)
        explain = partial(reasons_for, self._choice(queries), described)
        return self.weigh(ground, steps, queries, described), explain

    def weigh(self, ground: Ground, steps: Steps, queries: Queries, rows: Described) -> Guesses:
        found = scores(self._choice(queries), rows.features)
        found += np.log(column(rows.features, "prior"))
        here = steps.place[queries.stop[queries.follows] - 1]
        share = self._prepare(ground)[1]
        ruled_out = np.zeros(len(queries.stop))
        ruled_out[queries.follows] = share[here] * (not ground.may_repeat)
        return _guesses(rows, found, share, ruled_out)

    def dwell(self, features: Floats) -> Floats:
        """The median seconds at each row's place. NaN if the log measured too few."""
        if "dwell" not in self.networks:
            return np.full(len(features), np.nan)
        found = scores(self.networks["dwell"], features) + training.usual_dwell(features)
        return np.asarray(np.expm1(found.clip(0, 15)))

    def leaving(self, described: Described) -> Floats:
        """For each query, the chance that its last step was the visit's last."""
        features = described.features[described.edges[1:] - 1]
        odds = training.usual_leaving(features)
        if "leaving" in self.networks:
            situation = np.ascontiguousarray(features[:, SITUATION_BEGINS:])
            odds = odds + scores(self.networks["leaving"], situation)
        return sigmoid(odds)

    def save(self, folder: Path) -> None:
        np.savez(folder / "everyone.npz", allow_pickle=False, **counting.as_arrays(self.everyone))
        for name, each in self.networks.items():
            arrays = network.as_arrays(each) | {"features": np.array(_INPUTS[name])}
            np.savez(folder / f"{name}.npz", allow_pickle=False, **arrays)

    @classmethod
    def load(cls, folder: Path, ground: Ground, categories: int) -> Self:
        with np.load(folder / "everyone.npz", allow_pickle=False) as saved:
            everyone = counting.from_arrays(saved, len(ground.x), categories)
        networks = {}
        for name, inputs in _INPUTS.items():
            if name in _CHOICES.values() or (folder / f"{name}.npz").exists():
                with np.load(folder / f"{name}.npz", allow_pickle=False) as saved:
                    if tuple(saved["features"]) != inputs:
                        raise ValueError("its features are not this release's")
                    networks[name] = network.from_arrays(saved, len(inputs))
        return cls(everyone, networks)


@kernel
def _guesses(rows: Described, found: Floats, share: Floats, ruled_out: Floats) -> Guesses:
    """A softmax over each short list and ELSEWHERE, whose chance the other places then share."""
    asked = len(rows.edges) - 1
    guesses = Guesses(
        rows.edges - np.arange(asked + 1),
        np.empty(len(found) - asked, np.int64),
        np.empty(len(found) - asked),
        np.empty(asked),
    )
    for query in range(asked):
        first, elsewhere = rows.edges[query], rows.edges[query + 1] - 1
        powers = np.exp(found[first : elsewhere + 1] - found[first : elsewhere + 1].max())
        listed = min(SHORTLIST, elsewhere - first)
        powers /= powers[:listed].sum() + powers[-1]
        further = powers[listed:-1]
        further *= min(1.0, 0.9 * powers[-1] / (further.sum() + 1e-300))
        unlisted = 1 - ruled_out[query]
        for row in range(first, elsewhere):
            guesses.place[row - query], guesses.chance[row - query] = (
                rows.place[row],
                powers[row - first],
            )
            unlisted -= share[rows.place[row]]
        guesses.left[query] = (powers[-1] - further.sum()) / max(unlisted, 0.01)
    return guesses
