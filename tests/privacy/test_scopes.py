"""Two venues' hashes differ, and one venue's always meet."""

import hashlib
import json
import pickle
import shutil

import polars as pl
import pytest
from helpers import dated
from hypothesis import given
from hypothesis import strategies as st

import footfall
from footfall import InputError
from footfall.options import AnalysisOptions, PrivacyOptions
from footfall.store.key import Hasher
from footfall.store.shield import Shield

MACS = [f"02:00:5e:10:00:{n:02x}" for n in range(6)]


def day(number, ids=MACS):
    return dated(*((id_, number, 10 + n, 10, "shop") for n, id_ in enumerate(ids)))


def saved(path, frame):
    path.parent.mkdir(parents=True, exist_ok=True)
    frame.write_csv(path)
    return path


def imported(source, out, **options):
    footfall.import_tables(source, out=out, **options)
    return {id_[-24:] for id_ in pl.read_parquet(out / "presence.parquet")["visitor"]}


@given(st.lists(st.text(max_size=8), max_size=5), st.sampled_from(["", "a"]), st.text("bc"))
def test_the_key_takes_a_hash_from_any_scope_to_any_other(ids, one, other):
    first, second = Hasher("k").within(one), Hasher("k").within(other)
    ids = pl.Series([*ids, None], dtype=pl.String)
    assert second.from_scope(first(ids), one).equals(second(ids))
    assert pickle.loads(pickle.dumps(first))(ids).equals(first(ids))


def test_a_scope_changes_every_part_of_a_hash_and_the_empty_one_nothing():
    secret = hashlib.blake2b(b"k").digest()
    assert Hasher("k").one("a") == hashlib.blake2b(b"a", key=secret, digest_size=12).hexdigest()
    hashes = [Hasher("k").within(scope).one("a") for scope in ("", "north", "south")]
    assert len({each[at : at + 6] for each in hashes for at in range(0, 24, 6)}) == 12


def test_two_venues_share_hashes_only_when_asked(tmp_path):
    north, south = (saved(tmp_path / name / "log.csv", day(0)) for name in ("north", "south"))
    first = imported(north, tmp_path / "a")
    assert imported(north, tmp_path / "again") == first
    assert imported(south, tmp_path / "b").isdisjoint(first)
    assert imported(south, tmp_path / "b", like=tmp_path / "a") == first
    assert imported(south, tmp_path / "b") == first  # as the folder that it replaces
    named = [imported(it, tmp_path / "c", hash_scope="chain") for it in (north, south)]
    assert named[0] == named[1] != first
    assert imported(saved(north, day(1)), tmp_path / "d").isdisjoint(first)
    with pytest.raises(InputError, match="no analysis and no import"):
        imported(north, tmp_path / "e", like=tmp_path / "north")


def test_frames_are_told_apart_by_their_rows(tmp_path):
    def scope(frame, **options):
        return Shield.for_job(frame, tmp_path, AnalysisOptions(**options)).facts["hash_scope"]

    assert scope(day(0)) == scope(day(0).lazy())
    assert len({scope(day(0)), scope(day(1)), scope(day(0), name="North")}) == 3


def test_days_imported_apart_meet_with_the_key_and_are_refused_without(tmp_path):
    days = [tmp_path / f"day{n}" for n in range(2)]
    apart = [imported(saved(tmp_path / f"{n}.csv", day(n)), it) for n, it in enumerate(days)]
    assert apart[0].isdisjoint(apart[1])
    assert imported(days, tmp_path / "both") == apart[0]
    (tmp_path / "pile").mkdir()
    for n, each in enumerate(days):
        shutil.copy(each / "presence.parquet", tmp_path / "pile" / f"presence-{n}.parquet")
    assert len(imported(tmp_path / "pile", tmp_path / "piled")) == len(MACS)
    with pytest.raises(InputError, match="imported apart"):
        footfall.find_visits(tmp_path / "pile")


def test_an_import_from_before_scopes_keeps_its_hashes(tmp_path, monkeypatch):
    monkeypatch.setenv("FOOTFALL_KEY", "k")
    (old := tmp_path / "old").mkdir()
    index = {"format": "footfall import", "format_version": 1, "visitor_ids": "hashed", "files": []}
    (old / "_import.json").write_text(json.dumps(index))
    plain = {Hasher("k").one(id_.replace(":", "")) for id_ in MACS}
    assert imported(saved(tmp_path / "log.csv", day(0)), old) == plain


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("optout.txt", "02-00-5E-10-00-01\n0200.5e10.0002\n"),
        ("opt-out.csv", "MAC\r\n02:00:5e:10:00:01\r\n2:0:5e:10:0:2"),
        ("OptOut.csv", "id;since;Device MAC\n7;May;02005e100001\n8;May;02:00:5e:10:00:02\n"),
        ("optout.list", "# by letter\n\nMay,02:00:5e:10:00:01\nJune,02:00:5e:10:00:02\n"),
        ("optout.jsonl", '{"visitor": "02005e100001"}\n{"visitor": "02005E100002"}\n'),
    ],
)
def test_a_list_beside_the_log_leaves_its_visitors_out(tmp_path, name, text):
    saved(tmp_path / "in" / "log.csv", day(0, [*MACS, "7"]))
    (tmp_path / "in" / name).write_text(text)
    assert len(imported(tmp_path / "in", tmp_path / "out")) == 5
    index = json.loads((tmp_path / "out" / "_import.json").read_text())
    assert index["rows"]["presence"]["not_used"] == {"opted out": 2}
    shield = Shield.of(tmp_path / "out")
    reasons = shield.leaves_out(shield.key(pl.Series(["02005e100001", "02005e100003"])))
    assert reasons.to_list() == ["opted out", None]


@pytest.mark.parametrize("keep_ids", [False, True])
def test_an_opt_out_takes_linked_ids_along_and_is_remembered(tmp_path, keep_ids):
    saved(tmp_path / "in" / "presence.csv", day(0))
    links = {"id": ["zoe", "zoe", "ann", "ann"], "visitor": [*MACS[:2], *MACS[1:3]]}
    saved(tmp_path / "in" / "links.csv", pl.DataFrame(links))
    (listed := tmp_path / "list.txt").write_text(MACS[0])
    out, open_ = tmp_path / "out", Shield.for_job(None, tmp_path / "out", PrivacyOptions())
    assert len(imported(tmp_path / "in", out, opt_out=listed, keep_ids=keep_ids)) == 4
    assert pl.read_parquet(out / "links.parquet").height == 1  # ann keeps her own device
    assert len(imported(tmp_path / "in", out)) == 4
    later = saved(tmp_path / "later.csv", day(1))
    assert len(imported(later, tmp_path / "next", like=out, hash_scope="other")) == 4
    shield = pickle.loads(pickle.dumps(Shield.of(out)))
    assert shield.stamp == Shield.of(out).stamp != shield.leaving_out({"0" * 24}).stamp
    assert not open_.files
    kept = b"".join(file.read_bytes() for file in out.iterdir())
    assert len(shield.absent()) == 3
    assert not [each for each in shield.absent() if each.encode() in kept]


def test_a_missing_list_or_damaged_marks_stop_the_job(tmp_path):
    log = saved(tmp_path / "log.csv", day(0))
    with pytest.raises(InputError, match="opt-out list"):
        imported(log, tmp_path / "out", opt_out=tmp_path / "none.txt")
    imported(log, tmp_path / "out")
    (tmp_path / "out" / "_forgotten.json").write_text("[")
    with pytest.raises(InputError, match="Restore it"):
        imported(log, tmp_path / "out")
