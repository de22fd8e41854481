"""Where one visitor has been, and what they searched for: their past and their live rows."""

import polars as pl

from footfall.server import limits
from footfall.server.past import Past
from footfall.server.visitors import Visitor
from footfall.store import events
from footfall.store.events import Event

_SEARCHES = {"time": pl.Int64, "query": pl.String}


def tables_of(past: Past, visitor: Visitor) -> dict[str, pl.DataFrame]:
    """One device's presence and positions, and the searches made by it and by its logins."""
    device = _device(past, visitor)
    tables = past.movement(visitor.past(device), limits.REPLAYED_EVENTS)
    if moves := _moves(visitor, device):
        frame = events.as_frame(list(map(events.encode, moves)))
        for kind in {row.type for row in moves}:
            name, rows = events.TABLE_OF[kind], events.as_table(frame, kind).drop("visitor")
            tables[name] = pl.concat([tables.get(name, rows.clear()), rows], how="diagonal")
    typists = [mark for mark in (device, *past.logins.get(device, ())) if mark in visitor.marks]
    searches = {(row.time, row.query) for row in visitor.live("search", typists)}
    for mark in typists:
        searches.update(past.searches.rows(visitor.past(mark), *_SEARCHES))
    return tables | {"searches": pl.DataFrame(sorted(searches), _SEARCHES, orient="row")}


def _moves(visitor: Visitor, mark: int) -> list[Event]:
    return [row for row in visitor.events[mark] if row.type in events.MOVES]


def _device(past: Past, visitor: Visitor) -> int:
    """A login with several devices is wherever the one that was seen last is."""

    def last_seen(mark: int) -> float:
        ends = past.visits.of(visitor.past(mark))["end"].to_list()
        live = (row.end or row.time for row in _moves(visitor, mark))
        return max([*ends, *live], default=-float("inf"))

    own = visitor.marks[0]
    return (
        own if len(visitor.marks) == 1 or own in past.logins else max(visitor.marks, key=last_seen)
    )
