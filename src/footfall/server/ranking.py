"""POST /v1/rank: one visitor's rows told to the ranker in order, and its answer."""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import takewhile
from operator import is_not
from typing import Any, NamedTuple

from footfall.ranking.live import LiveRanker
from footfall.ranking.visitor import CLICK, PRESENCE, SEARCH
from footfall.ranking.visitor import Visitor as State
from footfall.server import answers
from footfall.server.bodies import RankRequest
from footfall.server.past import Past
from footfall.server.refusal import Refusal
from footfall.server.served import Served, needed
from footfall.server.visitors import Visitor, Visitors
from footfall.store.events import Event

_TOP = 10
_Row = tuple[int, int, float, str, Any]  # time, kind, end or order, text, and what else it has


class _Told(NamedTuple):
    state: State
    last: int | None  # the time of the last row
    events: dict[int, Event | None]  # of each id, the last stored that the state knows of
    been_to: frozenset[str]  # the sensitive items that they have clicked, or stayed at


def ranked(visitors: Visitors, asked: RankRequest) -> answers.Ranked:
    served = visitors.served
    ranker, state, last, received = needed(served.ranker, "ranking"), None, None, 0
    been_to: frozenset[str] = frozenset()
    if asked.visitor is not None:
        visitor = visitors[asked.visitor]
        if (told := visitor.derived.get("rank")) is None:
            told = visitor.derived["rank"] = visitor.told = _told(ranker, served, visitor)
        state, last, been_to, received = told.state, told.last, told.been_to, visitor.received
    if asked.time is None:
        time = served.moment(last, received)
    else:
        try:
            time = served.times.read(asked.time)
        except ValueError as problem:
            raise Refusal(400, f"`time` {problem}.") from None
        time = time if last is None else max(time, last)
    features = ranker.features(state, asked.context or {}, time)
    without = None
    if served.withheld is not None:
        without = served.withheld.at(
            max(time, served.until) if asked.time is None else time, been_to
        )
    best, chances = ranker.best(ranker.logits(features), asked.top or _TOP, without)
    items = list(map(answers.Item, map(ranker.weights.items.__getitem__, best), chances))
    if asked.explain:
        for item, code in zip(items, best, strict=True):
            item.terms = [answers.Term(*term) for term in ranker.contributions(features, code)]
    return answers.Ranked(items)


def _told(ranker: LiveRanker, served: Served, visitor: Visitor) -> _Told:
    """The ranker's state after all of a visitor's rows. Only a late one has them all told again."""
    past, sensitive = served.past, served.withheld.sensitive if served.withheld else frozenset()
    marks, before = past.clicker(visitor.marks), visitor.told
    visitor.told = None  # so that a fault leaves no state half told
    rows = set() if before is None else set(_live(ranker, _since(visitor, before.events)))
    if before is None or before.last is None or any(row[0] <= before.last for row in rows):
        before = _Told(ranker.visitor(), None, dict.fromkeys(marks), frozenset())
        rows = set(_live(ranker, _since(visitor, before.events)))
        rows.update(_of_the_past(ranker, past, marks * visitor.has_past))
        for mark in marks if sensitive else ():
            stays = past.stays.of(visitor.past(mark))["place"].to_list()
            before = before._replace(been_to=before.been_to | sensitive.intersection(stays))
    state, time = before.state, before.last
    for time, kind, _, text, more in sorted(rows, key=lambda row: (*row[:4], str(row[4]))):
        state.tell(time, kind, text, more)
    been_to = before.been_to
    if sensitive:
        been_to |= sensitive.intersection(row[3] for row in rows if row[1] == CLICK)
        been_to |= sensitive.intersection(row.place for row in _since(visitor, before.events))
    known = {mark: next(reversed(visitor.events[mark]), None) for mark in marks}
    return _Told(state, time, known, been_to)


def _since(visitor: Visitor, known: dict[int, Event | None]) -> Iterator[Event]:
    for mark, last in known.items():
        yield from takewhile(partial(is_not, last), reversed(visitor.events[mark]))


def _presence(time: int, end: int | None, place: Any) -> _Row:
    return time, PRESENCE, -math.inf if end is None else end, place, end


def _click(ranker: LiveRanker, time: int, order: float | None, item: Any, context: Any) -> _Row:
    features = tuple(ranker.recipe.context(context))
    return time, CLICK, -math.inf if order is None else order, item, features


def _live(ranker: LiveRanker, events: Iterable[Event]) -> Iterator[_Row]:
    latest = -math.inf
    for row in events:
        if row.type == "interaction":
            yield _click(ranker, row.time, row.order, row.item, row.context or {})
        elif row.type == "search":
            yield row.time, SEARCH, 0, str(row.query), None
        elif row.type == "presence" and row.time >= latest:  # no earlier one matters
            yield _presence(latest := row.time, row.end, row.place)


def _of_the_past(ranker: LiveRanker, past: Past, marks: list[int]) -> Iterator[_Row]:
    for mark in marks:
        if "presence" in past.logs:
            for row in past.logs["presence"].last_rows.dicts(mark):
                yield _presence(row["time"], row.get("end"), row["place"])
        for row in past.searches.dicts(mark):
            yield row["time"], SEARCH, 0, row["query"], None
        for row in past.interactions.dicts(mark):
            yield _click(ranker, row["time"], row.get("order"), row["item"], row)
