"""Tokens, limits and bad requests."""

import json
import re
import subprocess
import sys

import pytest
from serving import TOKEN

from footfall.server import limits
from footfall.server.tokens import SCOPES, narrow_token

TIME = "2026-03-15T12:00:00+01:00"
ROUTES = {
    ("POST", "/v1/events"): "events",
    ("POST", "/v1/rank"): "suggest",
    ("GET", "/v1/visitors/guest/next"): "suggest",
    ("GET", "/v1/visitors/guest/recommendations"): "suggest",
    ("GET", "/v1/visitors/guest/intent"): "suggest",
    ("GET", "/v1/visitors/guest"): None,
    ("DELETE", "/v1/visitors/guest"): None,
    ("GET", "/v1/occupancy"): "watch",
    ("GET", "/"): "watch",
    ("GET", "/metrics"): "watch",
}


def seen(visitor, **more):
    return {"type": "presence", "visitor": visitor, "time": TIME, "place": "ap-001", **more}


@pytest.mark.parametrize(("method", "path"), ROUTES)
def test_each_route_needs_its_scope(server, method, path):
    def status(token):
        body = {"/v1/events": [], "/v1/rank": {}}.get(path)
        return server.ask(method, path, body, token).status

    forged = "events-suggest-watch." + narrow_token(TOKEN, ["watch"]).partition(".")[2]
    wrong = [None, TOKEN[:-1], TOKEN + "x", forged, narrow_token("another", SCOPES)]
    assert [status(token) for token in wrong] == [401] * 5
    assert status(TOKEN) == 200
    for scopes in (*([scope] for scope in SCOPES), ["suggest", "events"], SCOPES):
        assert status(narrow_token(TOKEN, scopes)) == (
            200 if ROUTES[method, path] in scopes else 403
        )


def test_health_alone_is_open(server):
    assert server.ask("GET", "/health", token=None).json["status"] == "ok"
    assert [server.ask("GET", path, token=None).status for path in ("/schema", "/x")] == [401, 401]
    assert "Larkspur" not in server.ask("GET", "/", token=None).text
    assert server.ask("GET", "/x").status == 404
    assert server.ask("PUT", "/v1/events").headers["allow"] == "POST"


@pytest.mark.parametrize(
    ("bad", "told"),
    [
        ({"type": "visit"}, "`type` is presence, position, search or interaction"),
        (7, "give an object"),
        (seen(None), "missing required field `visitor`"),
        (seen("N/A"), "a word for nobody"),
        (seen(True), "at `visitor`"),
        (seen("x" * 257), "length <= 256"),
        (seen("whole", time="tomorrow"), "`time` 'tomorrow' is not a time"),
        (seen("whole", end="2026-03-15T11:00:00+01:00"), "`end` is before `time`"),
        (seen("whole", dwell=-1), "at `dwell`"),
        (seen("whole", place=" "), "`place` is blank"),
        (seen("whole", extra={"a": 1}), "'extra' is nested"),
        (seen(None, device="ios"), "missing required field `visitor`"),
        (seen(None, mac="a", user_id="b"), "'mac' and 'user_id' could each be the visitor"),
        (seen("whole", **{f"c{n}": n for n in range(200)}), "at most 128 columns"),
        (seen("whole", type="position", x=1), "needs `x` and `y`"),
        (seen("whole", type="position", lat=1, lon=1), "needs `x` and `y`"),
        (seen("whole", type="position", x="nan", y=1), "at `x`"),
        (seen("whole", type="search", query="q" * 2001), "at `query`"),
        (seen("whole", type="interaction", item="i", context={"a": [1]}), "at `context"),
    ],
)
def test_a_batch_with_a_bad_row_is_refused_whole(server, bad, told):
    answer = server.ask("POST", "/v1/events", [seen("whole"), seen("whole"), bad])
    assert (answer.status, answer.json["index"]) == (400, 2)
    assert answer.json["error"].startswith("Row 3")
    assert told in answer.json["error"]
    assert server.visitor("whole")["events"] == []


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("/v1/events", b"", 400),
        ("/v1/events", b'[{"type": "search"', 400),
        ("/v1/events", b'["\xff"]', 400),
        ("/v1/events", b"[" * 1_000_000, 400),
        ("/v1/events", {"type": "search"}, 400),
        ("/v1/events", [0] * (limits.BATCH_ROWS + 1), 413),
        ("/v1/events", b" " * (limits.BATCH_BYTES + 1), 413),
        ("/v1/events", (b" " * (1 << 20),) * 5, 413),  # in chunks, with no length given
        ("/v1/rank", b'{"context":' + b'{"a":' * 9000, 400),
        ("/v1/rank", {"user": "a"}, 400),
        ("/v1/rank", {"top": 0}, 400),
        ("/v1/rank", {"time": "soon"}, 400),
        ("/v1/rank", b" " * (limits.RANK_BYTES + 1), 413),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_bodies_beyond_the_limits(server, path, body, status):
    answer = server.ask("POST", path, body)
    assert (answer.status, list(answer.json)) == (status, ["error"])


