"""No raw id is kept, and an erased visitor is gone."""

import polars as pl
import pytest
from serving import Workers

import footfall
from footfall.server.movement import movement_of


def kept_bytes(folder):
    return b"".join(file.read_bytes() for file in folder.with_name(f"{folder.name}.live").iterdir())


def test_no_raw_id_reaches_the_database_the_log_or_the_metrics(mall, server):
    ids = ["de:ad:be:ef:00:42", "someone@example.org"]
    for id_ in ids:
        row = {"type": "search", "visitor": id_, "time": 1773572400, "query": "kept as typed"}
        server.send([row | {"id": f"{id_}-1", "device": id_}])
        click = row | {"type": "interaction", "item": "i", "mac": id_, "context": {"login": id_}}
        assert server.send([click])["ignored"] == ["login", "mac"]
        assert server.ask("POST", "/v1/events", [row | {"time": id_}]).status == 400
        for route in ("", "/next", "/intent", "/recommendations", "/nothing"):
            server.ask("GET", f"/v1/visitors/{id_}{route}")
        server.rank(id_)
    kept = kept_bytes(mall.results) + (server.log + server.ask("GET", "/metrics").text).encode()
    assert b"kept as typed" in kept
    assert not [id_ for id_ in (*ids, "deadbeef0042") if id_.encode() in kept]


def test_erasing_a_login_erases_its_device_in_every_worker(mall, server):
    clickers = mall.table("interactions").filter(pl.col("time") < mall.cut)["visitor"]
    links = mall.table("links").filter(pl.col("id").is_in(clickers.implode()))
    login, device = links.filter(pl.col("id").is_unique()).row(0)

    def answers(id_):
        routes = ("/next", "/recommendations", "/intent")
        return [server.rank(id_, time=1773572400), *(server.visitor(id_, each) for each in routes)]

    server.send([{"type": "search", "visitor": device, "time": 1773572400, "query": "my secret"}])
    hashes = [server.visitor(id_)["visitor"] for id_ in (login, device)]
    stranger = answers("never seen")
    for _ in range(4):  # so that both workers are likely to hold them
        assert all(own != other for own, other in zip(answers(login), stranger, strict=True))
    assert server.visitor(login, method="DELETE") == {"ids": 2, "events": 1}
    for id_ in (login, device) * 3:
        assert answers(id_) == stranger
        assert (server.visitor(id_)["events"], server.visitor(id_)["history"]) == ([], {})
    assert not [
        each for each in (*hashes, "my secret") if each.encode() in kept_bytes(mall.results)
    ]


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
