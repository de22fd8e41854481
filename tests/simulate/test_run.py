import json
import logging
import re
import tomllib

import polars as pl
import pytest

from footfall.errors import InputError
from footfall.simulate import folder, run, simulate

SMALL = {"visitors": 120, "days": 3}


def contents(root):
    return {p.relative_to(root).as_posix(): p.read_bytes() for p in root.rglob("*") if p.is_file()}


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(run, "BATCH_DEVICE_DAYS", 14 * 40)
    monkeypatch.setattr(folder, "PART_ROWS", 500)


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_same_arguments_give_the_same_bytes_and_another_seed_does_not(tmp_path, format):
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        simulate(tmp_path / name, seed=seed, format=format, **SMALL)
    a, b, c = (contents(tmp_path / name) for name in "abc")
    assert a == b
    assert a[f"presence.{format}"] != c[f"presence.{format}"]


def test_files_have_the_documented_columns_and_the_summary_counts_their_rows(tmp_path):
    headers = {
        "sensors": "sensor,x,y,floor",
        "presence": "visitor,time,end,place",
        "positions": "visitor,time,x,y,floor",
        "searches": "visitor,time,query",
        "interactions": "visitor,time,item,device,screen",
        "items": "item,attribute,value",
        "labels": "visitor,time,intentful",
        "links": "id,visitor",
        "visitors": "visitor,age_band,member,staff",
        "counts": "time,entries",
        "truth/visits": "visitor,visit,start,end,kind,purpose",
        "truth/stays": "visitor,visit,place,start,end,sensor",
        "truth/parties": "party,visitor,visit,start,end",
        "truth/visitors": "visitor,kind",
        "truth/queries": "query,category,shopping",
    }
    rows = dict(simulate(tmp_path, **SMALL).rows())
    assert set(rows) == {*headers, "places"}
    for table, header in headers.items():
        lines = (tmp_path / f"{table}.csv").read_text("utf-8").splitlines()
        assert (lines[0], len(lines) - 1) == (header, rows[table])
    times = pl.read_csv(tmp_path / "presence.csv", infer_schema=False)["time"]
    assert times.str.contains(r"^2026-03-0[234]T\d\d:\d\d:\d\d\+01:00$").all()
    assert tomllib.loads((tmp_path / "footfall.toml").read_text()) == {
        "name": "Larkspur Crescent",
        "timezone": "Europe/Berlin",
        "opening_hours": "Mo-Sa 09:00-22:00; Su 11:00-19:00",
        "simulated": True,
    }


@pytest.mark.parametrize(("visitors", "days"), [(1, 1), (2, 1), (5, 2), (50, 1), (3, 730)])
@pytest.mark.parametrize("seed", range(3))
def test_every_device_is_heard_however_few(tmp_path, visitors, days, seed):
    simulate(tmp_path, visitors=visitors, days=days, seed=seed)
    for table in ("presence", "truth/visits", "truth/visitors"):
        assert pl.read_csv(tmp_path / f"{table}.csv")["visitor"].n_unique() == visitors


def test_choosing_tables_leaves_their_rows_unchanged(tmp_path):
    simulate(tmp_path / "all", **SMALL)
    simulate(tmp_path / "some", tables=["positions", "interactions"], **SMALL)
    everything, some = contents(tmp_path / "all"), contents(tmp_path / "some")
    left_out = {"presence.csv", "searches.csv", "labels.csv", "truth/queries.csv"}
    assert set(everything) - set(some) == left_out
    assert [name for name in some if some[name] != everything[name]] == [folder.MARKER]


def test_a_large_table_is_a_folder_of_parts_and_ids_never_repeat(tmp_path, small_parts, caplog):
    caplog.set_level(logging.DEBUG, "footfall")
    rows = dict(simulate(tmp_path, **SMALL).rows())
    assert not (tmp_path / "presence.csv").exists()
    assert (tmp_path / "presence/part-0002.csv").exists()
    presence = pl.read_csv(tmp_path / "presence/*.csv")
    assert (len(presence), presence["visitor"].n_unique()) == (rows["presence"], 120)
    assert pl.read_csv(tmp_path / "links.csv")["id"].is_unique().all()
    assert [r.done for r in caplog.records if r.total] == [0, 40, 80, 120]


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"visitors": 0}, "--visitors '0' is not valid: give a whole number from 1"),
        ({"visitors": 10**9}, "to 50,000,000"),
        ({"visitors": True}, "whole number"),
        ({"days": 1.5}, "--days '1.5'"),
        ({"days": 731}, "from 1 to 730"),
        ({"seed": -1}, "--seed '-1'"),
        ({"format": "xlsx"}, "choose csv or parquet"),
        ({"tables": ["presense"]}, "choose presence"),
    ],
)
def test_bad_options_name_the_remedy_and_write_nothing(tmp_path, options, remedy):
    with pytest.raises(InputError, match=re.escape(remedy)):
        simulate(tmp_path / "mall", **options)
    assert not (tmp_path / "mall").exists()


@pytest.mark.parametrize("name", ["presence.csv", "notes.txt", folder.MARKER])
def test_a_folder_of_other_files_is_refused(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text('{"files": []}')
    with pytest.raises(InputError, match="new or empty folder"):
        simulate(tmp_path, **SMALL)
    assert contents(tmp_path) == {name: b'{"files": []}'}


@pytest.mark.parametrize("out", ["file", "file/below"])
def test_a_file_in_the_way_is_refused(tmp_path, out):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(InputError, match="Name a"):
        simulate(tmp_path / out, **SMALL)


def test_an_earlier_simulation_is_replaced_and_other_files_are_kept(tmp_path, small_parts):
    simulate(tmp_path / "used", **SMALL)
    mine = {"notes.txt": b"a", "truth/notes.txt": b"b", "positions/part-0099.csv": b"c"}
    for name, data in mine.items():
        (tmp_path / "used" / name).write_bytes(data)
    for name in ("used", "fresh"):
        simulate(tmp_path / name, visitors=3, days=1, format="parquet")
    assert contents(tmp_path / "used") == contents(tmp_path / "fresh") | mine
    assert not (tmp_path / "used/presence").exists()


def test_a_users_table_inside_a_simulation_is_never_overwritten(tmp_path):
    simulate(tmp_path, tables=["presence"], **SMALL)
    (tmp_path / "searches.csv").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"searches\.csv is not from the earlier simulation"):
        simulate(tmp_path, **SMALL)
    assert contents(tmp_path) == before


def test_the_record_can_only_name_a_simulations_own_files(tmp_path):
    simulate(tmp_path / "mall", **SMALL)
    marker = tmp_path / "mall" / folder.MARKER
    record = json.loads(marker.read_text())
    for name in ("../outside.csv", "notes.txt"):
        (tmp_path / "mall" / name).write_text("mine")
        record["files"].append(name)
    marker.write_text(json.dumps(record))
    simulate(tmp_path / "mall", **SMALL)
    assert (tmp_path / "outside.csv").exists()
    assert (tmp_path / "mall/notes.txt").exists()


def test_an_interrupted_run_can_be_replaced(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(run, "count_people", interrupt)
        simulate(tmp_path, **SMALL)
    simulate(tmp_path, **SMALL)
    assert (tmp_path / "counts.csv").exists()