@pytest.mark.parametrize(
    "path", ["a/next?top=0", "a/next?top=many", "%FF", "%20/intent", "x" * 257]
)
def test_bad_paths(server, path):
    assert server.ask("GET", f"/v1/visitors/{path}").status == 400


def test_a_row_comes_back_as_it_was_understood(server):
    rows = [
        seen("AA-BB-CC-00-11-22", dwell="60", end="", rssi=-60, id=1),
        seen("aabb.cc00.1122", id=1),
        {"type": "interaction", "visitor": "aa:bb:cc:00:11:22", "time": 1773572400, "item": 7},
    ]
    rows[2] |= {"device": "ios", "context": {"member": True}}
    assert server.send(rows) == {"accepted": 3, "repeated": 1, "ignored": ["rssi"]}
    stored = server.visitor("AABBCC001122")
    same = {"visitor": stored["visitor"], "time": TIME}
    assert stored["events"] == [
        {"type": "presence", **same, "end": "2026-03-15T12:01:00+01:00", "place": "ap-001"},
        {"type": "interaction", **same, "item": "7", "device": "ios", "member": "true"},
    ]


def test_columns_may_have_their_usual_headers(server):
    row = {"type": "presence", "User ID": 4711.0, "Timestamp": TIME, "zone_id": 3}
    answer = server.send([row | {"dwell_time": 60}, row | {"duration_ms": 60}])
    assert answer["ignored"] == ["duration_ms"]
    stored = server.visitor("4711")["events"]
    assert [(each["place"], each.get("end")) for each in stored] == [
        ("3", "2026-03-15T12:01:00+01:00"),
        ("3", None),
    ]
    assert server.rank(4711.0, time=TIME) == server.rank("4711", time=TIME)
    assert server.ok("POST", "/v1/rank")["items"]


def test_ids_are_text(server):
    ids = ["007", "7", "a/b", "a/next", "José ?#%"]
    server.send([seen(id_, place=id_) for id_ in ids])
    assert [[e["place"] for e in server.visitor(id_)["events"]] for id_ in ids] == [
        [i] for i in ids
    ]


def test_metrics_count_every_workers_requests(server):
    def counts():
        lines = re.findall(r"^footfall_(\S+|.+}) (\S+)$", server.ask("GET", "/metrics").text, re.M)
        return {name: float(value) for name, value in lines}

    before = counts()
    for number in range(20):
        server.send([seen("counted", id=number // 2)])
    grown = {name: value - before.get(name, 0) for name, value in counts().items()}
    assert grown["events_stored_total"] == grown["events_repeated_total"] == 10
    assert grown['requests_total{route="POST /v1/events",status="200"}'] == 20
    assert grown['request_seconds_bucket{route="POST /v1/events",le="+Inf"}'] == 20


def test_schemathesis_finds_no_server_error_and_no_answer_outside_the_schema(server, tmp_path):
    schema = server.ok("GET", "/schema")
    documented = {(m.upper(), path) for path, methods in schema["paths"].items() for m in methods}
    assert documented >= {(method, path.replace("guest", "{id}")) for method, path in ROUTES}
    (tmp_path / "schema.json").write_text(json.dumps(schema))
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    run = subprocess.run(
        [sys.executable, "-m", "schemathesis.cli", "run", "schema.json", f"--url={server.url}",
         f"--header=Authorization: Bearer {TOKEN}", f"--checks={checks},content_type_conformance",
         "--max-examples=20", "--seed=1", "--phases=examples,fuzzing"],
        cwd=tmp_path, capture_output=True, text=True, check=False,
    )  # fmt: skip
    assert run.returncode == 0, run.stdout + run.stderr
    assert f"Tested: {len(documented)}" in run.stdout
    assert "failed with" not in server.log
