"""GET /v1/visitors/{id}: all that is stored of a visitor."""

from typing import Any

import msgspec

from footfall.server import answers
from footfall.server.served import Served
from footfall.server.shelves import PackedLog, Shelf
from footfall.server.visitors import Visitor
from footfall.store import events
from footfall.store.database import Database

_Rows = list[dict[str, Any]]


def record(served: Served, hashed: str, visitor: Visitor, database: Database) -> answers.Record:
    past = served.past
    stored = sorted(row for mark in visitor.marks for row in database.of_visitor(mark))
    live = [msgspec.to_builtins(events.decode(row.event)) for row in stored]
    shelves: dict[str, Shelf | PackedLog] = {"visits": past.visits, "stays": past.stays}
    shelves |= past.results | past.logs
    shelves |= {"searches": past.searches, "interactions": past.interactions}
    marks = sorted(visitor.marks) if visitor.has_past else []
    history = {
        name: _readable(served, [row for mark in marks for row in shelf.of(mark).to_dicts()])
        for name, shelf in shelves.items()
    }
    return answers.Record(
        hashed,
        len(visitor.marks) - 1,
        _readable(served, [row.pop("context", {}) | row for row in live]),
        {name: rows for name, rows in history.items() if rows},
    )


def _readable(served: Served, rows: _Rows) -> _Rows:
    for row in rows:
        for name in ("time", "start", "end"):
            if type(row.get(name)) is int:
                row[name] = served.times.written(row[name])
    return rows
