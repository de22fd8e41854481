"""UniFi's list of sessions, as its stat/session call returns it."""

from collections.abc import Iterator
from typing import Any

import msgspec
import polars as pl

from footfall.io.formats.documents import Record, documents, framed
from footfall.io.formats.export import ORIGIN, Export, Tables
from footfall.io.formats.fields import from_epoch, measured_end
from footfall.tables import INTO_SESSION, SESSION_SO_FAR

_TEXTS = dict.fromkeys(("session", "visitor", "address", "place"), pl.String)
_NUMBERS = dict.fromkeys(("began", "lasted", "time", "length"), pl.Float64)
_SLACK = 60  # seconds by which hops may fall short of their session


class _Hop(Record):
    ap_mac: str | None = None
    duration: float | None = None
    start_time: float | None = None


class _Session(Record):
    id: str | None = msgspec.field(default=None, name="_id")
    mac: str | None = None
    ip: str | None = None
    ap_mac: str | None = None
    assoc_time: float | None = None
    duration: float | None = None
    is_wired: bool | None = None
    roaming_sessions: list[_Hop] | None = None
    data: "list[_Session] | None" = None  # if this is the whole reply


def read(export: Export) -> Tables:
    rows = framed(_hops(export), _TEXTS | _NUMBERS)
    # A session that was still open in one list has gone on in the next.
    shorter = pl.col("lasted") < pl.col("lasted").max().over("session")
    stale = pl.col("session").is_not_null() & shorter
    rows = export.without(rows, [("repeated in an overlapping export", stale)])
    start = pl.col("time")
    rows = rows.with_columns(
        (start - pl.col("began")).alias(INTO_SESSION),
        pl.col("lasted").fill_null(0).alias(SESSION_SO_FAR),
        time=from_epoch(start),
        end=from_epoch(start + pl.col("length")),
    )
    rows = export.timed(rows, "assoc_time")
    columns = (*ORIGIN, "visitor", "time", "place", "address", INTO_SESSION, SESSION_SO_FAR)
    return {"presence": rows.select(*columns, end=measured_end())}


def _hops(export: Export) -> Iterator[tuple[Any, ...]]:
    for file, row, found in documents(export, _Session):
        for it in (found,) if found.data is None else found.data:
            if it.is_wired:
                export.not_used["wired device"] += 1
                continue
            session = it.id, it.mac, it.ip
            for place, time, length in _path(it):
                yield file, row, *session, place, it.assoc_time, it.duration, time, length


def _path(session: _Session) -> Iterator[tuple[str | None, float | None, float | None]]:
    """Each access point, start and length. What the hops leave over is at the session's own."""
    start, length = session.assoc_time, session.duration
    if not session.roaming_sessions:
        yield session.ap_mac, start, length
        return
    time = reached = start
    for hop in session.roaming_sessions:
        time = hop.start_time or time
        yield hop.ap_mac, time, hop.duration
        time = time and time + (hop.duration or 0)
        reached = max(reached or 0, time or 0)
    if start and length and reached and (left := start + length - reached) > _SLACK:
        yield session.ap_mac, reached, left
