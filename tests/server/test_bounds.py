"""One worker in this process, with small limits."""

import asyncio
import logging

import polars as pl
import pytest
from serving import Workers

import footfall
from footfall.options import SearchOptions
from footfall.semantics import matcher
from footfall.server import limits, shelves, suggestions
from footfall.server.times import machine_now
from footfall.tables import DAY, MINUTE


def seen(visitor, minute=0, place="cafe"):
    time = 1767866400 + 60 * minute
    return {"type": "presence", "visitor": visitor, "time": time, "place": place, "dwell": 50}


def test_overload_is_refused_and_passes(worker, monkeypatch):
    async def flood():
        batches = ([seen(f"v{n}")] * 100 for n in range(10))
        return await asyncio.gather(*(worker.asking("POST", "/v1/events", it) for it in batches))

    monkeypatch.setattr(limits, "WAITING_BYTES", 30_000)
    statuses = [answer.status for answer in worker.run(flood())]
    assert set(statuses) == {200, 503}
    for n, status in enumerate(statuses):
        assert len(worker.visitor(f"v{n}")["events"]) == 100 * (status == 200)
    assert worker.send([seen("later")] * 100)["accepted"] == 100
    monkeypatch.setattr(limits, "BODY_SECONDS", 0.01)
    assert worker.run(worker.asking("POST", "/v1/events", [], delay=5)).status == 408


def test_visitors_are_dropped_from_memory_and_answered_alike_afterwards(worker, monkeypatch):
    monkeypatch.setattr(limits, "CACHED_VISITORS", 5)
    monkeypatch.setattr(limits, "CACHED_ROWS", 100)
    worker.send([seen("first"), *(seen("heavy", n) for n in range(90))])
    first, kept = worker.visitor("first", "/next"), worker.services[0].visitors
    for n in range(20):
        assert worker.visitor(f"v{n}", "/next") != first
    assert len(kept) == 5
    worker.visitor("heavy", "/next")
    assert len(kept) == 1
    assert worker.visitor("first", "/next") == first


@pytest.mark.parametrize("unpacked_rows", [0, 10**6], ids=["packed", "unpacked"])
def test_a_live_row_joins_its_visitors_log(plain, plain_log, monkeypatch, unpacked_rows):
    monkeypatch.setattr(shelves, "_UNPACKED_ROWS", unpacked_rows)
    row = {"visitor": "shop-1-3", "time": plain_log["time"].max(), "place": "books"}
    log = pl.concat([plain_log, pl.DataFrame([row])], how="diagonal")
    batch = footfall.NextPlace.load(plain).predict(log).filter(visitor="shop-1-3")
    with Workers(plain) as worker:
        for _ in range(2):  # the first answer must leave the analysed rows as they were
            worker.send([row | {"type": "presence", "time": row["time"].isoformat()}])
            items = worker.visitor("shop-1-3", "/next")["items"]
            assert [item["score"] for item in items] == pytest.approx(batch["score"].to_list())
        assert len(worker.visitor("shop-1-3")["history"]["presence"]) == 3


def test_shops_are_recommended_from_live_stays(worker, plain):
    worker.send(rows := [seen("new", 0, "books"), seen("new", 15, "cafe")])
    items = worker.visitor("new", "/recommendations")["items"]
    batch = footfall.Recommender.load(plain).predict(pl.DataFrame(rows).drop("type"))
    assert items[0]["id"] == "shoes"
    assert [(item["id"], item["score"]) for item in items] == batch.select("item", "score").rows()


def test_one_who_returns_after_a_silence_is_answered_for_now(worker):
    served, now = worker.services[0].served, machine_now()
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
        assert worker.ask("GET", f"/v1/visitors/{given}/next").status == 500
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
