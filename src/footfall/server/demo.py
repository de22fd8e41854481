"""`demo --serve`: the demo's analysis in service, with a made-up crowd walking through it."""

import secrets
import tempfile
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import polars as pl

from footfall.analysis.job import DEMO_VISITORS
from footfall.errors import InputError
from footfall.io.clock import Clock
from footfall.io.folder import read_settings
from footfall.options import ReadOptions
from footfall.server.client import Client
from footfall.server.replay import read_events, send_events
from footfall.server.run import serve
from footfall.server.tokens import given_token
from footfall.simulate import simulate
from footfall.tables import DAY, HOUR

_SPEED = 30
_BEGINS = 13 * HOUR
_DAYS = 6


def serve_demo(analysis: Path, port: int, on_ready: Callable[[str], None]) -> None:
    """`on_ready` is given a link that opens the page. The events are not kept."""
    token = given_token() or secrets.token_hex(16)
    with tempfile.TemporaryDirectory(prefix="footfall-") as folder:
        simulate(mall := Path(folder, "mall"), visitors=DEMO_VISITORS, format="parquet")
        rows, clock = read_events(mall, ReadOptions.of({}, read_settings(mall)))
        day, midnight = _one_busy_day(rows, pl.read_parquet(mall / "links.parquet"), clock)
        del rows
        under_way = day.filter(pl.col("time") >= midnight + _BEGINS - HOUR)
        so_far = under_way.filter(pl.col("time") < midnight + _BEGINS)
        someone = so_far.filter(type="interaction")["visitor"][-1]

        def begin(url: str) -> None:
            arguments = Client(url, token), under_way, midnight + _BEGINS, clock
            threading.Thread(target=_walk, args=arguments, daemon=True).start()
            on_ready(f"{url}/#token={token}&visitor={someone}")

        database = str(Path(folder, "events.sqlite"))
        serve(analysis, port=port, database=database, token=token, on_ready=begin)


def _one_busy_day(
    rows: pl.DataFrame, links: pl.DataFrame, clock: Clock
) -> tuple[pl.DataFrame, int]:
    """Everyone comes back on the day after the log, as they last did; and that day's midnight.

    An ordinary day of the demo has too few visitors at once for many places to show five.
    """
    wall = clock.to_wall(pl.col("time"))
    tomorrow = (rows.select(wall.max()).item() // DAY + 1) * DAY
    midnight = pl.select(clock.from_wall(pl.lit(tomorrow))).item()
    logins = links.unique("visitor").select(pl.col("visitor", "id").cast(pl.String))
    person = pl.col("visitor").replace(logins["visitor"], logins["id"])
    last = rows.with_columns(day=wall // DAY).filter(pl.col("day") == pl.max("day").over(person))
    later = midnight + wall % DAY - pl.col("time")
    return last.with_columns(pl.col("time", "end") + later).drop("day").sort("time"), midnight


def _walk(client: Client, under_way: pl.DataFrame, begins: int, clock: Clock) -> None:
    with closing(client), suppress(InputError):  # the server has stopped
        send_events(client, under_way.filter(pl.col("time") < begins), clock, None)
        send_events(client, under_way.filter(pl.col("time") >= begins), clock, _SPEED)
        for later in range(1, _DAYS):
            shifted = under_way.with_columns(pl.col("time", "end") + later * DAY)
            send_events(client, shifted, clock, _SPEED)
