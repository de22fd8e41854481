"""One worker in this process, with small limits."""

import asyncio
import gc
import json
import logging

import polars as pl
import pytest
from serving import TOKEN

import footfall
from footfall.options import SearchOptions
from footfall.semantics import matcher
from footfall.server import limits, suggestions
from footfall.server.asgi import Application
from footfall.server.metrics import Metrics, shared_counters
from footfall.server.routes import Api
from footfall.server.service import Service, Settings
from footfall.server.times import machine_now
from footfall.server.tokens import Tokens
from footfall.store.database import open_database
from footfall.tables import DAY, MINUTE


class Worker:
    def __init__(self, folder):
        open_database(database := str(folder.with_name("events.sqlite")), create=True).close()
        self.service = Service(Settings(folder, database, TOKEN), Metrics(shared_counters(1), 0))
        self._app = Application(Api(self.service).routes, Tokens(TOKEN), self.service.metrics)

    async def ask(self, path, rows=None, delay=0):
        async def receive():
            await asyncio.sleep(delay)
            return {"type": "http.request", "body": json.dumps(rows).encode()}

        async def send(message):
            sent.append(message)

        sent, headers = [], [(b"authorization", f"Bearer {TOKEN}".encode())]
        scope = {"method": "GET" if rows is None else "POST", "raw_path": path.encode()}
        await self._app(scope | {"headers": headers, "query_string": b""}, receive, send)
        return sent[0]["status"], json.loads(sent[1]["body"])


@pytest.fixture
def worker(plain):
    yield (made := Worker(plain))
    made.service.close()
    gc.unfreeze()


def seen(visitor, minute=0, place="cafe"):
    time = 1767866400 + 60 * minute
    return {"type": "presence", "visitor": visitor, "time": time, "place": place, "dwell": 50}


def test_overload_is_refused_and_passes(worker, monkeypatch):
    monkeypatch.setattr(limits, "WAITING_BYTES", 30_000)

    async def flood():
        batches = (worker.ask("/v1/events", [seen(f"v{n}")] * 100) for n in range(10))
        statuses = [status for status, _ in await asyncio.gather(*batches)]
        assert set(statuses) == {200, 503}
        for n, status in enumerate(statuses):
            _, record = await worker.ask(f"/v1/visitors/v{n}")
            assert len(record["events"]) == 100 * (status == 200)
        assert (await worker.ask("/v1/events", [seen("later")] * 100))[0] == 200
        monkeypatch.setattr(limits, "BODY_SECONDS", 0.01)
        assert (await worker.ask("/v1/events", [], delay=5))[0] == 408

    asyncio.run(flood())


def test_visitors_are_dropped_from_memory_and_answered_alike_afterwards(worker, monkeypatch):
    monkeypatch.setattr(limits, "CACHED_VISITORS", 5)
    monkeypatch.setattr(limits, "CACHED_ROWS", 100)

    async def come_and_go():
        await worker.ask("/v1/events", [seen("first"), *(seen("heavy", n) for n in range(90))])
        first = await worker.ask("/v1/visitors/first/next")
        for n in range(20):
            assert await worker.ask(f"/v1/visitors/v{n}/next") != first
        assert len(worker.service.visitors) == 5
        await worker.ask("/v1/visitors/heavy/next")
        assert len(worker.service.visitors) == 1
        assert await worker.ask("/v1/visitors/first/next") == first

    asyncio.run(come_and_go())


def test_shops_are_recommended_from_live_stays(worker, plain, plain_log):
    rows = [seen("new", 0, "books"), seen("new", 15, "cafe")]

    async def answer():
        await worker.ask("/v1/events", rows)
        return (await worker.ask("/v1/visitors/new/recommendations"))[1]["items"]

    batch = footfall.Recommender.load(plain).predict(pl.DataFrame(rows).drop("type"))
    items = asyncio.run(answer())
    assert items[0]["id"] == "shoes"
    assert [(item["id"], item["score"]) for item in items] == batch.select("item", "score").rows()


def test_one_who_returns_after_a_silence_is_answered_for_now(worker):
    served, now = worker.service.served, machine_now()
    old = now - 3 * DAY
    assert served.moment(old, received=0) == old  # the analysis is of an old log
    served.until = now - DAY
    assert served.moment(old, received=0) >= now
    assert served.moment(old, received=now - MINUTE) == old


def test_a_fault_is_logged_without_its_text(worker, monkeypatch, caplog):
    def fail(served, visitor):
        raise KeyError(given)

    given = "aa:bb:cc:00:11:22"
    monkeypatch.setattr(suggestions, "trail_of", fail)
    with caplog.at_level(logging.ERROR, "footfall.server"):
        assert asyncio.run(worker.ask(f"/v1/visitors/{given}/next"))[0] == 500
    assert "GET /v1/visitors/{id}/next failed with KeyError" in caplog.text
    assert given not in caplog.text


def test_the_matcher_forgets_old_queries_and_answers_them_alike(monkeypatch):
    monkeypatch.setattr(matcher, "REMEMBERED", 10)
    shops = pl.DataFrame({"place": ["a", "b"], "name": ["A", "B"], "category": ["Shoes", "Books"]})
    own = matcher.Matcher(shops, SearchOptions(encoder="tfidf"))
    asked = pl.Series(["boots", "", "novel", "weather"])
    first, similar = own.match(asked), own.similarities(asked)
    for n in range(30):
        assert own.match(pl.Series([f"query {n}", "novel"])).row(1) == first.row(2)
        assert len(own._rows) == own._answers.height <= 12
    assert own.match(asked).equals(first)
    assert (own.similarities(asked) == similar).all()
