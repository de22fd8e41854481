"""GET /v1/visitors/{id}: all that is stored of a visitor."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from footfall.errors import InputError
from footfall.privacy.exporting import VisitorData, events_table, gather
from footfall.privacy.holdings import Holdings
from footfall.privacy.live import LiveEvents
from footfall.server import answers
from footfall.server.served import Served
from footfall.server.shelves import PackedLog, Shelf
from footfall.server.visitors import Visitor
from footfall.store import events
from footfall.store.database import Database


def record(
    folder: Path, served: Served, given: str, visitor: Visitor, database: Database
) -> answers.Record:
    """From the folder, which holds more than the models need. If it is broken, from memory."""
    try:
        holdings = Holdings(folder)
        data = gather(holdings, given, [LiveEvents(database, holdings.key)])
    except (InputError, OSError):
        data = _in_memory(served, given, visitor, database)
    if not visitor.has_past:  # erased, though perhaps not yet from a folder that is in use
        data = replace(data, linked=0, history={})
    return answers.Record(**data.to_dict())


def _in_memory(served: Served, given: str, visitor: Visitor, database: Database) -> VisitorData:
    past, clock, marks = served.past, served.times.clock, sorted(visitor.marks)
    stored = sorted(row for mark in marks for row in database.of_visitor(mark))
    shelves: dict[str, Shelf | PackedLog] = {"visits": past.visits, "stays": past.stays}
    shelves |= {**past.logs, "searches": past.searches, "interactions": past.interactions}
    history = {name: pl.concat(map(shelf.of, marks)) for name, shelf in shelves.items()}
    return VisitorData(
        served.intake.hashed(given),
        len(marks) - 1,
        clock.with_times(events_table([events.decode(row.event) for row in stored])),
        {name: clock.with_times(rows) for name, rows in history.items() if rows.height},
    )
