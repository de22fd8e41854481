import json
from datetime import datetime

import pytest
from formats import writers
from formats.reading import ANA, BO, T0
from formats.test_webhooks import SEEN, signed
from serving import Workers

STAYS = [(ANA, T0, T0 + 60, "books"), (BO, T0, T0 - 5, "cafe")]


@pytest.fixture
def receiver(plain, monkeypatch):
    for name in ("MERAKI_SECRET", "MIST_SECRET"):
        monkeypatch.setenv(f"FOOTFALL_{name}", writers.SECRET)
    monkeypatch.setenv("FOOTFALL_MERAKI_VALIDATOR", "8e0846")
    with Workers(plain) as made:
        yield made


def test_there_is_no_receiver_without_its_secret(worker):
    assert worker.ask("POST", "/v1/meraki", writers.meraki_payload(SEEN)).status == 404


def test_meraki_is_known_by_its_secret_and_a_repeat_is_stored_once(receiver):
    assert receiver.ask("GET", "/v1/meraki", headers={}).text == "8e0846"
    forged = writers.meraki_payload(SEEN, secret="a guess")
    assert receiver.ask("POST", "/v1/meraki", forged).status == 401
    assert receiver.visitor(ANA)["events"] == []
    first, again = (
        receiver.ask("POST", "/v1/meraki", writers.meraki_payload(SEEN), {}).json for _ in range(2)
    )
    assert first == {"accepted": 2, "repeated": 0, "not_used": {"no coordinates": 1}}
    assert again["repeated"] == 2
    assert [event["x"] for event in receiver.visitor(ANA)["events"]] == [1.5]


def test_mist_is_known_by_its_signature_and_a_bad_record_costs_no_other(receiver):
    payload = json.loads(writers.mist_sessions(STAYS))
    assert receiver.ask("POST", "/v1/mist", payload, signed(b"another body")).status == 401
    answer = receiver.ask("POST", "/v1/mist", payload, signed(json.dumps(payload).encode())).json
    assert (answer["accepted"], answer["not_used"]) == (1, {"unreadable end": 1})
    assert [event["place"] for event in receiver.visitor(ANA)["events"]] == ["books"]
    assert "/v1/mist" in receiver.ok("GET", "/schema")["paths"]


def test_a_large_meraki_delivery_is_taken_and_a_mistyped_record_costs_no_other(receiver):
    observations = [SEEN[0] | {"ssid": "s" * (5 << 20)}, SEEN[1] | {"latestRecord": {"time": 5}}]
    answer = receiver.ask("POST", "/v1/meraki", writers.meraki_payload(observations), {}).json
    assert (answer["accepted"], answer["not_used"]["unreadable record"]) == (1, 1)


def test_a_floor_is_renamed_once(plain, monkeypatch):
    monkeypatch.setenv("FOOTFALL_MERAKI_SECRET", writers.SECRET)
    manifest = json.loads((plain / "manifest.json").read_text())
    manifest["options"]["floor_name"] = ["roof=3", "3=2"]
    (plain / "manifest.json").write_text(json.dumps(manifest))
    with Workers(plain) as receiver:
        receiver.ask("POST", "/v1/meraki", writers.meraki_payload(SEEN), {})
        assert [event["floor"] for event in receiver.visitor(ANA)["events"]] == ["3"]


def test_a_zones_exit_ends_the_entry_of_an_earlier_request(receiver):
    events = json.loads(writers.mist_zones([(ANA, T0, T0 + 600, "books")]))["events"]
    later = [events[1] | {"timestamp": T0 + second} for second in (700, 800)]  # entries were lost
    for event in (*events, events[1], *later):
        payload = {"topic": "zone", "events": [event]}
        signature = signed(json.dumps(payload).encode())
        assert receiver.ask("POST", "/v1/mist", payload, signature).json["accepted"] == 1
    spans = [
        [
            datetime.fromisoformat(event[it]).timestamp() - T0
            for it in ("time", "end")
            if it in event
        ]
        for event in receiver.visitor(ANA)["events"]
    ]
    assert spans == [[0], [0, 600], [700, 700], [800, 800]]
