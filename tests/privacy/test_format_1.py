"""Forgetting and exporting in folders of format version 1, which cannot be built again."""

import json

import numpy as np
import polars as pl
import pytest
from searching import contents, found_in, hashes, index_of, snapshot
from serving import Workers

import footfall
from footfall import InputError
from footfall.cli.app import main
from footfall.privacy import scrubbing

LOGIN, DEVICE = "user-00000048", "10:94:c4:ec:dd:4d"
SEARCHER, SEARCHERS_DEVICE = "user-00000003", "44:36:1a:93:47:5a"


def personal(folder):
    tables = {file.relative_to(folder): pl.read_parquet(file) for file in folder.rglob("*.parquet")}
    return {name: rows for name, rows in tables.items() if "visitor" in rows.columns}


def test_they_leave_no_bytes_and_all_others_stay(format_1):
    results, tables = format_1 / "results", format_1 / "tables"
    gone = hashes(results, LOGIN, DEVICE, SEARCHER, SEARCHERS_DEVICE)
    typed = ["how tall is a giraffe", "red kettle"]
    (format_1 / ".results.draft-abcd1234").mkdir()
    (format_1 / ".results.draft-abcd1234" / "visits").write_text(gone[0])
    (format_1 / "logs").rename(format_1.parent / "logs")
    assert found_in(contents(format_1), *gone, *typed) == [*gone, *typed]
    before, remembered = personal(results), np.load(results / "models/recommend/visits.npz")
    clicks = len(remembered["item"])

    done = footfall.forget(results, "1094.C4EC.DD4D", gone[2], "nobody at all", also=tables)

    assert done.drop("rows").rows() == [("erased", 2, 0), ("erased", 2, 1), ("unknown", 1, 0)]
    assert found_in(contents(format_1), *gone, *typed, "blue boots") == ["blue boots"]
    for name, rows in personal(results).items():
        others = before[name].filter(~pl.col("visitor").is_in(gone))
        if name.stem == "parties":
            others = others.filter(pl.len().over("party") > 1)
        assert rows.equals(others), name
    model = footfall.Recommender.load(results)
    assert len(model.live.memory.rows.item) == clicks - 6
    manifest = index_of(results)
    assert manifest["format_version"] == 1
    assert manifest["tables"]["visits"] == footfall.Analysis(results)["visits"].height
    again = footfall.forget(results, LOGIN, "nobody at all")
    assert again["outcome"].to_list() == ["erased before"] * 2
    with Workers(results) as server:
        assert server.visitor(DEVICE)["history"] == {}
        assert server.visitor("newcomer")["events"]
        assert server.visitor("00:a5:d2:a8:ea:cf")["history"]["visits"]


def test_they_stay_out_of_later_imports(format_1):
    results, tables, log = (format_1 / it for it in ("results", "tables", "logs/presence.csv"))
    for folder in (results, tables):
        footfall.forget(folder, LOGIN)
    theirs = pl.read_csv(log).filter(visitor=DEVICE).unique().height
    for out, options in ((tables, {}), (format_1 / "new", {"like": results, "hash_scope": "a"})):
        footfall.import_tables(log, out=out, **options)  # no link says whose device it is
        assert index_of(out)["rows"]["presence"]["not_used"]["erased visitor"] == theirs > 0
        assert not found_in(contents(out), *hashes(out, DEVICE))


def test_a_failure_changes_nothing(format_1, monkeypatch):
    before = snapshot(format_1 / "results") | snapshot(format_1 / "tables")
    (format_1 / "tables" / "searches.parquet").write_bytes(b"damaged")
    with pytest.raises(InputError, match=r"searches\.parquet is damaged"):
        footfall.forget(format_1 / "results", SEARCHER, also=format_1 / "tables")
    monkeypatch.setattr(scrubbing, "_write_without", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        footfall.forget(format_1 / "results", SEARCHER)
    assert snapshot(format_1 / "results").items() <= before.items()
    assert footfall.export_visitor(format_1 / "results", SEARCHER).events.height == 1
    assert not [path for path in format_1.iterdir() if "draft" in path.name]


@pytest.mark.parametrize(
    ("arguments", "key", "message"),
    [
        (["results"], None, "Give the id"),
        (["results", "a", "N/A"], None, "Visitor 2 is blank"),
        (["logs", "a"], None, "not a footfall analysis"),
        (["results", "a", "--database", "none.sqlite"], None, "no database"),
        (["results", "a"], "another", "another key"),
    ],
)
def test_mistakes_are_named(format_1, monkeypatch, capsys, arguments, key, message):
    monkeypatch.chdir(format_1)
    if key:
        monkeypatch.setenv("FOOTFALL_KEY", key)
    with pytest.raises(SystemExit, match="2"):
        main(["forget", *arguments])
    assert message in capsys.readouterr().err


def test_an_export_has_every_row_of_theirs_and_the_route_gives_the_same(format_1, tmp_path, capsys):
    results = format_1 / "results"
    for visitor in (LOGIN, SEARCHERS_DEVICE.upper()):
        with pytest.raises(SystemExit, match="0"):
            main(["export-visitor", str(results), visitor])
        with Workers(results) as server:
            assert json.loads(capsys.readouterr().out) == server.visitor(visitor)
    data, own = footfall.export_visitor(results, DEVICE), hashes(results, DEVICE, LOGIN)
    expected = {
        name.stem: count
        for name, rows in personal(results).items()
        if (count := rows["visitor"].is_in(own).sum())
    }
    assert {name: rows.height for name, rows in data.history.items()} == expected
    assert (data.visitor, data.linked) == (own[0], 1)
    assert footfall.export_visitor(results, own[0]).to_dict() == data.to_dict()
    assert data.to_dict()["history"]["searches"][0]["time"] == "2026-03-04T16:46:48+01:00"
    footfall.export_visitor(results, SEARCHER).write(tmp_path / "theirs")
    assert pl.read_csv(tmp_path / "theirs" / "events.csv")["query"].to_list() == ["red kettle"]
    imported = footfall.export_visitor(format_1 / "tables", LOGIN).history
    assert imported["presence"].height == expected["presence"]
