"""Ordinary tables stay ordinary, though they look like exports or lie beside one."""

import json

import pytest
from formats import writers
from formats.reading import ANA, BO, T0, imported, rows_of, saved, stays_in

import footfall
from footfall.io.folder import LOG, find_tables, is_input, read_settings

ROW = {"mac": ANA, "time": T0, "duration": 60, "place": "a"}
PLAIN = f"visitor,time,dwell,place\n{ANA},{writers.iso(T0)},60,a\n"
STAY = [(ANA, 0, 60, "a")]
DETAIL = writers.detail([(BO, T0, T0 + 9, "b")])
CHECKIN = "470\t49bb\t4bf5\tArts\t40.71\t-74.0\t-240\tTue Apr 03 18:00:09 +0000 2012\n"
LOOKALIKES = {
    "unifi": {"assoc_time": T0 - 500},
    "segment": {"messageId": 1, "type": "track"},
    "mist": {"site_id": "mall", "events": []},
    "meraki": {"networkId": "mall", "observations": []},
    "ga4": {"event_name": "enter", "event_timestamp": T0, "event_params": None},
}


@pytest.mark.parametrize("write", [writers.lines, json.dumps])
@pytest.mark.parametrize("name", LOOKALIKES)
def test_json_rows_with_an_exports_keys(tmp_path, name, write):
    path = saved(tmp_path, write([ROW | LOOKALIKES[name]]), "wifi.json")
    assert find_tables(tmp_path) == {LOG: [path]}
    assert stays_in(path) == STAY


def test_a_csv_that_kept_radaccts_columns(tmp_path):
    header = "callingstationid,time,dwell,place,calledstationid,acctstarttime"
    assert stays_in(saved(tmp_path, f"{header}\n{ANA},{T0},60,a,b,{T0 - 9}\n")) == STAY


def test_a_plan_with_an_exports_keys(tmp_path):
    shop = {
        "type": "Feature",
        "properties": {"place": "a"} | LOOKALIKES["mist"],
        "geometry": {"type": "Point", "coordinates": [300, 200]},
    }
    plan = json.dumps({"type": "FeatureCollection", "features": [shop]})
    path = saved(tmp_path, plan, "plan.json")
    assert find_tables(tmp_path) == {LOG: [path]}


@pytest.mark.parametrize("name", ["wifi.csv", "raw/wifi.csv"])
def test_a_plain_log_comes_before_the_export_it_was_made_from(tmp_path, notes, name):
    path = saved(tmp_path, PLAIN, name)
    raw = saved(tmp_path, DETAIL, "raw/detail-1")
    assert find_tables(tmp_path) == {LOG: [path]}
    assert "other files give the table: detail-1" in notes.text
    saved(tmp_path, "Ask IT for March.", name)
    assert find_tables(tmp_path) == {"presence": [raw]}


def test_checkins_that_are_passed_over_give_no_option_and_no_places(tmp_path):
    saved(tmp_path, CHECKIN, "raw.txt")
    assert read_settings(tmp_path) == {"checkins": True}
    path = saved(tmp_path, PLAIN, "presence.csv")
    assert (find_tables(tmp_path), read_settings(tmp_path)) == ({"presence": [path]}, {})


@pytest.mark.parametrize("name", ["presence.csv", "wifi.csv"])
def test_import_reads_an_export_given_with_a_plain_log(tmp_path, name):
    given = [saved(tmp_path, PLAIN, name), saved(tmp_path, DETAIL)]
    table = imported(given, "presence", tmp_path / "out")
    assert rows_of(table, "visitor", "place") == [(ANA, "a"), (BO, "b")]


def test_import_keeps_utc_only_if_it_was_asked_for(tmp_path):
    path, out = saved(tmp_path, DETAIL), tmp_path / "out"
    footfall.import_tables(path, out=out)
    assert read_settings(out) == {}
    footfall.import_tables(path, out=out, timezone="UTC")
    assert read_settings(out) == {"timezone": "UTC"}


@pytest.mark.parametrize("name", ["ratings.csv", "clicks.csv", "purchases/1.csv"])
def test_interactions_under_another_name_are_input(tmp_path, name):
    saved(tmp_path, PLAIN, "presence.csv")
    assert is_input(saved(tmp_path, "visitor,time,item\n", name), tmp_path)
    assert not is_input(saved(tmp_path, "place,visits\n", "answer.csv"), tmp_path)


def test_an_unnamed_log_beside_interactions_is_input(tmp_path):
    saved(tmp_path, "visitor,time,item\n", "interactions.csv")
    assert is_input(saved(tmp_path, PLAIN, "wifi.csv"), tmp_path)
