"""POST /v1/rank: one visitor's rows told to the ranker in order, and its answer."""

import math
from collections.abc import Iterator
from typing import Any

from footfall.ranking.live import LiveRanker
from footfall.ranking.visitor import CLICK, PRESENCE, SEARCH
from footfall.ranking.visitor import Visitor as State
from footfall.server import answers
from footfall.server.bodies import RankRequest
from footfall.server.past import Past
from footfall.server.refusal import Refusal
from footfall.server.served import needed
from footfall.server.visitors import Visitor, Visitors

_TOP = 10
_Row = tuple[int, int, float, str, Any]  # time, kind, end or order, text, and what else it has


def ranked(visitors: Visitors, asked: RankRequest) -> answers.Ranked:
    served = visitors.served
    ranker, state, last, received = needed(served.ranker, "ranking"), None, None, 0
    if asked.visitor is not None:
        visitor = visitors[asked.visitor]
        if (told := visitor.derived.get("rank")) is None:
            told = visitor.derived["rank"] = _told(ranker, served.past, visitor)
        (state, last), received = told, visitor.received
    if asked.time is None:
        time = served.moment(last, received)
    else:
        try:
            time = served.times.read(asked.time)
        except ValueError as problem:
            raise Refusal(400, f"`time` {problem}.") from None
        time = time if last is None else max(time, last)
    features = ranker.features(state, asked.context or {}, time)
    best, chances = ranker.best(ranker.logits(features), asked.top or _TOP)
    items = list(map(answers.Item, map(ranker.weights.items.__getitem__, best), chances))
    if asked.explain:
        for item, code in zip(items, best, strict=True):
            item.terms = [answers.Term(*term) for term in ranker.contributions(features, code)]
    return answers.Ranked(items)


def _told(ranker: LiveRanker, past: Past, visitor: Visitor) -> tuple[State, int | None]:
    """The ranker's state after all of a visitor's rows, and the time of the last."""
    marks = past.clicker(visitor.marks)
    rows = {*_of_the_past(ranker, past, marks * visitor.has_past), *_live(ranker, visitor, marks)}
    state, time = ranker.visitor(), None
    for time, kind, _, text, more in sorted(rows, key=lambda row: (*row[:4], str(row[4]))):
        state.tell(time, kind, text, more)
    return state, time


def _presence(time: int, end: int | None, place: Any) -> _Row:
    return time, PRESENCE, -math.inf if end is None else end, place, end


def _click(ranker: LiveRanker, time: int, order: float | None, item: Any, context: Any) -> _Row:
    features = tuple(ranker.recipe.context(context))
    return time, CLICK, -math.inf if order is None else order, item, features


def _live(ranker: LiveRanker, visitor: Visitor, marks: list[int]) -> Iterator[_Row]:
    presence = visitor.live("presence", marks)
    latest = max((row.time for row in presence), default=0)  # no earlier one matters
    yield from (_presence(row.time, row.end, row.place) for row in presence if row.time == latest)
    yield from (
        (row.time, SEARCH, 0, str(row.query), None) for row in visitor.live("search", marks)
    )
    for row in visitor.live("interaction", marks):
        yield _click(ranker, row.time, row.order, row.item, row.context or {})


def _of_the_past(ranker: LiveRanker, past: Past, marks: list[int]) -> Iterator[_Row]:
    for mark in marks:
        if "presence" in past.logs:
            for row in past.logs["presence"].last_rows.dicts(mark):
                yield _presence(row["time"], row.get("end"), row["place"])
        for row in past.searches.dicts(mark):
            yield row["time"], SEARCH, 0, row["query"], None
        for row in past.interactions.dicts(mark):
            yield _click(ranker, row["time"], row.get("order"), row["item"], row)
