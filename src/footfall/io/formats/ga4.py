"""Google Analytics 4 events, exported from BigQuery as JSON."""

from collections.abc import Iterator
from typing import Any

import msgspec
import polars as pl

from footfall.io.formats.documents import UNREADABLE, Record, documents, explained, framed
from footfall.io.formats.export import ORIGIN, Export, Tables
from footfall.io.formats.fields import from_epoch

_SEARCHES = ("search", "view_search_results")
_COLUMNS = {"visitor": pl.String, "time": pl.Float64, "query": pl.String, "shown": pl.Boolean}
_ANSWERED_WITHIN = pl.duration(seconds=30)


class _Value(Record):
    string_value: str | None = None
    int_value: str | int | None = None  # where a term that is all digits goes


class _Parameter(Record):
    key: str | None = None
    value: _Value | None = None


class _Event(Record):
    event_name: str
    event_timestamp: float | None = None
    user_id: str | int | None = None
    user_pseudo_id: str | None = None
    event_params: msgspec.Raw = msgspec.Raw(b"null")  # decoded for searches only


def read(export: Export) -> Tables:
    rows = framed(_searches(export), _COLUMNS).with_columns(time=from_epoch(pl.col("time"), 1))
    rows = export.timed(rows, "event_timestamp").sort("visitor", "query", "time", "shown")
    # A site may report both the search and its page of results.
    asked, time, shown = pl.col("visitor", "query"), pl.col("time"), pl.col("shown")
    follows = pl.all_horizontal(asked == asked.shift()) & (time - time.shift() <= _ANSWERED_WITHIN)
    rows = export.without(rows, [("the results of a search", shown & ~shown.shift() & follows)])
    return {"searches": rows.sort(ORIGIN).drop("shown")}


def _searches(export: Export) -> Iterator[tuple[Any, ...]]:
    decode = msgspec.json.Decoder(list[_Parameter] | None).decode
    for file, row, event in documents(export, _Event):
        if event.event_name not in _SEARCHES:
            export.not_used["not a search"] += 1
            continue
        try:
            parameters = decode(event.event_params) or ()
        except UNREADABLE as problem:
            export.refuse(file, row, explained(problem))
            continue
        term = None
        for parameter in parameters:
            if parameter.key == "search_term" and parameter.value:
                term = parameter.value.string_value or parameter.value.int_value
        visitor = event.user_id or event.user_pseudo_id
        yield file, row, visitor, event.event_timestamp, term, event.event_name != "search"
