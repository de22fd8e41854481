"""Every route's first answer and later ones, on analyses of several sizes and shapes.

    python benchmarks/server.py [SHAPE ...]

One worker answers one connection on loopback, with SQLite and with a PostgreSQL beside it. The
floor is a bare ASGI handler, and for a route that writes also one sync of a file. All data is
simulated. Analyses are kept in benchmarks/data, and SCALE=0.1 shrinks the odd shapes.
"""

import hmac
import http.client
import itertools
import json
import os
import re
import shutil
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl
from _shared import DATA, mall
from clusters import ABSENT, PROGRAMS, Cluster
from server_load import HEADERS, peer
from serving import Server

import footfall

SCALE = float(os.environ.get("SCALE", 1))
SECONDS_A_ROUTE, FEWEST, MOST = 0.15, 3, 200
SECRET = "a secret for the benchmark"
START = datetime(2026, 3, 2, 9, tzinfo=UTC)
TABLES = ["presence", "searches", "interactions"]
QUERIES = ["shoes", "coffee", "a birthday present", "phone case", "parking"]


def simulated(visitors):
    """A source, its options, and a visitor with the app and a usual number of rows."""
    source = mall(f"server-{visitors}", visitors=visitors, days=14, tables=TABLES)
    presence = pl.scan_parquet(next(source.glob("presence*")))
    linked = presence.join(pl.scan_parquet(source / "links.parquet"), "visitor", how="semi")
    sizes = linked.group_by("visitor").len().sort("len", "visitor").collect()
    return source, {}, sizes["visitor"][sizes.height // 2]


def odd(rows, visitors, places, own=0):
    """Random rows. Visitor v0 has `own` more, over the same 60 days."""
    rows, visitors, places, own = (
        max(int(n * SCALE), min(n, 100)) for n in (rows, visitors, places, own)
    )
    rng, size = np.random.default_rng(0), rows + own
    who = np.concatenate([np.arange(rows) % visitors, np.zeros(own, int)])
    day = np.where(np.arange(size) < rows, who % 60, rng.integers(60, size=size))
    seconds = 86400 * day + who % 97 * 300 + rng.integers(9000, size=size)
    log = pl.DataFrame({"visitor": who, "time": seconds, "place": rng.integers(places, size=size)})
    log = log.select(
        pl.format("v{}", "visitor"),
        pl.lit(START).dt.offset_by(pl.format("{}s", "time")).alias("time"),
        pl.format("p{}", "place"),
        dwell=120,
    )
    some = pl.concat([log.head(min(rows, 5000)), log.tail(own // 20)]).select("visitor", "time")
    tables = {
        "searches": some.with_columns(query=rng.choice(QUERIES, some.height)),
        "interactions": some.with_columns(item=rng.choice(list("abcdefghij"), some.height)),
        "timezone": "UTC",
        "staff_hours": 0,
    }
    return log, tables, "v0"


SHAPES = {
    "small": lambda: simulated(200),
    "usual": lambda: simulated(2_000),
    "tenfold": lambda: simulated(20_000),
    "huge-visitor": lambda: odd(20_000, 1_000, 100, own=200_000),
    "seen-once": lambda: odd(1_000_000, 1_000_000, 100),
    "many-places": lambda: odd(300_000, 20_000, 100_000),
}


def analysed(shape):
    source, options, visitor = SHAPES[shape]()
    if not (folder := DATA / f"served-{shape}-{SCALE:g}").exists():
        footfall.analyze(source, out=folder, **options)
    return folder, visitor


def requests_for(folder, visitor):
    """By route, a function from a count to a method, a path and a body; and a new event."""
    end = datetime.fromisoformat(json.loads((folder / "manifest.json").read_text())["span"][1])
    places = pl.read_parquet(folder / "stays.parquet", columns=["place"])["place"].head(50)

    def seen(who, n):
        moment = (end + timedelta(seconds=40 * n)).isoformat()
        row = {"type": "presence", "visitor": who, "time": moment, "id": n}
        return row | {"place": places[n % len(places)], "dwell": 35}

    def crowd(n, size):
        return [seen(f"crowd-{each}", n) for each in range(size)]

    def meraki(n):
        heard = [
            {
                "clientMac": f"m{at}",
                "latestRecord": {"time": it["time"], "nearestApMac": it["place"]},
            }
            for at, it in enumerate(crowd(n, 1000))
        ]
        return {"version": "3.0", "secret": SECRET, "data": {"observations": heard}}

    def mist(n):
        joined = {"mac": "joiner", "ap": places[0], "connect": end.timestamp() + n}
        return {"topic": "client-join", "events": [joined]}

    own = f"/v1/visitors/{visitor}"
    plain = [f"{own}/{each}" for each in ("next", "recommendations", "intent")]
    return {
        "rank": lambda n: ("POST", "/v1/rank", {"visitor": visitor}),
        **{path.rpartition("/")[2]: lambda n, path=path: ("GET", path, None) for path in plain},
        "visitor": lambda n: ("GET", own, None),
        "events, 1": lambda n: ("POST", "/v1/events", [seen("single", n)]),
        "events, 1,000": lambda n: ("POST", "/v1/events", crowd(n, 1000)),
        "meraki, 1,000": lambda n: ("POST", "/v1/meraki", meraki(n)),
        "mist, 1": lambda n: ("POST", "/v1/mist", mist(n)),
        **{
            path: lambda n, path=path: ("GET", path, None)
            for path in ("/v1/occupancy", "/", "/health", "/metrics", "/schema")
        },
        "erase": lambda n: ("DELETE", f"/v1/visitors/crowd-{n}", None),
    }, lambda n: ("POST", "/v1/events", [seen(visitor, n)])


def milliseconds(connection, method, path, body):
    data = None if body is None else json.dumps(body).encode()
    signed = {"X-Mist-Signature-v2": hmac.digest(SECRET.encode(), data or b"", "sha256").hex()}
    began = time.perf_counter()
    connection.request(method, path, data, HEADERS | signed)
    text = (response := connection.getresponse()).read()
    took = 1e3 * (time.perf_counter() - began)
    assert response.status == 200, (path, text)
    return took


def typical(timed):
    took, until = [], time.perf_counter() + SECONDS_A_ROUTE
    while len(took) < FEWEST or (len(took) < MOST and time.perf_counter() < until):
        took.append(timed())
    return median(took)


def floors():
    """Milliseconds for a request that does nothing, and for one that syncs a file."""

    def synced():
        began = time.perf_counter()
        os.write(file.fileno(), bytes(4096))
        os.fsync(file.fileno())
        return 1e3 * (time.perf_counter() - began)

    with peer("server_load:bare") as port, tempfile.TemporaryFile() as file:
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            bare = typical(lambda: milliseconds(connection, "GET", "/", None))
        return bare, bare + typical(synced)


def measure(folder, visitor, database, bare, durable):
    def timed(request):
        return milliseconds(connection, *request(next(count)))

    def after_an_event():
        timed(event)
        return timed(request)

    (routes, event), count = requests_for(folder, visitor), itertools.count()
    secrets = {f"FOOTFALL_{vendor}_SECRET": SECRET for vendor in ("MERAKI", "MIST")}
    began = time.perf_counter()
    with (
        Server(folder, "--database", database, **secrets) as server,
        closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection,
    ):
        start = time.perf_counter() - began
        print(f"  {'ms':16}{'first':>9}{'warm':>9}{'× floor':>9}{'after an event':>16}")
        for name, request in routes.items():
            first, warm = timed(request), typical(lambda request=request: timed(request))
            writes = name.startswith(("events", "meraki", "mist", "erase"))
            line = f"  {name:16}{first:9.2f}{warm:9.2f}{warm / (durable if writes else bare):9.1f}"
            if name in ("rank", "next", "recommendations", "intent", "/v1/occupancy"):
                line += f"{typical(after_an_event):16.2f}"
            print(line, flush=True)
        status = Path(f"/proc/{server.process.pid}/status").read_text()
    peak = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024
    print(f"  ready in {start:.1f} s; the worker's peak is {peak:,.0f} MB")


def main(shapes):
    os.environ["FOOTFALL_KEY"] = "benchmark"
    bare, durable = floors()
    print(f"Floors: {bare:.2f} ms for a bare handler, and {durable:.2f} ms with a sync")
    with ExitStack() as stack:
        cluster = stack.enter_context(Cluster()) if PROGRAMS else print(f"Skipped: {ABSENT}.")
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for shape in shapes:
            folder, visitor = analysed(shape)
            databases = {"SQLite": scratch / f"{shape}.sqlite"}
            if cluster:
                cluster.empty()
                databases["PostgreSQL"] = cluster.url
            for name, database in databases.items():
                print(f"{shape}, {name}")
                copy = shutil.copytree(folder, scratch / f"{shape}-{name}")  # erasing may change it
                measure(copy, visitor, database, bare, durable)


if __name__ == "__main__":
    main(sys.argv[1:] or SHAPES)
