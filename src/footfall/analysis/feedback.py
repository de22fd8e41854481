"""The events that a server has taken, added to the tables of the next analysis."""

import os
import re
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import polars as pl

from footfall import progress
from footfall.analysis.stock import Stock
from footfall.errors import InputError
from footfall.inputs import Inputs
from footfall.io.reader import Table
from footfall.store import events
from footfall.store.database import Database, UnavailableError, open_database, url_of
from footfall.store.key import LIVE_PREFIX
from footfall.store.shield import Shield
from footfall.tables import SECOND, YEAR, RowCounts
from footfall.wording import counted

_A_READ = 200_000  # events: an erasure waits for a read to end
_MOST_NEW = 16  # context columns
_COMMON = 0.01  # the share of live interactions that a new column must be in


def read_live_events(
    stock: Stock, live: str | os.PathLike[str], shield: Shield, out: Path
) -> dict[str, Table]:
    """The events that the stock lacks, as tables. `live` is a served folder or a database's URL.

    The ledger gets what tells the server which of its events are now in the analysis.
    """
    history, taken = stock.history, stock.ledger.live or {}
    clicks = history.scan("interactions") if history.pieces("interactions") else pl.LazyFrame()
    with closing(open_database(url_of(live, out))) as database:
        try:
            theirs = shield.key.as_in(database.fingerprint())
            database.bind(theirs.fingerprint, stock.clock)
            after = taken["through"] if taken.get("database") == database.identity else 0
            last = database.last_number()
            tables = _read(database, after, last, clicks.collect_schema().names())
        except UnavailableError as problem:
            raise InputError(f"The live events cannot be read: {problem}. Try again.") from None
    stock.ledger.live = {"database": database.identity, "through": last}
    inputs, span = Inputs({}, stock.venue(), stock.clock), _plausible_span(stock)
    for name, rows in tables.items():
        rows = rows.with_columns(visitor=shield.key.from_scope(rows["visitor"], theirs.scope))
        if shield.hasher is None:
            names = history.ids()
            named = pl.col("visitor").replace_strict(shield.hashes(names), names, default=None)
            rows = rows.with_columns(visitor=named.fill_null(LIVE_PREFIX + pl.col("visitor")))
        # One device with its clock unset must not stretch, or stop, every later analysis.
        timely = rows.filter(pl.col("time").is_between(*span))
        if timely.height:
            inputs.add(name, timely)
        if name in inputs.tables or name in stock.ledger.counts:
            untimely = rows.height - timely.height
            counts = RowCounts(untimely, {"live time out of range": untimely})
            stock.ledger.count(name).add(counts)
        if name not in inputs.tables:
            progress.note(f"No live row of {name} has a time and a place that fit the log.")
    progress.note(f"Read {counted(sum(map(len, tables.values())), 'live event')}.")
    return inputs.tables


def _read(database: Database, since: int, last: int, known: list[str]) -> dict[str, pl.DataFrame]:
    frames, contexts = [events.as_frame([])], []
    for after in range(since, last, _A_READ):
        progress.step("Reading live events", after, last)
        rows = [row.event for row in database.between(after, min(after + _A_READ, last))]
        frames.append(frame := events.as_frame(rows))
        clicks = (frame["type"] == "interaction").arg_true()
        contexts += [events.decode(rows[at]).context or {} for at in clicks]
    frame = pl.concat(frames)
    tables = {table: events.as_table(frame, kind) for kind, table in events.TABLE_OF.items()}
    if "end" in (presence := tables["presence"]).columns:
        # A vendor reports an arrival, and later the whole session.
        session = "visitor", "place", pl.col("time") // SECOND
        has_end = pl.col("end").is_not_null()
        tables["presence"] = presence.filter(has_end | ~has_end.any().over(session))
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


def _plausible_span(stock: Stock) -> tuple[int, int]:
    now = 0 if stock.clock.elapsed else time.time_ns() // 1000
    first, last = stock.span() or (now, now)
    return first - YEAR, max(last, min(now, last + 20 * YEAR)) + YEAR
