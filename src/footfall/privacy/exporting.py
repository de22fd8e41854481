"""All that is stored of one visitor, for them to see."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import msgspec
import polars as pl

from footfall.errors import InputError
from footfall.io.output import write_table
from footfall.io.paths import as_path, put
from footfall.privacy.holdings import Holdings
from footfall.privacy.live import LiveEvents, databases
from footfall.privacy.people import person, readings
from footfall.store.events import COLUMNS, Event
from footfall.store.folders import FolderKind

_VISITOR_DATA = FolderKind("footfall visitor data", "export.json", 1, "footfall export-visitor")
_Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class VisitorData:
    """`visitor` is a hash, `linked` counts further logins and devices, and `history` has a frame
    for each input and result table that names any of them."""

    visitor: str
    linked: int
    events: pl.DataFrame
    history: dict[str, pl.DataFrame]

    def to_dict(self) -> dict[str, Any]:
        """For JSON. An event has only the columns that it was sent with."""
        events = [{k: v for k, v in row.items() if v is not None} for row in _plain(self.events)]
        history = {name: _plain(rows) for name, rows in self.history.items()}
        return {
            "visitor": self.visitor,
            "linked": self.linked,
            "events": events,
            "history": history,
        }

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self.to_dict())) + b"\n"

    def write(self, out: str | os.PathLike[str]) -> None:
        """A .json file, or else a folder of CSV tables."""
        path = as_path(out)
        if path.suffix.lower() == ".json":
            with put(path) as file:
                file.write(self.to_json())
        elif path.suffix.lower() in (".csv", ".parquet", ".xlsx"):
            raise InputError(f"--out {path}: there are many tables. Give a .json file or a folder.")
        else:
            with _VISITOR_DATA.writing(path, {"visitor": self.visitor}) as draft:
                for name, rows in {**self.history, "events": self.events}.items():
                    if rows.height:
                        write_table(rows, draft / f"{name}.csv")


def export_visitor(
    folder: str | os.PathLike[str],
    visitor: str | int,
    *,
    database: str | os.PathLike[str] | None = None,
) -> VisitorData:
    """From an analysis or an import, and the event database beside it or at `database`."""
    holdings = Holdings(path := as_path(folder))
    with databases([path], database, holdings.key) as live:
        return gather(holdings, visitor, live)


def gather(holdings: Holdings, visitor: str | int, live: Sequence[LiveEvents]) -> VisitorData:
    key, scopes = holdings.key, [each.theirs.scope for each in live]
    (given,) = readings([visitor], key, scopes)
    hashes = person(given, holdings.links())
    history = holdings.rows_of(hashes)
    if "links" in history:  # a shared device's other logins are other people
        history["links"] = history["links"].filter(
            holdings.hashes(history["links"]["id"]).is_in(list(hashes))
        )
    events = [event for each in live for event in each.of(hashes)]
    # Of the ways to read an id that looks like a hash, the one that anything is stored under.
    used = (it for it in given if holdings.rows_of([it]) or any(own.of([it]) for own in live))
    return VisitorData(
        min(given) if len(given) == 1 else next(used, min(given)),
        len(hashes - given),
        holdings.clock.with_times(events_table(events)),
        {name: holdings.clock.with_times(rows) for name, rows in history.items()},
    )


def events_table(events: Sequence[Event]) -> pl.DataFrame:
    """A click's context comes as further columns, under the event's own."""
    rows = [msgspec.to_builtins(event) for event in events]
    contexts = [row.pop("context", {}) for row in rows]
    others = {name for context in contexts for name in context} - COLUMNS.keys()
    frame = pl.DataFrame(rows, COLUMNS).with_columns(
        pl.Series(name, [it.get(name) for it in contexts], pl.String) for name in sorted(others)
    )
    return pl.DataFrame([column for column in frame if column.count()])


def _plain(rows: pl.DataFrame) -> _Rows:
    return [
        {name: it.isoformat() if isinstance(it, date) else it for name, it in row.items()}
        for row in rows.to_dicts()
    ]
