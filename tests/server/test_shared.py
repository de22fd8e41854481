"""Several servers on one PostgreSQL database."""

import itertools
import json
import shutil
import threading
from pathlib import Path

import pytest
from clusters import PASSWORD
from serving import Server, Workers, eventually, stored_events

import footfall

THURSDAY = 1_767_866_400


def seen(visitor, second=0, place="cafe", **more):
    row = {"type": "presence", "visitor": visitor, "time": THURSDAY + second, "place": place}
    return row | more


def test_each_server_answers_from_what_the_other_acknowledged(
    plain, plain_log, postgres, postgres_url, tmp_path
):
    copy = shutil.copytree(plain, tmp_path / "elsewhere")
    with (
        Workers(plain, database=postgres_url) as one,
        Workers(copy, database=postgres_url) as other,
    ):
        stranger = other.visitor("guest", "/next")
        assert one.send(rows := [seen("guest", place="books", dwell=99, id=1)])["repeated"] == 0
        assert other.visitor("guest", "/next") == one.visitor("guest", "/next") != stranger
        assert other.send(rows)["repeated"] == 1
        other.send([seen(f"v{n}", place="kiosk", dwell=99) for n in range(6)])
        assert one.ok("GET", "/v1/occupancy")["visitors"] == 7
        hashed = other.visitor("guest")["visitor"].encode()
        assert hashed in postgres.table_bytes()

        assert one.visitor("guest", method="DELETE")["events"] == 1
        assert other.visitor("shop-0-0", method="DELETE")["events"] == 0
        assert other.visitor("guest", "/next") == stranger
        assert one.visitor("shop-0-0")["history"] == {}
        assert one.ok("GET", "/v1/occupancy")["visitors"] == 6
        assert hashed not in postgres.table_bytes()

    manifest = json.loads((copy / "manifest.json").read_text())
    (copy / "manifest.json").write_text(json.dumps(manifest | {"name": "Another venue"}))
    with pytest.raises(footfall.InputError, match="belongs to another analysis"):
        Workers(copy, database=postgres_url)
    fed = footfall.analyze(
        plain_log, out=plain, timezone="Europe/Berlin", live=postgres_url, name="Renamed"
    )
    assert fed.manifest["rows"]["presence"]["not_used"] == {"erased visitor": 3}
    assert "kiosk" in fed["places"]["place"]
    assert not [it for it in plain.rglob("*.*") if PASSWORD.encode() in it.read_bytes()]
    with Workers(plain, database=postgres_url) as one:
        assert len(one.visitor("v0")["events"]) == len(one.visitor("v0")["history"]["presence"])


def test_restarts_under_load_lose_nothing_and_store_nothing_twice(plain, postgres, postgres_url):
    def send(visitor):
        for first in itertools.count(step=20):
            seconds = range(first, first + 20)
            rows = [seen(visitor, second, id=second) for second in seconds]
            while (status := server.ask("POST", "/v1/events", rows).status) != 200:
                refusals.add(status)
                if done.wait(0.02):
                    return
            acknowledged[visitor] += [(visitor, THURSDAY + second) for second in seconds]
            if done.is_set():
                return

    def all_go_on():
        before = {visitor: len(rows) for visitor, rows in acknowledged.items()}
        eventually(lambda: all(len(acknowledged[it]) > before[it] + 60 for it in before))

    acknowledged, refusals, done = {f"v{n}": [] for n in range(4)}, set(), threading.Event()
    with Server(plain, "--database", postgres_url, "--workers", 2) as server:
        threads = [threading.Thread(target=send, args=[visitor]) for visitor in acknowledged]
        for thread in threads:
            thread.start()
        try:
            for mode in ("fast", "immediate"):
                all_go_on()
                postgres.stop(mode)
                try:
                    assert server.ask("GET", "/v1/visitors/v0/next").status == 503
                    assert server.ask("GET", "/health").status == 200
                finally:
                    postgres.start()
            all_go_on()
        finally:
            done.set()
            for thread in threads:
                thread.join()
        assert refusals == {503}
        with Workers(plain, database=postgres_url) as other:
            for visitor, rows in acknowledged.items():
                assert set(rows) <= (stored := stored_events(other, [visitor]))
                assert len(other.visitor(visitor)["events"]) == len(stored)
        shown = server.log + server.ask("GET", "/metrics").text
        for children in Path(f"/proc/{server.process.pid}/task").glob("*/children"):
            pids = children.read_text().split()
            shown += "".join(Path(f"/proc/{pid}/cmdline").read_text() for pid in pids)
        assert "database is unavailable" in shown
        assert PASSWORD not in shown
