import os
import subprocess
import sys

import polars as pl
import pytest
from boundaries import PLACES, messy_positions, messy_presence
from polars.testing import assert_frame_equal

import footfall
from footfall import InputError
from footfall.analysis import intake, parting, sample
from footfall.analysis.work import locked, work_folder
from footfall.groups.parties import periods

LOGS = {
    "presence": (messy_presence(0), {"places": PLACES}),
    "a period, in hours": (
        messy_presence(1),
        {"places": PLACES, "from_": "2026-03-09", "to": "2026-04-05", "opening_hours": "9-21"},
    ),
    "check-ins": (messy_presence(2), {"checkins": True}),
    "positions": (messy_positions(3), {}),
}


@pytest.mark.parametrize(("log", "options"), LOGS.values(), ids=LOGS)
def test_parts_give_what_one_piece_does(tmp_path, in_small_parts, without_models, log, options):
    whole = footfall.find_visits(log, **options)
    in_small_parts(log.height // 7)
    parted = footfall.analyze(log, out=tmp_path / "out", keep_ids=True, **options)
    assert sum(name.endswith("runs.parquet") for name in parted.manifest["files"]) > 3
    expected = {"visits": whole.visits, "stays": whole.stays, **footfall.traffic.all_tables(whole)}
    for name, table in (expected | {"parties": footfall.find_parties(whole)}).items():
        # Spots are numbered in another order, which settles ties.
        assert_frame_equal(parted[name], table, check_row_order="x" not in log.columns)
    for name, counts in whole.row_counts.items():
        assert parted.manifest["rows"][name]["not_used"] == counts.not_used


def test_a_mall_with_every_table_is_the_same_in_parts_and_processes(
    tmp_path, mall_folder, mall_analysis, in_small_parts, same_tables
):
    in_small_parts(100_000)
    parted = footfall.analyze(mall_folder, out=tmp_path / "out", workers=2)
    same_tables(parted, mall_analysis)
    assert parted.manifest["rows"] == mall_analysis.manifest["rows"]


def test_parties_are_found_across_the_edges_of_periods(mall_folder, monkeypatch):
    log = pl.read_parquet(mall_folder / "presence.parquet")
    activity = footfall.find_visits(log, timezone="UTC")
    whole = footfall.find_parties(activity)
    monkeypatch.setattr(periods, "ROWS_A_PERIOD", log.height // 20)
    found = list(periods.find_periods(activity))
    assert len(found) > 2
    for before, after in zip(found, found[1:], strict=False):  # noqa: RUF007
        assert before.until == after.since
        assert after.span[0] < after.since < before.span[1]
    parted = footfall.find_parties(activity)
    assert parted["visit"].is_in(whole["visit"].implode()).mean() > 0.9
    assert whole["visit"].is_in(parted["visit"].implode()).mean() > 0.9


def test_a_party_that_arrives_on_both_sides_of_an_edge_is_one(mall_folder, monkeypatch):
    activity = footfall.find_visits(mall_folder / "presence.parquet", timezone="UTC")
    parties = footfall.find_parties(activity).filter(pl.col("confidence") > 0.95)
    apart = parties.filter(
        pl.len().over("party") == 2, pl.col("start").dt.truncate("1m").is_unique().over("party")
    )
    pair = apart.filter(party=apart["party"][apart.height // 2])
    visits = activity.counted_visits.select("visit", "start", "rows")
    edge = visits.filter(pl.col("visit").is_in(pair["visit"].implode()))["start"].max()
    edge -= edge % 60_000_000
    before = visits.filter(pl.col("start") < edge)["rows"].sum()
    monkeypatch.setattr(periods, "ROWS_A_PERIOD", before // 2 + 1)
    assert edge in [period.since for period in periods.find_periods(activity)]
    found = footfall.find_parties(activity).filter(pl.col("visit").is_in(pair["visit"].implode()))
    assert found.height == 2
    assert found["party"].n_unique() == 1


def test_models_learn_from_a_sample_of_a_long_log(
    tmp_path, mall_folder, mall_analysis, monkeypatch, in_small_parts, same_tables
):
    in_small_parts(150_000)
    monkeypatch.setattr(sample, "MOST_ROWS", 150_000)
    sampled = footfall.analyze(mall_folder, out=tmp_path / "out")
    same_tables(sampled, mall_analysis, but=("accuracy", "contexts", "intent"))
    assert sampled["intent"]["visit"].equals(mall_analysis["intent"]["visit"])
    labelled = [each["intent_accuracy"]["visits"][0] for each in (sampled, mall_analysis)]
    assert labelled[0] > 0.9 * labelled[1]
    cases = [each["next_place_accuracy"]["cases"][0] for each in (sampled, mall_analysis)]
    assert 0 < cases[0] < cases[1]


KILLED = """
import os, sys
import footfall
from footfall.analysis import intake, parting, writing
intake.ROWS_A_BATCH, parting.ROWS_A_PART = 1500, 1000
owner, name = {
    "reading": (intake.Intake, "_add_batch"),
    "tracing": (parting, "trace_part"),
}[sys.argv[3]]
work, calls = getattr(owner, name), []
def dying(*arguments):
    calls.append(1)
    return os._exit(9) if len(calls) == 4 else work(*arguments)
setattr(owner, name, dying)
footfall.analyze(sys.argv[1], out=sys.argv[2], keep_ids=True, workers=1)
"""


@pytest.mark.parametrize("when", ["reading", "tracing"])
def test_a_killed_run_leaves_the_earlier_result_and_resumes(
    tmp_path, in_small_parts, without_models, same_tables, monkeypatch, when
):
    log, out = tmp_path / "log.csv", tmp_path / "out"
    messy_presence(4).write_csv(log)
    in_small_parts(1000)
    straight = footfall.analyze(log, out=tmp_path / "straight", keep_ids=True)
    earlier = footfall.analyze(messy_presence(5), out=out, keep_ids=True)["visits"]
    assert subprocess.run([sys.executable, "-c", KILLED, log, out, when]).returncode == 9
    assert footfall.Analysis(out)["visits"].equals(earlier)
    assert os.name == "nt" or not work_folder(out).stat().st_mode & 0o077

    owner, name, every = {
        "reading": (intake.Intake, "_add_batch", "history/presence/*.visitors.parquet"),
        "tracing": (parting, "trace_part", "cache/*.runs.parquet"),
    }[when]
    work, calls = getattr(owner, name), []
    monkeypatch.setattr(owner, name, lambda *each: (calls.append(1), work(*each))[1])
    resumed = footfall.analyze(log, out=out, keep_ids=True)
    same_tables(resumed, straight)
    assert resumed.manifest["rows"] == straight.manifest["rows"]
    assert len(calls) == len(list(out.glob(every))) - 3
    assert not work_folder(out).exists()


def test_work_on_a_file_that_has_since_changed_is_not_taken_up(
    tmp_path, without_models, monkeypatch
):
    log = tmp_path / "log.csv"
    messy_presence(4).write_csv(log)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(parting, "attendance_of", interrupt)
        footfall.analyze(log, out=tmp_path / "out")
    assert work_folder(tmp_path / "out").exists()
    messy_presence(4).head(100).write_csv(log)
    assert footfall.analyze(log, out=tmp_path / "out").manifest["rows"]["presence"]["read"] == 100


def interrupt(*_):
    raise KeyboardInterrupt


def test_two_runs_do_not_write_one_folder(tmp_path):
    messy_presence(4).write_csv(log := tmp_path / "log.csv")
    command = [sys.executable, "-m", "footfall", "analyze", log, "--out", tmp_path / "out"]
    with locked(tmp_path / "out"):
        other = subprocess.run(command, capture_output=True, text=True)
    assert other.returncode == 2
    assert "Another footfall is writing" in other.stderr


def test_a_stray_time_is_judged_against_all_batches(tmp_path, in_small_parts, without_models):
    log = messy_presence(6).sort("time")
    strays = log.head(2).with_columns(pl.col("time").dt.offset_by("-30y"))
    in_small_parts(1000)
    analysis = footfall.analyze(pl.concat([log, strays]), out=tmp_path / "out")
    assert (
        analysis.manifest["rows"]["presence"]["not_used"]["time over a year from all others"] == 2
    )
    assert analysis.manifest["span"][0].startswith("2026")


@pytest.mark.parametrize(
    ("options", "message"),
    [({"workers": 0}, "whole number"), ({"workers": 2, "scheduler": "x"}, "contradict")],
)
def test_mistaken_workers_are_refused(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        footfall.analyze(messy_presence(0), out=tmp_path / "out", **options)
