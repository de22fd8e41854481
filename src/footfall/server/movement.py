"""Where one visitor has been, and what they searched for: their past and their live rows."""

from operator import attrgetter

import polars as pl

from footfall.server import limits
from footfall.server.past import Past
from footfall.server.visitors import Visitor
from footfall.store import events
from footfall.store.events import Event

_COLUMNS = {
    "presence": ("time", "place", "end", "lat", "lon"),
    "position": ("time", "x", "y", "lat", "lon", "floor", "z"),
}


def movement_of(
    past: Past, visitor: Visitor
) -> tuple[dict[str, pl.DataFrame], list[tuple[int, str]]]:
    """One device's logs, and the times and queries of searches by it and by its logins."""
    device = _device(past, visitor)
    logs = past.movement(visitor.past(device), limits.REPLAYED_EVENTS)
    for kind in events.MOVES:
        if live := visitor.live(kind, [device]):
            name, rows = events.TABLE_OF[kind], _framed(live, _COLUMNS[kind])
            logs[name] = _stacked(logs[name], rows) if name in logs else rows
    typists = [mark for mark in (device, *past.logins.get(device, ())) if mark in visitor.events]
    searches = [(row.time, str(row.query)) for row in visitor.live("search", typists)]
    for mark in typists:
        searches += past.searches.rows(visitor.past(mark), "time", "query")
    return logs, searches


def _framed(rows: list[Event], names: tuple[str, ...]) -> pl.DataFrame:
    columns = zip(names, zip(*map(attrgetter(*names), rows), strict=True), strict=True)
    return pl.DataFrame(
        [
            pl.Series(name, values, events.COLUMNS[name])
            for name, values in columns
            if values.count(None) < len(values)
        ]
    )


def _stacked(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """As a diagonal concat, but with no query planned, which would take most of the time."""
    own, added = old.to_dict(), new.to_dict()

    def filled(name: str, columns: dict[str, pl.Series], height: int) -> pl.Series:
        return columns[name] if name in columns else (own | added)[name].clear(height)

    return pl.DataFrame(
        [
            filled(name, own, old.height).append(filled(name, added, new.height)).rechunk()
            for name in own | added
        ]
    )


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
