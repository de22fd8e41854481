"""`replay`: a log's rows sent to a server in order of time, as if they were happening."""

import secrets
import time
from contextlib import closing
from typing import Any

import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.io.clock import Clock
from footfall.io.folder import LOG, find_tables, read_settings
from footfall.io.reader import Reader, Table
from footfall.io.sheet import Source
from footfall.kernels import ints
from footfall.options import ReadOptions, amount, moment, parsed
from footfall.server.client import Client
from footfall.server.tokens import TOKEN_VARIABLE, given_token
from footfall.store.events import TABLE_OF
from footfall.tables import SCHEMAS, SECOND
from footfall.venue.siting import Site
from footfall.visits.calendar import parse_moment
from footfall.wording import listed

_KIND_OF = {table: kind for kind, table in TABLE_OF.items()}
_BATCH = 1_000
_BEAT = 0.2  # seconds between a paced replay's batches
_LONGEST_WAIT = 2.0  # seconds: nights are skipped


def replay(
    log: Source,
    *,
    url: str,
    token: str | None = None,
    speed: float | None = None,
    from_: Any = None,
    **options: Any,
) -> int:
    """Send presence, positions, searches and interactions. Returns the number of events.

    `speed` is the log's seconds to one of ours; with none, rows go as fast as they are taken.
    """
    if not (token := token or given_token()):
        raise InputError(f"Set {TOKEN_VARIABLE} to the server's token. footfall token shows it.")
    if speed is not None and not (speed := parsed("speed", speed, amount)):
        raise InputError(
            "--speed 0 is not valid: give 1 for real time, or 60 for a minute a second."
        )
    with closing(Client(url, token)) as client:
        client.send([])  # a wrong URL or token shows before a long read
        chosen = ReadOptions.of(options, read_settings(log))
        rows, clock = read_events(log, chosen)
        if from_ is not None:
            rows = rows.filter(
                pl.col("time") >= parse_moment("from_", moment(from_), chosen, clock)
            )
        send_events(client, rows, clock, speed)
        return client.sent


def read_events(log: Source, options: ReadOptions) -> tuple[pl.DataFrame, Clock]:
    """All rows with their `type`, in order of time."""
    reader = Reader(options)
    schemas = {name: [SCHEMAS[name]] for name in (*_KIND_OF, "places")}
    schemas[LOG] = [SCHEMAS[name] for name in _KIND_OF]
    found = {name: source for name, source in find_tables(log).items() if name in schemas}
    tables = [reader.read(source, *schemas[name]) for name, source in found.items()]
    reader.finder.refuse_unmet_choices()
    logs = [table for table in tables if table.name in _KIND_OF]
    clock = Site(tables).clock(options.timezone, logs, needs_zone=False)
    for table in logs:
        reader.settle(table, clock)
        if unused := listed(f"{rows:,} ({why})" for why, rows in table.counts.not_used.items()):
            progress.note(f"Rows of {table.name} not sent: {unused}.")
    rows = pl.concat(map(_as_events, logs), how="diagonal")
    return rows.sort("time", maintain_order=True), clock


def _as_events(table: Table) -> pl.DataFrame:
    roles = SCHEMAS[table.name].roles
    rows = table.rows.with_columns(pl.col(pl.Enum).cast(pl.String))
    others = [name for name in rows.columns if name not in roles]
    if others:
        rows = rows.select(pl.exclude(others), context=rows[others].cast(pl.String).to_struct())
    return rows.with_columns(type=pl.lit(_KIND_OF[table.name]))


def send_events(client: Client, rows: pl.DataFrame, clock: Clock, speed: float | None) -> None:
    times, run, done = ints(rows["time"]), secrets.token_hex(6), 0
    origin, began = int(times[0]) if len(times) else 0, time.monotonic()
    while done < rows.height:
        stop = min(done + _BATCH, rows.height)
        if speed is not None:
            due = origin + (time.monotonic() - began) * speed * SECOND
            if times[done] - due > _LONGEST_WAIT * speed * SECOND:
                origin, began = int(times[done]), time.monotonic()
                continue
            stop = min(stop, int(times.searchsorted(int(min(due, times[-1])), "right")))
        if stop > done:
            progress.step("Sending events", done, rows.height)
            batch = enumerate(_written(rows[done:stop], clock).to_dicts(), done)
            client.send([_without_blanks(row) | {"id": f"{run}-{number}"} for number, row in batch])
        if speed is not None and stop - done < _BATCH:
            time.sleep(_BEAT)
        done = max(done, stop)


def _written(rows: pl.DataFrame, clock: Clock) -> pl.DataFrame:
    """Times as plain seconds or as datetimes, which JSON gets in ISO 8601."""
    return rows.with_columns(clock.typed(pl.col({"time", "end"}.intersection(rows.columns))))


def _without_blanks(row: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if value is not None}
