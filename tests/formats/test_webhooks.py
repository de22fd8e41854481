"""Meraki and Mist, saved and live."""

import hmac
import json
import random
from contextlib import suppress

import pytest
from formats import writers
from formats.reading import ANA, BO, T0, imported, not_used, rows_of, saved, stays_in
from formats.test_bad_input import garbled
from formats.writers import SECRET

import footfall
from footfall.io.formats import meraki, mist
from footfall.io.formats.webhooks import NotAuthenticError

SEEN = [
    writers.meraki_observation(ANA, [(T0, 1.5, 2, "Roof"), (T0 + 9, "NaN", None, "Roof")]),
    writers.meraki_observation(BO, [], latest=T0 + 5),
]
SESSION = writers.mist_sessions([(ANA, T0, T0 + 60, "hall")]).encode()


def body(observations=SEEN, **more):
    return json.dumps(writers.meraki_payload(observations, **more)).encode()


def signed(data, secret=SECRET, name="X-Mist-Signature-v2", digest="sha256"):
    return {name: hmac.new(secret.encode(), data, digest).hexdigest()}


def without_ids(delivery):
    return [{name: row[name] for name in row if name != "id"} for row in delivery.rows]


def test_a_meraki_file_gives_positions_and_falls_back_to_the_nearest_access_point(tmp_path):
    nested = {"time": writers.iso(T0 + 20), "floorPlan": {"name": "Roof", "x": 3, "y": "4"}}
    payloads = [
        writers.meraki_payload([*SEEN, {"clientMac": ANA, "locations": [nested]}]),
        writers.meraki_payload(SEEN, type="BLE"),
    ]
    path = saved(tmp_path, "".join(json.dumps(each, indent=2) + "\n" for each in payloads))
    fixes = imported(path, "positions", tmp_path / "out")
    assert rows_of(fixes, "time", "x", "y", "floor") == [(0, 1.5, 2, "ROOF"), (20, 3, 4, "ROOF")]
    assert stays_in(path) == [(BO, 5, None, "02:00:00:00:00:00")]
    assert not_used(path, "positions") == {"no coordinates": 1, "Bluetooth device": 2}
    assert footfall.find_visits(path, timezone="UTC").visits["visitor"].n_unique() == 2


def test_meraki_version_2_is_refused_by_name(tmp_path):
    with pytest.raises(footfall.InputError, match=r"row 1: it is not of version 3.*V3"):
        stays_in(saved(tmp_path, body(version="2.0", type="DevicesSeen")))


def test_mist_topics_in_one_file(tmp_path):
    def of_ana(topic, *events):
        return writers.mist_payloads(
            topic, [{"mac": ANA.replace(":", "")} | each for each in events]
        )

    text = SESSION.decode()
    text += of_ana("client_join", {"ap": "hall", "connect": T0}, {"ap": "b", "connect": T0 + 70})
    text += of_ana("zone", {"zone_id": "z", "trigger": "exit", "timestamp": T0 + 80})
    text += of_ana("location", {"type": "asset", "x": 1, "y": 1, "timestamp": T0})
    text += of_ana("alarms", {"id": 7, "timestamp": "never"})
    path = saved(tmp_path, text)
    assert stays_in(path) == [(ANA, 0, 60, "hall"), (ANA, 70, None, "b"), (ANA, 80, None, "z")]
    reasons = {"merged into its session": 1, "an asset's tag": 1, "another topic": 1}
    assert not_used(path) == reasons


def test_a_meraki_request():
    delivery = meraki.receive(body(), {}, SECRET)
    assert without_ids(delivery) == [
        {"type": "position", "visitor": ANA, "time": T0, "x": 1.5, "y": 2, "floor": "Roof"},
        {"type": "presence", "visitor": BO, "time": T0 + 5, "place": "02:00:00:00:00:00"},
    ]
    assert delivery.not_used == {"no coordinates": 1}
    assert delivery.rows[1] == meraki.receive(body(SEEN[1:]), {}, SECRET).rows[0]
    assert delivery.rows[0]["id"] != delivery.rows[1]["id"]
    assert meraki.validation("8e0846499d\n") == b"8e0846499d"


@pytest.mark.parametrize(
    ("data", "secret"),
    [
        (body(), SECRET + "x"),
        (body(secret=None), SECRET),
        (body(secret=41), SECRET),
        (body(secret=""), ""),
        (b"[" * 99_999, SECRET),
    ],
    ids=range(5),
)
def test_a_meraki_request_without_the_secret_is_refused(data, secret):
    with pytest.raises(NotAuthenticError) as caught:
        meraki.receive(data, {}, secret)
    assert SECRET not in str(caught.value)


@pytest.mark.parametrize(
    "headers", [signed(SESSION), signed(SESSION, name="x-mist-signature", digest="sha1")]
)
def test_a_mist_request(headers):
    row = {"type": "presence", "visitor": ANA.replace(":", ""), "place": "hall"}
    assert without_ids(mist.receive(SESSION, headers, SECRET)) == [
        row | {"time": T0, "end": T0 + 60}
    ]


@pytest.mark.parametrize(
    ("headers", "secret"),
    [
        ({}, SECRET),
        (signed(SESSION + b" "), SECRET),
        (signed(SESSION, "another"), SECRET),
        (signed(SESSION, ""), ""),
        (
            {"X-Mist-Signature-v2": "é"} | signed(SESSION, SECRET, "X-Mist-Signature", "sha1"),
            SECRET,
        ),
    ],
)
def test_a_mist_request_that_is_not_signed_is_refused(headers, secret):
    with pytest.raises(NotAuthenticError):
        mist.receive(SESSION, headers, secret)


def test_one_bad_record_does_not_cost_a_delivery_the_others():
    stays = [(ANA, T0, T0 - 5, "a"), ("", T0, T0, "a"), (ANA, 7, 9, "a"), (BO, T0, T0 + 1, "a")]
    data = writers.mist_sessions(stays).encode()
    delivery = mist.receive(data, signed(data), SECRET)
    assert [row["end"] for row in delivery.rows] == [T0 + 1]
    assert delivery.not_used == {"unreadable end": 1, "no visitor": 1, "unreadable time": 1}


@pytest.mark.parametrize(("vendor", "whole"), [(meraki, body()), (mist, SESSION)], ids=["a", "b"])
def test_a_garbled_request_gives_sound_rows_or_a_clear_error(vendor, whole):
    chance, rows = random.Random(0), []
    for _ in range(60):
        with suppress(footfall.InputError):
            data = garbled(whole, chance)
            rows += vendor.receive(data, signed(data), SECRET).rows
    assert rows
    assert all(row["visitor"] and row.get("end", row["time"]) >= row["time"] for row in rows)
    json.dumps(rows, allow_nan=False)
