"""Juniper Mist webhooks: saved payloads, and live requests."""

import hmac
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec
import polars as pl

from footfall.io.formats import webhooks
from footfall.io.formats.documents import UNREADABLE, Record, decoded, documents, explained, framed
from footfall.io.formats.export import ORIGIN, Export, Tables
from footfall.io.formats.fields import from_epoch, measured_end, seconds
from footfall.io.sessions import ENTRY, EXIT, MERGED, paired
from footfall.tables import CROSSING, SESSION_SO_FAR

IS_EXIT = "is_exit"  # marks a live row that is a zone's exit, with no entry in its request
_POSITIONS = ("location", "location-client", "location-unclient", "location-sdk")
_TOPICS = (*_POSITIONS, "zone", "client-sessions", "client-join")
_MARKS = [pl.col(SESSION_SO_FAR, CROSSING)]
_TEXTS = dict.fromkeys(("kind", "visitor", "address", "place", "floor"), pl.String)
_NUMBERS = dict.fromkeys(("time", "end", "x", "y"), pl.Float64)


class _Event(Record):
    mac: str | None = None
    id: str | None = None
    type: str | None = None
    client_ip: str | None = None
    timestamp: float | None = None
    map_id: str | None = None
    x: float | None = None
    y: float | None = None
    zone_id: str | None = None
    trigger: str | None = None
    ap: str | None = None
    connect: float | None = None
    connect_float: float | None = None
    disconnect: float | None = None
    disconnect_float: float | None = None


class _Payload(Record):
    topic: str
    # Other topics give these fields' names to other things, so events wait until it is known.
    events: list[msgspec.Raw] = msgspec.field(default_factory=list)


def read(export: Export) -> Tables:
    return _tables(documents(export, _Payload), export)


def receive(body: bytes, headers: Mapping[str, str], secret: str) -> webhooks.Delivery:
    """The rows of one POST. The older SHA-1 signature counts only if it is the only one."""
    signed = {name.lower(): value.strip().lower() for name, value in headers.items()}
    given, digest = signed.get("x-mist-signature-v2"), "sha256"
    if given is None:
        given, digest = signed.get("x-mist-signature"), "sha1"
    expected = hmac.digest(secret.encode(errors="surrogateescape"), body, digest).hex()
    webhooks.authenticate(given, expected, secret, "X-Mist-Signature-v2")
    request = webhooks.one_request()
    payload = decoded(body, _Payload, "The request", "Set the webhook's type to HTTP POST")
    return webhooks.delivery(_tables([(0, 1, payload)], request, is_live=True), request)


def _tables(
    payloads: Iterable[tuple[int, int, _Payload]], export: Export, is_live: bool = False
) -> Tables:
    rows = framed(_events(payloads, export), _TEXTS | _NUMBERS)
    rows = rows.with_columns(time=from_epoch(pl.col("time")), end=from_epoch(pl.col("end")))
    rows, kind = export.timed(rows, "timestamp or connect"), pl.col("kind")
    unplaced = ~(pl.col("x").is_finite() & pl.col("y").is_finite()).fill_null(False)
    fixes = export.without(rows.filter(kind == "fix"), [("no coordinates", unplaced)])
    # A join says nothing more once its session has been reported, however short.
    so_far = pl.when(kind == "join").then(-1).otherwise(seconds("time", "end").fill_null(0))
    sessions = rows.filter(kind.is_in(["join", "session"]))
    sessions = sessions.with_columns(so_far.alias(SESSION_SO_FAR))
    zones = _in_zones(rows.filter(kind.is_in(["enter", "exit"])), export)
    both = (*ORIGIN, "visitor", "time")
    marks = [pl.when(kind == "exit").then(True).alias(IS_EXIT)] if is_live else _MARKS
    return {
        "positions": fixes.select(*both, "x", "y", "floor"),
        "presence": pl.concat([sessions, zones], how="diagonal").select(
            *both, "place", "address", *marks, end=measured_end()
        ),
    }


def _events(
    payloads: Iterable[tuple[int, int, _Payload]], export: Export
) -> Iterator[tuple[Any, ...]]:
    decode = msgspec.json.Decoder(_Event, strict=False).decode
    for file, row, payload in payloads:
        topic = payload.topic.replace("_", "-")
        if topic not in _TOPICS:
            export.not_used["another topic"] += len(payload.events)
            continue
        for raw in payload.events:
            try:
                it = decode(raw)
            except UNREADABLE as problem:
                export.refuse(file, row, explained(problem))
                continue
            who = it.mac or it.id, it.client_ip
            if it.type == "asset":
                export.not_used["an asset's tag"] += 1
            elif topic in _POSITIONS:
                yield file, row, "fix", *who, None, it.map_id, it.timestamp, None, it.x, it.y
            elif topic != "zone":
                kind = "join" if topic == "client-join" else "session"
                times = it.connect_float or it.connect, it.disconnect_float or it.disconnect
                yield file, row, kind, *who, it.ap, None, *times, None, None
            elif it.trigger in ("enter", "exit"):
                yield file, row, it.trigger, *who, it.zone_id, None, it.timestamp, None, None, None
            else:
                export.refuse(file, row, "its trigger is neither enter nor exit")


def _in_zones(events: pl.DataFrame, export: Export) -> pl.DataFrame:
    is_new = pl.struct("visitor", "place", "time", "kind").is_first_distinct()
    events = export.without(events, [("duplicate", ~is_new)])
    way = pl.when(pl.col("kind") == "enter").then(ENTRY).otherwise(EXIT)
    rows = paired(events.with_columns(way.alias(CROSSING)))
    export.not_used[MERGED] += events.height - rows.height
    return rows
