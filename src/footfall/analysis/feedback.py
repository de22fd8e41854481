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
from footfall.store.database import Database, UnavailableError, open_database, url_of
from footfall.store.key import LIVE_PREFIX
from footfall.store.shield import Shield, id_columns
from footfall.tables import DAY
from footfall.wording import counted

_A_READ = 200_000  # events: an erasure waits for a read to end
_MOST_NEW = 16  # context columns
_COMMON = 0.01  # the share of live interactions that a new column must be in
_YEAR = 366 * DAY


def add_live_events(
    inputs: Inputs, live: str | os.PathLike[str], shield: Shield, out: Path
) -> dict[str, Any]:
    """Put the live events with the inputs.

    `live` is a served folder or a database's URL. Returns what tells the server which of its
    events are now in the analysis.
    """
    with closing(open_database(url_of(live, out))) as database:
        try:
            theirs = shield.key.as_in(database.fingerprint())
            database.bind(theirs.fingerprint, inputs.clock)
            last, clicks = database.last_number(), inputs.rows("interactions")
            tables = _read(database, last, [] if clicks is None else clicks.columns)
        except UnavailableError as problem:
            raise InputError(f"The live events cannot be read: {problem}. Try again.") from None
    names = _names(inputs)
    hashes = shield.hashes(names)
    first, latest = _plausible_span(inputs)
    for name, rows in tables.items():
        rows = rows.with_columns(visitor=shield.key.from_scope(rows["visitor"], theirs.scope))
        if shield.hasher is None:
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


def _names(inputs: Inputs) -> pl.Series:
    tables = inputs.tables.values()
    ids = (categories(table.rows[column]) for table in tables for column in id_columns(table.name))
    return pl.concat(ids).unique()


def _plausible_span(inputs: Inputs) -> tuple[int, int]:
    times = pl.concat(log.rows["time"] for log in inputs.logs)
    first, last = times.to_frame().select(pl.min("time"), last=pl.max("time")).row(0)
    now = 0 if inputs.clock.elapsed else time.time_ns() // 1000
    return first - _YEAR, max(last, min(now, last + 20 * _YEAR)) + _YEAR
