"""The server under wrk on loopback, beside a bare ASGI handler and FastAPI + pandas + scikit-learn.

All have one worker. The data is a simulated mall.
"""

import http.client
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from _shared import mall
from serving import TOKEN, Server, eventually

import footfall

SECONDS = int(os.environ.get("SECONDS_A_TRIAL", 4))
BATCH = 1000
HEADERS = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
SCRIPT = """
local requests, at = {}, 0
function init()
  for line in io.lines("%s") do
    local method, path, body = line:match("(%%S+) (%%S+) ?(.*)")
    requests[#requests + 1] = wrk.format(method, path, nil, body)
  end
end
function request() at = at %% #requests + 1; return requests[at] end
function done(all, latency)
  print(string.format("RESULT %%f %%f %%f %%d", all.requests / all.duration * 1e6,
    latency:percentile(50) / 1e3, latency:percentile(99) / 1e3, all.errors.status))
end
"""


async def bare(scope, receive, send):
    await receive()
    headers = [(b"content-length", b"2")]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": b"{}"})


def usual_stack(per_item=True):
    """Our model, a balanced regression for each item; or one multinomial model, which is fast."""
    import pandas as pd
    from fastapi import FastAPI
    from sklearn.linear_model import LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    clicks = pd.read_parquet(os.environ["CLICKS"]).sort_values("time")
    clicks["last"] = clicks.groupby("visitor")["item"].shift().fillna("")
    learner = LogisticRegression(tol=0.01, class_weight="balanced" if per_item else None)
    learner = OneVsRestClassifier(learner) if per_item else learner
    model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), learner)
    model.fit(clicks[["device", "screen", "last"]], clicks["item"])
    app = FastAPI()

    @app.post("/v1/rank")
    async def rank(asked: dict):
        own = clicks.loc[clicks["visitor"] == asked["visitor"], "item"]
        row = pd.DataFrame([asked["context"] | {"last": own.iloc[-1] if len(own) else ""}])
        best = pd.Series(model.predict_proba(row)[0], model.classes_).nlargest(10)
        return {"items": [{"id": item, "score": score} for item, score in best.items()]}

    return app


multinomial_stack = partial(usual_stack, per_item=False)


@contextmanager
def peer(*app):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    quiet = ["--no-access-log", "--log-level=error", "--lifespan=off", "--no-proxy-headers"]
    words = [sys.executable, "-m", "uvicorn", *app, f"--port={port}", *quiet]
    process = subprocess.Popen(words, cwd=Path(__file__).parent)

    def listens():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        eventually(listens)
        yield port
    finally:
        process.terminate()
        process.wait()


def wrk(port, requests, connections):
    """Requests a second, and the median and 99th percentile in milliseconds."""
    with tempfile.TemporaryDirectory() as folder:
        (lines := Path(folder, "requests")).write_text("\n".join(requests))
        (script := Path(folder, "load.lua")).write_text(SCRIPT % lines)
        headers = [f"-H{name}: {value}" for name, value in HEADERS.items()]
        words = ["wrk", "-t1", f"-c{connections}", f"-d{SECONDS}s", f"-s{script}", *headers]
        told = subprocess.check_output([*words, f"http://127.0.0.1:{port}"], text=True)
    *figures, refused = map(float, re.search("RESULT (.*)", told)[1].split())
    assert not refused, told
    return figures


def events(rows, kind):
    rows = rows.with_columns(pl.col(pl.Datetime).dt.offset_by("42d").dt.to_string("%+"))
    return [row | {"type": kind} for row in rows.to_dicts()]


def intake(port, batches):
    """Events a second, from two senders. Each event has an id, which costs more to store."""

    def send(sender):
        sent = 0
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            while time.perf_counter() < began + SECONDS:
                body = batches[sent % len(batches)].replace("RUN", f"{began}-{sender}-{sent}")
                connection.request("POST", "/v1/events", body, HEADERS)
                answer = json.load(connection.getresponse())
                assert (answer["accepted"], answer["repeated"]) == (BATCH, 0)
                sent += 1
        return sent * BATCH

    began = time.perf_counter()
    with ThreadPoolExecutor(2) as pool:
        return sum(pool.map(send, range(2))) / (time.perf_counter() - began)


