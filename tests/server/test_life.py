"""Starting, being killed, running out of disk, and taking a new analysis."""

import json
import os
import resource
import shutil
import signal
import socket
import threading
from pathlib import Path

import polars as pl
import pytest
from serving import Server, Workers, eventually, kill_under_load, stored_events

import footfall
from footfall.cli import main


def seen(visitor, place="cafe", time="2026-01-08 10:00"):
    return {"type": "presence", "visitor": visitor, "time": time, "place": place}


def is_free(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


def replace_a_worker(server):
    def loaded():
        return server.ask("GET", "/metrics").text.split("\nfootfall_analyses_loaded_total ")[1][0]

    pids = Path(f"/proc/{server.process.pid}/task/{server.process.pid}/children").read_text()
    commands = {pid: Path(f"/proc/{pid}/cmdline").read_text() for pid in pids.split()}
    assert loaded() == "2"
    os.kill(next(int(pid) for pid in commands if "spawn_main" in commands[pid]), signal.SIGKILL)
    eventually(lambda: "A worker ended" in server.log)
    eventually(lambda: loaded() == "3")


def test_no_acknowledged_event_is_lost_to_kills_or_to_a_new_analysis(plain, plain_log):
    with Server(plain, "--workers", 2) as server:
        if Path("/proc/thread-self/children").exists():
            replace_a_worker(server)
        acknowledged = kill_under_load(server, "sender", "cafe", seconds=0.2)
        eventually(lambda: is_free(server.port), 10)
    footfall.analyze(plain_log, out=plain, timezone="Europe/Berlin")
    with Server(plain, port=server.port) as server:
        assert acknowledged <= stored_events(server, {visitor for visitor, _ in acknowledged})


def test_a_full_disk_is_refused_and_never_acknowledged(plain):
    with Server(plain) as server:
        limit = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (300_000, -1))
        batches = [[seen(f"batch-{n}", "p" * 200)] * 100 for n in range(20)]
        answers = [server.ask("POST", "/v1/events", batch) for batch in batches]
        assert {answer.status for answer in answers} == {200, 503}
        assert answers[-1].headers["retry-after"]
        assert server.visitor("batch-0", "/next")["items"]
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limit)
        stored = [len(server.visitor(f"batch-{n}")["events"]) for n in range(20)]
        assert stored == [100 * (answer.status == 200) for answer in answers]
        assert server.send(batches[-1])["accepted"] == 100


def test_a_new_analysis_drops_no_request_and_a_broken_one_is_passed_over(plain, plain_log):
    def places():
        return {item["id"] for item in server.visitor("guest", "/next")["items"]}

    def keep_asking():
        while not done.is_set():
            statuses.append(server.ask("POST", "/v1/events", [seen("busy")]).status)
            statuses.append(server.ask("GET", "/v1/visitors/guest/next").status)
            done.wait(0.01)

    statuses, done = [], threading.Event()
    with Server(plain) as server:
        server.send([seen("early", "kiosk")])
        (asking := threading.Thread(target=keep_asking)).start()
        try:
            renamed = plain_log.with_columns(pl.col("place").replace("shoes", "boots"))
            analysis = footfall.analyze(renamed, out=plain, timezone="Europe/Berlin", live=plain)
            eventually(lambda: "boots" in places())
            assert "kiosk" in analysis["places"]["place"]
            record = server.visitor("early")
            assert len(record["events"]) == len(record["history"]["presence"]) == 1

            (plain / "stays.parquet").write_bytes(b"broken")
            (plain / "manifest.json").touch()
            eventually(lambda: server.ok("GET", "/health")["analysis"] == "stale")
            assert "stays.parquet is missing or damaged" in server.log
            shutil.rmtree(plain)
            assert "boots" in places()
            assert server.visitor("shop-0-0")["history"]["presence"]
        finally:
            done.set()
            asking.join()
        assert set(statuses) == {200}
        assert len(server.visitor("busy")["events"]) == len(statuses) // 2


def test_a_folder_from_before_there_were_histories(plain, plain_log):
    footfall.NextPlace("markov").fit(plain_log, timezone="Europe/Berlin").save(
        plain / "models/next"
    )
    manifest = json.loads((plain / "manifest.json").read_text())
    for gone in ("history", "models/recommend"):
        shutil.rmtree(plain / gone)
        manifest["files"] = [name for name in manifest["files"] if not name.startswith(gone)]
    del manifest["live"]
    (plain / "manifest.json").write_text(json.dumps(manifest))
    row = plain_log.head(1).with_columns(pl.col("time").dt.offset_by("50m"), place=pl.lit("cafe"))
    batch = footfall.NextPlace.load(plain).predict(pl.concat([plain_log, row]))
    with Workers(plain) as server:
        server.send([row.cast({"time": pl.String}).row(0, named=True) | {"type": "presence"}])
        for visitor in ("shop-0-0", "shop-1-3"):
            items = server.visitor(visitor, "/next")["items"]
            expected = batch.filter(visitor=visitor)
            assert [item["id"] for item in items] == expected["place"].to_list()
            assert [item["score"] for item in items] == pytest.approx(expected["score"].to_list())
        for method, path, table in [
            ("GET", "/v1/visitors/a/recommendations", "an interactions table"),
            ("GET", "/v1/visitors/a/intent", "a searches table"),
            ("POST", "/v1/rank", "an interactions table"),
        ]:
            answer = server.ask(method, path, {})
            assert answer.status == 404
            assert table in answer.json["error"]


def test_a_token_is_made_once_and_shown_once(plain, capsys, monkeypatch):
    monkeypatch.delenv("FOOTFALL_TOKEN", raising=False)

    def shown(*scope):
        with pytest.raises(SystemExit):
            main(["token", str(plain), *scope])
        return capsys.readouterr().out.strip()

    with Server(plain, FOOTFALL_TOKEN="") as server:
        assert f"again: {shown()}\n" in server.log
        assert server.ask("DELETE", "/v1/visitors/a", token=shown()).status == 200
        assert server.ask("GET", "/", token=shown("--scope", "watch")).status == 200
        assert server.ask("GET", "/", token=shown("--scope", "events")).status == 403
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait() == 0
        assert "Traceback" not in server.log
    assert (plain.with_name("results.live") / "token").stat().st_mode & 0o077 == 0


def test_mistakes_at_the_start(plain, tmp_path, capsys, monkeypatch):
    def told(*arguments):
        with pytest.raises(SystemExit, match="2"):
            main(["serve", *map(str, arguments)])
        return capsys.readouterr().err

    assert "is not a footfall analysis" in told(tmp_path)
    assert "--workers" in told(plain, "--workers", 0)
    assert "next analysis replaces" in told(plain, "--port", 0, "--database", plain / "events.db")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another --port" in told(plain, "--port", taken.getsockname()[1])
    monkeypatch.setenv("FOOTFALL_KEY", "another")
    assert "analysed with another key" in told(plain)
    monkeypatch.delenv("FOOTFALL_KEY")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    assert "their key is not here" in told(plain)
    assert not (tmp_path / "config").exists()
