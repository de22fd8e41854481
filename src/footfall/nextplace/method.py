"""The interface that every method has, and the list of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import NamedTuple, Protocol, Self, runtime_checkable

import numpy as np

from footfall.kernels import Floats, Ints
from footfall.nextplace.counts import Counts, count_steps
from footfall.nextplace.ground import Ground
from footfall.nextplace.options import NextPlaceOptions
from footfall.nextplace.steps import Queries, Steps

HISTORY = 2_000  # a visitor's latest steps that count

# Imported on first use, so that no method waits for another's libraries.
_HOMES = {
    "ranker": "ranker.method:Ranker",
    "markov": "baselines:Markov",
    "frequent": "baselines:Frequent",
    "popular": "baselines:Popular",
    "cf": "collaborative:Collaborative",
    "cf-semantic": "collaborative:SemanticCollaborative",
    "dspr": "dspr.method:Dspr",
}


@dataclass(frozen=True)
class Lesson:
    """All that a method may learn from. `steps` holds nothing of a test period."""

    steps: Steps
    ground: Ground
    categories: int  # how many codes `ground.category` may have, 0 included
    options: NextPlaceOptions
    time_known: tuple[bool, ...] = (False, True)  # the kinds of question that will be asked

    @cached_property
    def counts(self) -> Counts:
        return count_steps(self.steps, len(self.ground.x))


class Guesses(NamedTuple):
    """For query q, rows edges[q] to edges[q + 1] list distinct places with their chances.

    A place that is not listed has left[q] times its share of all stays. Chances need not sum to
    one, nor leave out impossible places: `Offers` sees to both.
    """

    edges: Ints
    place: Ints
    chance: Floats
    left: Floats


class Method(Protocol):
    """It keeps no visitor's id or row: a visitor's past comes with each question."""

    stays: Ints  # by place, in all that it learned from

    @classmethod
    def learn(cls, lesson: Lesson) -> Self: ...

    def guess(self, ground: Ground, steps: Steps, queries: Queries) -> Guesses:
        """For a few thousand queries at most, all with a time or all without, from any thread.

        The ground may have gained places, which come after those it learned.
        """

    def save(self, folder: Path) -> None: ...

    @classmethod
    def load(cls, folder: Path, ground: Ground, categories: int) -> Self:
        """Raises ValueError for files that do not fit, since kernels check no bounds."""


@runtime_checkable
class Explaining(Protocol):
    def guess_and_explain(
        self, ground: Ground, steps: Steps, queries: Queries
    ) -> tuple[Guesses, Callable[[Ints, Ints], list[str]]]:
        """With a function from queries' numbers and places to the reasons for each."""


def method_named(name: str) -> type[Method]:
    module, _, kind = _HOMES[name].partition(":")
    return getattr(import_module(f"footfall.nextplace.{module}"), kind)  # type: ignore[no-any-return]


def popularity(stays: Ints, ground: Ground) -> Floats:
    """Each place's share of the stays at places that anyone may be offered."""
    offered = np.pad(stays, (0, len(ground.x) - len(stays))) * ~ground.sensitive
    return np.asarray(offered / max(1, offered.sum()))
