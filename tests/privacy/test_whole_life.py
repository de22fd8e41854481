"""An analysis from its first day to an erasure, searched for what must not be there."""

import numpy as np
import polars as pl
import pytest
from helpers import dated, steady
from polars.testing import assert_frame_equal
from searching import contents, found_in, hashes, index_of
from serving import Workers

import footfall
from footfall.analysis.work import locked, work_folder
from footfall.cli.app import main
from footfall.io.paths import as_path, copy, files_below

LOGIN, DEVICE, OPTED_OUT = "user-00000048", "10:94:c4:ec:dd:4d", "00:a5:d2:a8:ea:cf"
LOG = dated(*steady(2, 8), *steady(2, 8, "cafe"))


def run(*arguments):
    with pytest.raises(SystemExit, match="0"):
        main(list(map(str, arguments)))


def with_addresses(logs):
    """Adds the columns that real tables have, and gives every private value."""
    n = pl.int_range(pl.len()).cast(pl.String)
    added = {
        "visitors": {"E-Mail": "ana" + n + "@example.org", "name": "Surname-" + n},
        "interactions": {
            "via": "192.0.2." + n,
            "hostname": "tablet-of-" + n,
            "User Name": "jo." + n,
        },
    }
    private = ["bo@example.org"]
    for table, columns in added.items():
        rows = pl.read_csv(logs / f"{table}.csv", infer_schema=False).with_columns(**columns)
        rows.write_csv(logs / f"{table}.csv")
        private += [cell for name in columns for cell in rows[name]]
    with (logs / "searches.csv").open("a") as searches:
        searches.write(f"{LOGIN},2026-03-04T16:50:00+01:00,orders of bo@example.org\n")
    macs = pl.read_csv(logs / "presence.csv")["visitor"].unique()
    logins = pl.read_csv(logs / "links.csv")["id"]
    return [*private, *logins, *(mac.replace(":", mark) for mac in macs for mark in (":", "-", ""))]


def test_no_raw_id_is_ever_written_and_an_erased_hash_is_nowhere(
    format_1, tmp_path, capsys, caplog
):
    logs, out = format_1 / "logs", tmp_path / "out"
    results, tables = out / "results", out / "last day"
    private = with_addresses(logs)
    presence = pl.read_csv(logs / "presence.csv")
    is_last = pl.col("time") >= "2026-03-04"
    presence.filter(~is_last).write_csv(logs / "presence.csv")
    presence.filter(is_last).write_csv(last := tmp_path / "presence.csv")
    (logs / "optout.txt").write_text(OPTED_OUT.upper())

    run("analyze", logs, "--out", results)
    run("import", last, "--out", tables)  # in a scope of its own
    run("update", results, tables)
    assert footfall.export_visitor(results, DEVICE).history["presence"].height == (
        presence.filter(visitor=DEVICE).unique().height
    )
    with Workers(results) as server:
        click = {"type": "interaction", "visitor": LOGIN, "time": 1772640000, "item": "kept"}
        server.send([click | {"ip": "192.0.2.1"}, click | {"visitor": OPTED_OUT}])
    run("export-visitor", results, DEVICE)
    gone = [*hashes(results, LOGIN, DEVICE), *hashes(tables, DEVICE), "how tall is a giraffe"]
    assert found_in(contents(out), *gone) == gone
    assert not found_in(contents(out), *private, *hashes(results, OPTED_OUT))

    (work_folder(results) / "interrupted").mkdir(parents=True)
    (work_folder(results) / "interrupted" / "rows").write_text(gone[0])
    run("forget", results, LOGIN, "--also", tables)
    assert not found_in(contents(out), *gone, *private)
    assert "needs_retraining" not in index_of(results)
    run("update", results, last)
    assert not found_in(contents(out), *gone)
    told = "".join(capsys.readouterr()) + caplog.text
    assert "The visitor is erased, with 1 linked id" in told
    assert not found_in(told.lower().encode(), *private)


@pytest.mark.parametrize("keep_ids", [False, True])
def test_after_forget_it_is_as_if_they_had_never_come(tmp_path, keep_ids):
    options = {"keep_ids": keep_ids, "hash_scope": "a", "timezone": "UTC"}
    log = pl.concat(
        [LOG, dated(("shop-0-1", 1, 9, 10, "only theirs"), ("shop-0-1", 1, 9.5, 9, "cafe"))]
    )
    forgotten = footfall.analyze(log, out=tmp_path / "forgotten", **options).folder
    never = footfall.analyze(
        log.filter(pl.col("visitor") != "shop-0-1"), out=tmp_path / "never", **options
    )
    footfall.forget(forgotten, "shop-0-1")
    assert footfall.Analysis(forgotten).tables == never.tables
    for name in never.tables:
        assert_frame_equal(footfall.Analysis(forgotten)[name], never[name])
    models = [np.load(it / "models/recommend/visits.npz") for it in (forgotten, never.folder)]
    assert all(np.array_equal(*(it[name] for it in models), equal_nan=True) for name in models[0])
    assert not found_in(
        contents(forgotten), "shop-0-1", *hashes(forgotten, "shop-0-1"), "only theirs"
    )
    again = footfall.analyze(log, out=forgotten, timezone="UTC", keep_ids=not keep_ids)
    assert again.manifest["rows"]["presence"]["not_used"] == {"erased visitor": 3}


def test_the_last_visitor_can_be_forgotten(tmp_path, caplog):
    caplog.set_level("INFO")
    folder = footfall.analyze(LOG.head(1), out=tmp_path / "results").folder
    assert footfall.forget(folder, "shop-0-0")["outcome"].to_list() == ["erased"]
    assert not found_in(contents(folder), *hashes(folder, "shop-0-0"))
    assert "still count the erased" in caplog.text


def test_a_folder_in_use_waits_and_the_next_update_leaves_them_out(tmp_path, monkeypatch):
    monkeypatch.setattr("footfall.server.eraser._PATIENCE", 0)
    folder = footfall.analyze(LOG, out=tmp_path / "results").folder
    with Workers(folder) as server, locked(folder):
        assert server.ask("DELETE", "/v1/visitors/shop-0-0").status == 202
    assert found_in(contents(folder), *hashes(folder, "shop-0-0"))
    footfall.update(folder)
    assert not found_in(contents(folder), *hashes(folder, "shop-0-0"))


def test_a_folder_on_s3(bucket, tmp_path):
    footfall.analyze(LOG, out=bucket)
    assert footfall.export_visitor(bucket, "shop-0-0").history["visits"].height == 1
    footfall.forget(bucket, "shop-0-0")
    for file in files_below(as_path(bucket)):
        copy(file, tmp_path / "-".join(file.parts[len(as_path(bucket).parts) :]))
    assert (
        found_in(contents(tmp_path), *(own := hashes(tmp_path, "shop-0-0", "shop-0-1"))) == own[1:]
    )
