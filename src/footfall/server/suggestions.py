"""A visitor's next places, recommendations and intent, each from its model's own live code."""

from itertools import zip_longest
from typing import Any

import numpy as np

from footfall.nextplace.live import Trail
from footfall.recommend.shops import is_shop
from footfall.server import answers
from footfall.server.bodies import Asked, AskedNext
from footfall.server.movement import movement_of
from footfall.server.served import Served, needed
from footfall.server.visitors import Visitor
from footfall.tables import SECOND


def trail_of(served: Served, visitor: Visitor) -> Trail:
    """The slow part of next places, which holds until the visitor's next event."""
    return needed(served.next, "next place").trail(*movement_of(served.past, visitor))


def next_places(served: Served, visitor: Visitor, trail: Trail, asked: AskedNext) -> answers.Ranked:
    places = needed(served.next, "next place").predict(
        trail,
        top=asked.top,
        today=served.today(trail.last_row, visitor.received),
        only_new=asked.only_new,
        category=asked.category,
        radius=asked.radius,
        reasons=asked.explain,
    )
    name = served.names.get
    return answers.Ranked([answers.Item(id_, score, name(id_), why) for id_, score, why in places])


def needs_trail(served: Served) -> bool:
    """Whether recommendations are of shops, from stays."""
    return needed(served.recommender, "recommendation").suggests == "shops"


def recommendations(
    served: Served, visitor: Visitor, trail: Trail | None, asked: Asked
) -> answers.Ranked:
    rows = _interactions(served, visitor) if trail is None else _stays_at_shops(served, trail)
    today = served.today(max(rows["times"], default=None), visitor.received)
    answer = needed(served.recommender, "recommendation").recommend(**rows, top=asked.top, at=today)
    columns = zip_longest(answer.items, answer.scores, answer.reasons, answer.ratings or ())
    name = served.names.get
    items = [
        answers.Item(id_, score, name(id_), why, rating) for id_, score, why, rating in columns
    ]
    return answers.Ranked(items, answer.context)


def _interactions(served: Served, visitor: Visitor) -> dict[str, Any]:
    live = visitor.live("interaction", marks := served.past.clicker(visitor.marks))
    rows = [(row.time, row.item, row.rating, row.order) for row in live]
    for mark in marks:
        rows += served.past.interactions.rows(visitor.past(mark), "time", "item", "rating", "order")
    names = ("times", "items", "ratings", "orders")
    return {name: [row[column] for row in rows] for column, name in enumerate(names)}


def _stays_at_shops(served: Served, trail: Trail) -> dict[str, Any]:
    steps, venue = trail.steps, trail.venue
    kept = (served.is_shop if venue is served.venue else is_shop(venue))[steps.place]
    starts, lengths = steps.time[kept], np.round(steps.dwell[kept] * SECOND).astype(np.int64)
    places = venue.places["place"].gather(steps.place[kept]).to_list()
    return {"times": starts.tolist(), "items": places, "ends": starts + lengths}


def intent(served: Served, visitor: Visitor) -> answers.Intent:
    verdict = needed(served.intent, "intent").verdict(*movement_of(served.past, visitor))
    if verdict is None:
        return answers.Intent(None, None, "no visit or search is known", [], None, False)
    probability, category, reason, shops, start, searched = verdict
    written = None if start is None else served.times.written(start)
    return answers.Intent(probability, category, reason, shops, written, searched)
