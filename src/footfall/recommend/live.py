"""Suggestions for one visitor, from plain lists. Batch prediction calls the same code.

    live = Recommender.load(folder).live
    live.warm()
    answer = live.recommend(times, items, ratings, top=10)
    answer.items, answer.scores, answer.reasons, answer.ratings, answer.context

Once warm, a call reads no file, uses no Polars and changes nothing, so threads may share it.
A model whose `suggests` is "shops" takes stays: their starts, their places as items, and `ends`.
It needs no visitor id: the model holds none, and knows a visitor's training rows by their content.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from footfall.errors import InputError
from footfall.kernels import Floats, Ints
from footfall.options import parsed, whole_number
from footfall.recommend.contexts import Contexts
from footfall.recommend.memory import Memory
from footfall.recommend.methods import TIE_BREAK, best_by_votes, remembered
from footfall.recommend.ratings import Rater
from footfall.recommend.reasons import blend_reasons, method_reason
from footfall.recommend.rows import Rows, as_rows, owners, shuffle_keys, tie_breaks
from footfall.recommend.tuning import Tuning
from footfall.recommend.visit import Visit
from footfall.tables import SECOND

_Times: TypeAlias = Sequence[int] | Ints
_Ends: TypeAlias = Sequence[int | None] | Ints
_Numbers: TypeAlias = Sequence[float | None] | Floats


class Answer(NamedTuple):
    """Best first."""

    items: list[str]
    scores: list[float]
    reasons: list[str]
    ratings: list[float] | None  # predicted, if the model was trained on ratings
    context: str | None  # of the visit, if the items have attributes


@dataclass(frozen=True, eq=False)
class Live:
    """A trained model."""

    memory: Memory
    method: str
    tuning: Tuning
    contexts: Contexts
    suggests: str  # "items", from interactions; or "shops", from stays, whose items are places
    stands_for: dict[str, str]  # a sensor's shop

    def recommend(
        self,
        times: _Times,
        items: Sequence[str],
        ratings: _Numbers | None = None,
        *,
        ends: _Ends | None = None,
        orders: _Numbers | None = None,
        top: int = 10,
        at: int | None = None,
    ) -> Answer:
        """For the latest visit among one visitor's rows, which may come in any order.

        Times are microseconds since 1970. Give the earlier visits' rows too. With no rows, the
        answer is what is popular now. An item that the model does not know only keeps a visit
        going. `ends` are for stays, and `orders` break ties in time. A shop must be open `at` that
        time, by default the later of the last row and the end of training.
        """
        rows = self._rows(times, items, ratings, ends, orders)
        if at is None:
            at = max(self.memory.trained_until, int(max(times, default=0)))
        return self.answer(rows, parsed("top", top, whole_number), at)

    def without(self, times: _Times, items: Sequence[str]) -> "Live":
        """The model less the visitor whose rows these are; itself, if it has no such visitor.

        Give all their rows. Any of them may have begun a visit, so extra rows do no harm.
        """
        item, starts = self._codes(items).astype(np.int32), np.unique(np.array(times, np.int64))
        edges, visitor = np.append(0, np.full(len(starts), len(item))), np.array([0, len(starts)])
        return self.less([Rows(item, np.empty(0), edges, starts, visitor)])

    def _codes(self, items: Sequence[str]) -> Ints:
        named = map(self.stands_for.get, items, items) if self.stands_for else items
        return self.memory.catalogue.codes_of(named)

    def less(self, visitors: Sequence[Rows]) -> "Live":
        found: set[int] = set()
        for own in visitors:
            alike = self.memory.lookalikes(own, len(self.memory.rows.item) * len(own.visit_start))
            found.update([each for each in alike.tolist() if each not in found][:1])
        if not found:
            return self
        rows = self.memory.rows
        kept = ~np.isin(rows.visitor_of_visits, list(found))[owners(rows.visit_edges)]
        return replace(self, memory=replace(self.memory, rows=rows.only(kept)))

    def warm(self) -> None:
        """Build the indexes and load the kernels now, so that the first call is as quick as any."""
        memory, catalogue = self.memory, self.memory.catalogue
        for part in (catalogue, catalogue.knowledge, memory, self):
            for name, attribute in vars(type(part)).items():
                if isinstance(attribute, cached_property):
                    getattr(part, name)
        items = catalogue.ids[:2] * 2
        day = round(memory.settings.visit_gap + 1) * SECOND
        self.recommend(sorted([0, day] * (len(items) // 2)), items)

    def answer(self, rows: Rows, top: int, at: int) -> Answer:
        memory = self.memory
        visit = Visit(memory, rows, memory.recognise(rows), at)
        if self.method == "auto":
            evidence, chosen, scores = self.tuning.blended(visit, top)
            item, weights = evidence.item[chosen], self.tuning.weights_for(visit)
            reasons = blend_reasons(visit, evidence, weights, chosen)
        else:
            item, scores = best_by_votes(visit, self.method, self.tuning.threshold(visit), top)
            reasons = [method_reason(self.method, score > 2 * TIE_BREAK) for score in scores]
        ratings = self.rate(visit, self.method, item)
        return Answer(
            [memory.catalogue.ids[code] for code in item.tolist()],
            scores.tolist(),
            reasons,
            None if ratings is None else ratings.tolist(),
            self.contexts.name_of(visit),
        )

    def rate(self, visit: Visit, method: str, item: Ints) -> Floats | None:
        if self._rater is None:
            return None
        rows = remembered(visit, method, self.tuning.threshold(visit))
        like = visit.like_visitors_lately if method == "auto" else visit.like_visitors(rows)
        return self._rater.predict(visit, rows, like, item)

    @cached_property
    def _rater(self) -> Rater | None:
        return None if self.memory.scale is None else Rater(self.memory, self.memory.scale)

    def _rows(
        self,
        times: _Times,
        items: Sequence[str],
        ratings: _Numbers | None,
        ends: _Ends | None,
        orders: _Numbers | None,
    ) -> Rows:
        if any(
            each is not None and len(each) != len(times) for each in (items, ratings, ends, orders)
        ):
            raise InputError("Give as many items, ratings, ends and orders as times.")
        catalogue, time = self.memory.catalogue, np.array(times, np.int64)
        item = self._codes(items)
        keys = catalogue.shuffle_keys[item]
        if unknown := (item < 0).nonzero()[0].tolist():
            keys[unknown] = shuffle_keys(items[row] for row in unknown)
        rating, order = (
            np.full(len(time), np.nan) if each is None else np.array(each, float)
            for each in (ratings, orders)
        )
        end = time if ends is None else np.fmax(np.array(ends, float), time).astype(np.int64)
        ties = tie_breaks(time, keys)
        sorting = [end, np.fmax(rating, -np.inf), ties, np.fmax(order, -np.inf), time]
        rows = np.lexsort(sorting)
        if (ties[rows[1:]] == ties[rows[:-1]]).any():  # one item twice at one time
            is_new = np.any([key[rows[1:]] != key[rows[:-1]] for key in sorting], axis=0)
            rows = rows[np.append(True, is_new)]
        gap = round(self.memory.settings.visit_gap * SECOND)
        return as_rows(np.zeros_like(rows), time[rows], end[rows], item[rows], rating[rows], gap)
