"""No raw id is kept, and an erased visitor is gone."""

import asyncio
import json
import os
from contextlib import closing

import polars as pl
import pytest
from searching import contents, found_in, hashes, snapshot
from serving import Workers

import footfall
from footfall.server.movement import movement_of
from footfall.store.database import open_database
from footfall.store.events import mark

SEEN = {"type": "presence", "time": "2026-01-08 10:00", "place": "cafe", "dwell": 300}


def kept_bytes(folder):
    return b"".join(file.read_bytes() for file in folder.with_name(f"{folder.name}.live").iterdir())


def test_no_raw_id_reaches_the_database_the_log_or_the_metrics(mall, server):
    ids = ["de:ad:be:ef:00:42", "someone@example.org"]
    for id_ in ids:
        row = {"type": "search", "visitor": id_, "time": 1773572400, "query": "kept as typed"}
        server.send([row | {"id": f"{id_}-1", "device": id_}])
        click = row | {"type": "interaction", "item": "i", "mac": id_, "context": {"login": id_}}
        click["context"] |= {"from": "192.0.2.7", "hostname": "Anas-iPad"}
        assert server.send([click])["ignored"] == ["from", "hostname", "login", "mac"]
        server.send([row | {"query": f"orders of {ids[1]}"}])
        assert server.ask("POST", "/v1/events", [row | {"time": id_}]).status == 400
        for route in ("", "/next", "/intent", "/recommendations", "/nothing"):
            server.ask("GET", f"/v1/visitors/{id_}{route}")
        server.rank(id_)
    kept = kept_bytes(mall.served) + (server.log + server.ask("GET", "/metrics").text).encode()
    assert b"kept as typed" in kept
    assert not [
        id_ for id_ in (*ids, "deadbeef0042", "192.0.2.7", "Anas-iPad") if id_.encode() in kept
    ]


def test_erasing_a_login_erases_its_device_in_every_worker(mall, server):
    clickers = mall.table("interactions").filter(pl.col("time") < mall.cut)["visitor"]
    links = mall.table("links").filter(pl.col("id").is_in(clickers.implode()))
    login, device = links.filter(pl.col("id").is_unique()).row(0)

    def answers(id_):
        routes = ("/next", "/recommendations", "/intent")
        return [server.rank(id_, time=1773572400), *(server.visitor(id_, each) for each in routes)]

    server.send([{"type": "search", "visitor": device, "time": 1773572400, "query": "my secret"}])
    own = [server.visitor(id_)["visitor"] for id_ in (login, device)]
    stranger = answers("never seen")
    for _ in range(4):  # so that both workers are likely to hold them
        assert all(own != other for own, other in zip(answers(login), stranger, strict=True))
    assert server.visitor(login, method="DELETE") == {"ids": 2, "events": 1}
    for id_ in (login, device) * 3:
        assert answers(id_) == stranger
        assert (server.visitor(id_)["events"], server.visitor(id_)["history"]) == ([], {})
    assert not found_in(kept_bytes(mall.served) + contents(mall.served), *own, "my secret")


@pytest.mark.parametrize("keep_ids", [False, True])
def test_an_erasure_outlasts_a_restart_and_new_analyses(plain, plain_log, keep_ids):
    def analyse(**more):
        return footfall.analyze(
            plain_log, out=plain, timezone="Europe/Berlin", keep_ids=keep_ids, **more
        )

    if keep_ids:
        analyse()
    row = {"type": "presence", "time": "2026-01-08 10:00", "place": "cafe", "dwell": 300}
    with Workers(plain) as server:
        server.send([row | {"visitor": id_} for id_ in ("shop-0-1", "shop-0-2", "newcomer")])
        assert len(server.visitor("shop-0-1")["history"]["visits"]) == 1
        server.visitor("shop-0-1", method="DELETE")
        assert b"shop-0-2" not in kept_bytes(plain)
    if not keep_ids:
        analyse()  # from a log that still has them
    with Workers(plain) as server:
        assert server.visitor("shop-0-1")["history"] == {}
        before = [server.visitor(id_, "/next") for id_ in ("shop-0-2", "newcomer")]
        assert before[0] != server.visitor("shop-0-1", "/next")
        fed = analyse(live=plain)
        assert fed.manifest["rows"]["presence"]["not_used"] == {"erased visitor": 3}
        assert fed["visits"]["visitor"].n_unique() == plain_log["visitor"].n_unique() - 1 + 1
    with Workers(plain) as server:
        assert server.visitor("newcomer")["history"]
        assert server.visitor("shop-0-1")["history"] == {}
        assert len(server.visitor("shop-0-2")["history"]["visits"]) == 2
        assert ("shop-0-2" in fed["visits"]["visitor"]) == keep_ids