def after_an_event(server, rows, route):
    """The worst case, which wrk cannot make: each answer follows a new event of its visitor."""
    took = []
    with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
        for row in rows:
            server.send([row])
            method, path, body = route(row["visitor"]).split(" ", 2)
            began = time.perf_counter()
            connection.request(method, path, body or None, HEADERS)
            assert json.load(connection.getresponse())
            took.append(1e3 * (time.perf_counter() - began))
    return np.quantile(took, [0.5, 0.99])


def rank(visitor):
    asked = {"visitor": visitor, "context": {"device": "ios", "screen": "home"}}
    return f"POST /v1/rank {json.dumps(asked)}"


def main():
    if shutil.which("wrk") is None:
        return print("Skipped: wrk is not installed.")
    source = mall("server", visitors=3000)
    os.environ |= {"FOOTFALL_KEY": "benchmark", "CLICKS": str(source / "interactions.parquet")}
    clicks = pl.read_parquet(os.environ["CLICKS"]).unique("visitor", maintain_order=True).head(300)
    presence = pl.read_parquet(source / "presence.parquet")
    with_the_app = presence.join(pl.read_parquet(source / "links.parquet"), "visitor", how="semi")
    devices = with_the_app.unique("visitor", maintain_order=True).sample(300, seed=1)
    routes = {
        "rank": (rank, events(clicks, "interaction")),
        "recommendations": (
            "GET /v1/visitors/{}/recommendations ".format,
            events(clicks, "interaction"),
        ),
        "next": ("GET /v1/visitors/{}/next ".format, events(devices, "presence")),
    }
    ranks = [rank(visitor) for visitor in clicks["visitor"]]
    with peer("server_load:bare") as port:
        floor = wrk(port, ranks, 16)[0]
    usual = {}
    for name, app in {
        "the same model": "usual_stack",
        "one multinomial": "multinomial_stack",
    }.items():
        with peer(f"server_load:{app}", "--factory") as port:
            usual[name] = wrk(port, ranks, 4)[0]
    with tempfile.TemporaryDirectory(dir=source.parent) as folder:
        analysis = footfall.analyze(source, out=Path(folder, "results"))
        items = len(footfall.Ranking.load(analysis.folder).live.weights.items)
        with Server(analysis.folder) as server:
            print("One connection, ms   p50     p99 | first answer after an event: p50, p99")
            for name, (route, rows) in routes.items():
                fresh = after_an_event(server, rows, route)
                _, *kept = wrk(server.port, [route(row["visitor"]) for row in rows], 1)
                print(f"{name:16}", *(f"{ms:7.2f}" for ms in kept), "|", *fresh.round(2))
            ours = wrk(server.port, ranks, 16)[0]
            print(f"/v1/rank, {items} items, {len(ranks)} visitors: {ours:,.0f} a second")
            print(f"  {ours / floor:.2f} of a bare handler's {floor:,.0f}")
            for name, rate in usual.items():
                print(f"  {ours / rate:.0f} times the usual stack's {rate:,.0f}, with {name}")
            rows = events(presence.sample(50 * BATCH, seed=1, shuffle=True), "presence")
            rows = [row | {"id": f"RUN-{n}"} for n, row in enumerate(rows)]
            batches = [json.dumps(rows[at : at + BATCH]) for at in range(0, len(rows), BATCH)]
            print(f"Durable intake: {intake(server.port, batches):,.0f} events a second")
            with ThreadPoolExecutor(1) as pool:
                taken = pool.submit(intake, server.port, batches)
                _, median, p99 = wrk(server.port, ranks, 1)
            print(
                f"  with rank at once: {taken.result():,.0f}; p50 {median:.2f} ms, p99 {p99:.2f} ms"
            )


if __name__ == "__main__":
    main()
