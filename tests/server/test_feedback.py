"""No event that the server took can stop the next analysis."""

import shutil
from contextlib import closing
from unittest.mock import Mock

import polars as pl
import pytest
from searching import contents, found_in

import footfall
from footfall.analysis import job
from footfall.analysis.work import work_folder
from footfall.io.clock import Clock
from footfall.store.database import Row, default_url, open_database
from footfall.store.events import Event, encode, mark
from footfall.store.key import user_hasher
from footfall.store.shield import Shield
from footfall.tables import DAY, MINUTE

THURSDAY = 1_767_866_400_000_000


def test_an_arrival_counts_no_more_once_its_session_is_reported(plain, plain_log):
    rows = [
        Event("presence", "a" * 24, THURSDAY, place="cafe"),
        Event("presence", "a" * 24, THURSDAY + 500, place="cafe", end=THURSDAY + MINUTE),
        Event("presence", "b" * 24, THURSDAY, place="cafe"),
    ]
    before = footfall.Analysis(plain).manifest["rows"]["presence"]["used"]
    with closing(open_database(default_url(plain), create=True)) as database:
        database.bind(user_hasher(plain).fingerprint, Clock("Europe/Berlin"))
        database.add([[Row(mark(row.visitor), None, encode(row)) for row in rows]])
    assert footfall.update(plain, live=plain).manifest["rows"]["presence"]["used"] == before + 2


def test_an_interrupted_run_holds_no_hash_of_one_whom_the_server_erased(
    plain, plain_log, monkeypatch
):
    def analyse():
        return footfall.analyze(plain_log, out=plain, timezone="Europe/Berlin")

    erased, hasher = footfall.Analysis(plain)["visits"]["visitor"][0], Shield.of(plain).key
    with closing(open_database(default_url(plain), create=True)) as database:
        database.bind(hasher.fingerprint, Clock("Europe/Berlin"))
        database.erase([mark(erased)])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(job, "build", Mock(side_effect=KeyboardInterrupt))
        analyse()
    left = contents(work_folder(plain))
    assert found_in(left, "presence-0.json", erased) == ["presence-0.json"]
    analyse()
    shutil.rmtree(plain.with_name(f"{plain.name}.live"))
    assert erased not in analyse()["visits"]["visitor"]


def test_odd_events(plain, plain_log):
    def analyse(zone="Europe/Berlin"):
        return footfall.analyze(plain_log, out=plain, timezone=zone, live=plain)

    with pytest.raises(footfall.InputError, match="no database"):
        analyse()
    hasher = user_hasher(plain)
    rows = [
        Event("presence", "a", THURSDAY - 18_000 * DAY, place="cafe"),
        Event("presence", "a", THURSDAY + 50_000 * DAY, place="cafe"),
        Event("position", "a", THURSDAY, lat=1.0, lon=2.0),  # from when the venue had degrees
    ]
    for n in range(200):
        context = {"device": f"d{n % 2}", f"only here {n}": "x", "^.*$": "y", "": "z"}
        time = THURSDAY + n * MINUTE
        rows.append(Event("interaction", f"v{n % 20}", time, item=f"i{n % 2}", context=context))
    with closing(open_database(default_url(plain), create=True)) as database:
        database.bind(hasher.fingerprint, Clock("Europe/Berlin"))
        database.add([[Row(mark(row.visitor), None, encode(row)) for row in rows]])
    manifest = analyse().manifest
    assert manifest["rows"]["presence"]["not_used"] == {"live time out of range": 2}
    assert "positions" not in manifest["rows"]
    kept = pl.read_parquet(plain / "history" / "interactions.parquet")
    assert (kept.height, kept.columns) == (200, ["visitor", "time", "item", "device"])
    assert "models/rank/model.json" in manifest["files"]
    with pytest.raises(footfall.InputError, match="earlier --timezone"):
        analyse(zone=None)
