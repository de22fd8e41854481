import json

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
