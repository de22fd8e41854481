"""Putting many queries to a method, on all cores."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl

from footfall.errors import InputError
from footfall.kernels import Floats, Ints, frozen, in_threads, joined
from footfall.nextplace import offers
from footfall.nextplace.ground import Ground
from footfall.nextplace.method import Explaining, Method
from footfall.nextplace.steps import Queries, Steps, rows_of, sealed
from footfall.options import amount, parsed, paths, switch
from footfall.venue.venue import Venue
from footfall.wording import listed, quoted

_Result = TypeVar("_Result")
_AT_ONCE = 250


def in_slices(work: Callable[[Queries, int], _Result], queries: Queries) -> list[_Result]:
    """Call `work` with a few queries at a time, and the number of the first of them."""
    return in_threads(
        lambda low, high: work(rows_of(queries, slice(low, high)), low), len(queries.stop), _AT_ONCE
    )


def wishes_of(
    venue: Venue, only_new: Any = False, category: Any = None, radius: Any = None
) -> offers.Wishes:
    allowed = np.ones(len(venue), bool)
    if category is not None:
        allowed = _in_categories(venue, paths(category))
    if radius is not None and not venue.places["x"].count():
        raise InputError("--radius needs coordinates. Train with a places table that has them.")
    metres = np.inf if radius is None else parsed("radius", radius, amount)
    return sealed(offers.Wishes(allowed, metres, parsed("only_new", only_new or False, switch)))


def _in_categories(venue: Venue, names: Sequence[str]) -> np.ndarray:
    own, wanted = venue.places["category"].str.to_lowercase(), [n.strip().lower() for n in names]
    for name, folded in zip(names, wanted, strict=True):
        if folded not in own:
            public = venue.places.filter(~pl.col("sensitive"))["category"].drop_nulls()
            known = public.value_counts(sort=True)["category"]
            remedy = f"There are {listed(known, most=8)}." if len(known) else "No place has one."
            raise InputError(f"--category {quoted(name)} is no category of this venue. {remedy}")
    return own.is_in(wanted).fill_null(False).to_numpy()


class Answers(NamedTuple):
    """The best places for each query, in order."""

    query: Ints
    place: Ints
    score: Floats
    reasons: np.ndarray  # text; empty unless asked for


class Answerer:
    def __init__(self, method: Method, ground: Ground) -> None:
        self.method, self.ground = method, ground
        self._crowd = offers.crowd_of(method.stays, ground)

    def best_of_few(
        self, steps: Steps, queries: Queries, wishes: offers.Wishes, top: int, reasons: bool = False
    ) -> Answers:
        ground, top, method = self.ground, min(top, len(self._crowd.order)), self.method
        if wishes.only_new or wishes.radius < np.inf or not wishes.allowed.all():
            wanted = np.flatnonzero(wishes.allowed & ground.is_destination & ~ground.sensitive)
            ground = ground._replace(wanted=frozen(wanted))
        if reasons and isinstance(method, Explaining):
            guesses, explain = method.guess_and_explain(ground, steps, queries)
        else:
            guesses, explain = method.guess(ground, steps, queries), lambda *_: []
        query, place, score = offers.best(ground, self._crowd, steps, queries, guesses, wishes, top)
        return Answers(query, place, score, np.array(explain(query, place), object))

    def best(
        self, steps: Steps, queries: Queries, wishes: offers.Wishes, top: int, reasons: bool = False
    ) -> Answers:
        def answer(few: Queries, low: int) -> Answers:
            answers = self.best_of_few(steps, few, wishes, top, reasons)
            return answers._replace(query=answers.query + low)

        return Answers(*joined(in_slices(answer, queries)))

    def ranks(self, steps: Steps, queries: Queries) -> Ints:
        """The rank among all places of the step that came next; 0 if it was not offered."""

        def rank(few: Queries, _: int) -> Ints:
            guesses = self.method.guess(self.ground, steps, few)
            return offers.ranks(self.ground, self._crowd, steps, few, guesses)

        return np.concatenate(in_slices(rank, queries))
