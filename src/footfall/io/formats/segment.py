"""Segment's messages, as its storage and webhook destinations save them."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from footfall.io.formats.documents import Record, documents, framed
from footfall.io.formats.export import Export, Tables
from footfall.io.formats.fields import from_iso

_COLUMNS = dict.fromkeys(("message", "visitor", "address", "time", "query"), pl.String)


class _Context(Record):
    ip: str | None = None


class _Properties(Record):
    query: Any = None


class _Message(Record, rename="camel"):
    event: str | None = None
    message_id: str | None = None
    user_id: str | int | None = None
    anonymous_id: str | int | None = None
    timestamp: str | None = None
    context: _Context | None = None
    properties: _Properties | None = None
    batch: "list[_Message] | None" = None


def read(export: Export) -> Tables:
    rows = framed(_searches(export), _COLUMNS).with_columns(time=from_iso(pl.col("time")))
    rows = export.latest_of_each(export.timed(rows, "timestamp"), "message", "time")
    return {"searches": rows.drop("message")}


def _searches(export: Export) -> Iterator[tuple[Any, ...]]:
    for file, row, found in documents(export, _Message):
        for it in (found,) if found.batch is None else found.batch:
            query = it.properties and it.properties.query
            if (it.event or "").lower() != "products searched":
                export.not_used["not a search"] += 1
            elif isinstance(query, dict | list):
                export.not_used["query is an object, not text"] += 1
            else:
                who = it.user_id or it.anonymous_id, it.context and it.context.ip
                yield file, row, it.message_id, *who, it.timestamp, query