def test_a_shared_device_is_its_first_logins_alone(plain_log, tmp_path):
    def live(id_):
        return [event["item"] for event in server.visitor(id_)["events"] if "item" in event]

    ids = ["zoe", "ann", "kiosk"]
    links = pl.DataFrame({"id": ids[:2], "visitor": "kiosk"})
    analysis = footfall.analyze(plain_log, out=tmp_path / "results", links=links)
    with Workers(analysis.folder) as server:
        row = {"type": "interaction", "time": "2026-01-08 10:00"}
        server.send([row | {"visitor": id_, "item": id_} for id_ in ids])
        server.send([row | {"visitor": "ann", "type": "search", "query": "boots"}])
        past, visitors = server.services[0].served.past, server.services[0].visitors
        zoe, ann, kiosk = (visitors[id_].marks[0] for id_ in ids)
        assert [past.clicker(visitors[id_].marks) for id_ in ids] == [
            [zoe, kiosk],
            [ann],
            [kiosk, zoe],
        ]
        # As in the batch, where a search is one by each device of its login.
        assert [query for _, query in movement_of(past, visitors["kiosk"])[1]] == ["boots"]
        assert live("kiosk") == ["zoe", "kiosk"]
        assert server.visitor("kiosk", method="DELETE") == {"ids": 2, "events": 2}
        assert live("ann") == ["ann"]


def test_erasures_at_once_leave_the_folder_and_stop_later_events_in_every_worker(plain):
    ids = [f"shop-0-{n}" for n in range(4)]
    own = hashes(plain, *ids)
    remembered = len(footfall.Recommender.load(plain).live.memory.rows.visitor_edges)
    with Workers(plain, count=2) as server:

        async def erase_all():
            asked = (*ids[:3], own[3])
            return await asyncio.gather(
                *(server.asking("DELETE", f"/v1/visitors/{it}") for it in asked)
            )

        assert [answer.status for answer in server.run(erase_all())] == [200] * 4
        for _ in range(2):
            sent = server.send([SEEN | {"visitor": id_} for id_ in (*ids, "newcomer")])
            assert (sent["accepted"], sent["repeated"], sent["left_out"]) == (1, 0, 4)
    assert not found_in(contents(plain.parent), *own)
    assert len(footfall.Recommender.load(plain).live.memory.rows.visitor_edges) == remembered - 4


def test_an_event_that_races_an_erasure_is_erased_too(worker, plain, monkeypatch):
    database = worker.services[0].writer._database
    add = database.add

    def add_after_an_erasure(batches):
        with closing(open_database(worker.database)) as other:
            other.erase([mark(*hashes(plain, "late"))])
        return add(batches)

    monkeypatch.setattr(database, "add", add_after_an_erasure)
    worker.send([SEEN | {"visitor": "late"}, SEEN | {"visitor": "other"}])
    assert [len(worker.visitor(id_)["events"]) for id_ in ("late", "other")] == [0, 1]


def test_a_read_only_folder_is_owned_up_to_and_erased_from_later(worker, plain, monkeypatch):
    before, (own,) = snapshot(plain), hashes(plain, "shop-0-1")
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda path, _: path != plain.resolve())  # root may write all
        answer = worker.ask("DELETE", "/v1/visitors/shop-0-1")
    assert answer.status == 202
    assert "read-only" in json.loads(answer.text)["pending"]
    assert snapshot(plain) == before
    assert worker.visitor("shop-0-1")["history"] == {}
    worker.visitor("another", method="DELETE")
    assert not found_in(contents(plain), own)


def test_forget_reaches_a_running_server_and_a_database_that_it_was_not_given(plain, tmp_path):
    elsewhere = str(tmp_path / "elsewhere.sqlite")
    with Workers(plain, database=elsewhere) as server:
        stranger = server.visitor("never seen", "/next")
        server.send([SEEN | {"visitor": id_} for id_ in ("shop-0-1", "shop-0-2")])
        assert server.visitor("shop-0-1", "/next") != stranger
        done = footfall.forget(plain, "shop-0-1", database=elsewhere, rebuild=False)
        assert done["events"].to_list() == [1]
        assert server.visitor("shop-0-1", "/next") == stranger
        footfall.forget(plain, "shop-0-2", rebuild=False)
    with Workers(plain, database=elsewhere):
        assert not found_in(contents(tmp_path), *hashes(plain, "shop-0-1", "shop-0-2"))


def test_events_of_those_who_opted_out_are_dropped(format_1):
    (listed := format_1 / "optout.txt").write_text("user-00000012\n")
    ids = ["F2-9A-63-F4-CF-54", "user-00000012", "user-00000023"]  # a login's device, it, another
    with Workers(format_1 / "results", opt_out=(str(listed),)) as server:
        assert server.send([SEEN | {"visitor": id_} for id_ in ids])["left_out"] == 2
        assert [len(server.visitor(id_)["events"]) for id_ in ids] == [0, 0, 1]


def test_an_analysis_of_another_scope_meets_the_same_events(plain, plain_log):
    with Workers(plain) as server:
        server.send([SEEN | {"visitor": id_} for id_ in ("shop-0-1", "shop-0-2")])
        server.visitor("shop-0-2", method="DELETE")
        before, (earlier,) = server.visitor("shop-0-1", "/next"), hashes(plain, "shop-0-1")
    footfall.analyze(plain_log, out=plain, timezone="Europe/Berlin", hash_scope="chain")
    assert not found_in(contents(plain), earlier, *hashes(plain, "shop-0-2"))
    with Workers(plain) as server:
        after = server.visitor("shop-0-1", "/next")
        assert [it["id"] for it in after["items"]] == [it["id"] for it in before["items"]]
        assert len(server.visitor("shop-0-1")["events"]) == 1
        assert server.visitor("shop-0-1", method="DELETE")["events"] == 1
