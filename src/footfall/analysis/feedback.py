"""The events that a server has taken, added to the tables of the next analysis."""

import os
import re
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Any

import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.inputs import Inputs
from footfall.io.ids import categories
from footfall.store import events
from footfall.store.database import Database, UnavailableError, default_url, open_database
from footfall.store.key import LIVE_PREFIX, Hasher, user_hasher
from footfall.tables import DAY
from footfall.wording import counted

_A_READ = 200_000  # events: an erasure waits for a read to end
_MOST_NEW = 16  # context columns
_COMMON = 0.01  # the share of live interactions that a new column must be in
_YEAR = 366 * DAY


def add_live_events(
    inputs: Inputs, live: str | os.PathLike[str], hasher: Hasher | None, out: Path
) -> dict[str, Any]:
    """Take erased visitors out of the inputs, and put the live events in.

    `live` is a served folder or a database's URL. Returns what tells the server which of its
    events are now in the analysis.
    """
    key = hasher or user_hasher(out)
    url = default_url(Path(live)) if Path(live).is_dir() or Path(live) == out else os.fspath(live)
    with closing(open_database(url)) as database:
        try:
            database.bind(key.fingerprint, inputs.clock)
            last, erased = database.last_number(), {mark for _, mark in database.erasures()}
            clicks = inputs.rows("interactions")
            tables = _read(database, last, [] if clicks is None else clicks.columns)
        except UnavailableError as problem:
            raise InputError(f"The live events cannot be read: {problem}. Try again.") from None
    names = _names(inputs)
    hashes = names if hasher else key.of_kept(names)
    if erased:
        _leave_out(inputs, names.filter(pl.Series([events.mark(h) in erased for h in hashes])))
    first, latest = _plausible_span(inputs)
    for name, rows in tables.items():
        if hasher is None:
            named = pl.col("visitor").replace_strict(hashes, names, default=None)
            rows = rows.with_columns(visitor=named.fill_null(LIVE_PREFIX + pl.col("visitor")))
        # One device with its clock unset must not stretch, or stop, every later analysis.
        timely = rows.filter(pl.col("time").is_between(first, latest))
        if timely.height:
            inputs.add(name, timely)
        if name not in inputs.tables:
            progress.note(f"No live row of {name} has a time and a place that fit the log.")
        else:
            inputs.tables[name].counts.read += rows.height - timely.height
            inputs.tables[name].counts.drop("live time out of range", rows.height - timely.height)
    progress.note(f"Read {counted(sum(map(len, tables.values())), 'live event')}.")
    return {"database": database.identity, "through": last}


def _read(database: Database, last: int, known: list[str]) -> dict[str, pl.DataFrame]:
    frames, contexts = [events.as_frame([])], []
    for after in range(0, last, _A_READ):
        progress.step("Reading live events", after, last)
        rows = [row.event for row in database.between(after, min(after + _A_READ, last))]
        frames.append(frame := events.as_frame(rows))
        clicks = (frame["type"] == "interaction").arg_true()
        contexts += [events.decode(rows[at]).context or {} for at in clicks]
    frame = pl.concat(frames)
    tables = {table: events.as_table(frame, kind) for kind, table in events.TABLE_OF.items()}
    tables["interactions"] = tables["interactions"].with_columns(
        pl.Series(name, [context.get(name) for context in contexts], pl.String)
        for name in _context_columns(contexts, known)
    )
    return {name: rows for name, rows in tables.items() if rows.height}


def _context_columns(contexts: list[dict[str, str]], known: list[str]) -> list[str]:
    """The log's own, and a few common new ones: any one event may name columns of its own."""
    uses = Counter(name for context in contexts for name in context)
    new = [
        name
        for name, count in uses.most_common()
        if name not in known
        and count >= _COMMON * len(contexts)
        and re.fullmatch(r"\w[\w .-]*", name)
    ]
    if left_out := len(uses.keys() - {*known, *new[:_MOST_NEW]}):
        progress.note(f"Left out {counted(left_out, 'rare or oddly named context column')}.")
    return [name for name in known if name in uses] + new[:_MOST_NEW]


def _id_columns(inputs: Inputs) -> list[tuple[str, str]]:
    named = [
        (name, "visitor") for name, it in inputs.tables.items() if "visitor" in it.rows.columns
    ]
    return named + [("links", "id")] * ("links" in inputs.tables)


def _names(inputs: Inputs) -> pl.Series:
    ids = (categories(inputs.tables[name].rows[column]) for name, column in _id_columns(inputs))
    return pl.concat(ids).unique()


def _leave_out(inputs: Inputs, erased: pl.Series) -> None:
    for name, column in _id_columns(inputs):
        table = inputs.tables[name]
        own = erased.cast(table.rows[column].dtype, strict=False).drop_nulls()
        kept = table.rows.filter(~pl.col(column).is_in(own.implode()))
        table.counts.drop("erased visitor", table.rows.height - kept.height)
        table.rows = kept
    if not any(log.rows.height for log in inputs.logs):
        raise InputError("Every visitor in the log has been erased. Give a newer log.")


def _plausible_span(inputs: Inputs) -> tuple[int, int]:
    times = pl.concat(log.rows["time"] for log in inputs.logs)
    first, last = times.to_frame().select(pl.min("time"), last=pl.max("time")).row(0)
    now = 0 if inputs.clock.elapsed else time.time_ns() // 1000
    return first - _YEAR, max(last, min(now, last + 20 * _YEAR)) + _YEAR
