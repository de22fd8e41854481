"""A live event as it is stored, and many of them as input tables."""

import hashlib
from collections.abc import Sequence
from typing import Literal

import msgspec
import polars as pl

from footfall.tables import SCHEMAS

Kind = Literal["presence", "position", "search", "interaction"]
TABLE_OF: dict[str, str] = {
    "presence": "presence",
    "position": "positions",
    "search": "searches",
    "interaction": "interactions",
}
MOVES = ("presence", "position")


class Event(msgspec.Struct, omit_defaults=True, gc=False):
    """One checked row. `visitor` is a keyed hash, and times are microseconds."""

    type: Kind
    visitor: str
    time: int
    end: int | None = None
    place: str | None = None
    x: float | None = None
    y: float | None = None
    z: float | None = None
    lat: float | None = None
    lon: float | None = None
    floor: str | None = None
    query: str | None = None
    item: str | None = None
    rating: float | None = None
    order: float | None = None
    context: dict[str, str] | None = None


class _Timed(msgspec.Struct, gc=False):
    time: int


COLUMNS = pl.Schema(
    dict.fromkeys(("type", "visitor", "place", "floor", "query", "item"), pl.String())
    | dict.fromkeys(("time", "end"), pl.Int64())
    | dict.fromkeys(("x", "y", "z", "lat", "lon", "rating", "order"), pl.Float64())
)
encode = msgspec.json.Encoder().encode
decode = msgspec.json.Decoder(Event).decode
_timed = msgspec.json.Decoder(_Timed).decode


def time_of(event: bytes) -> int:
    return _timed(event).time


def mark(hashed: str) -> int:
    """The number that a visitor's events are filed under, and all that an erasure leaves."""
    return int.from_bytes(hashlib.blake2b(hashed.encode(), digest_size=8).digest(), signed=True)


def as_frame(rows: Sequence[bytes]) -> pl.DataFrame:
    """Stored rows under COLUMNS, which leave context out."""
    return pl.read_ndjson(b"\n".join(rows), schema=COLUMNS) if rows else COLUMNS.to_frame()


def as_table(frame: pl.DataFrame, kind: str) -> pl.DataFrame:
    """The rows of one kind, with those of its table's columns that any of them has."""
    rows, schema = frame.filter(type=kind), SCHEMAS[TABLE_OF[kind]]
    given = (name for name in schema.optional if name in COLUMNS and rows[name].count())
    return rows.select(*schema.required, *given)
