import logging
import os
from pathlib import Path

import polars as pl
import pytest
from helpers import dated, steady
from searching import snapshot

import footfall
from footfall import InputError
from footfall.analysis import parting
from footfall.analysis.chain import running
from footfall.analysis.chain.names import by_folder
from footfall.cli import main


@pytest.fixture(autouse=True)
def stores(tmp_path, monkeypatch, without_models):
    """The same devices go to both."""
    monkeypatch.chdir(tmp_path)
    for name, zone, a_day in (("north", "Asia/Seoul", 10), ("south", "Europe/Paris", 6)):
        Path(name).mkdir()
        dated(*steady(8, a_day)).write_csv(f"{name}/log.csv")
        Path(name, "footfall.toml").write_text(f'timezone = "{zone}"')


def run(line):
    with pytest.raises(SystemExit) as stopped:
        main(line.split())
    return stopped.value.code


def test_each_venue_is_an_ordinary_analysis_with_hashes_of_its_own(same_tables, capsys):
    assert run("analyze north south --out chain") == 0
    assert capsys.readouterr().out.startswith("Compared 2 venues. Report: chain")
    assert sorted(path.name for path in Path("chain").iterdir()) == ["comparison", "north", "south"]
    north, south = (footfall.Analysis(f"chain/{name}") for name in ("north", "south"))
    same_tables(north, footfall.analyze("north", out="alone"))
    assert (north.manifest["timezone"], south.manifest["timezone"]) == (
        "Asia/Seoul",
        "Europe/Paris",
    )
    assert set(north["visits"]["visitor"]).isdisjoint(south["visits"]["visitor"])
    venues = footfall.Comparison("chain/comparison")["venues"]
    assert venues["venue", "visits_per_day"].rows() == [("north", 10), ("south", 6)]

    for name in ("north", "south"):
        footfall.update(f"chain/{name}", dated(*steady(1, 6, first=8)))
    assert run("compare chain --out chain/comparison") == 0
    assert footfall.Comparison("chain/comparison")["venues"]["open_days"].to_list() == [9, 9]
    assert run("forget chain/north shop-0-0") == 0
    assert run("analyze north south --out chain") == 0  # which must not undo the updates
    assert footfall.Comparison("chain/comparison")["venues"]["open_days"].to_list() == [9, 9]
    Path("north/opt-out.csv").write_text("visitor\nshop-1-0\n")
    assert run("analyze north south --out chain") == 2  # nor lose them, now that north has changed
    assert run("update chain/north north") == 0
    assert run("compare chain --out chain/comparison") == 0
    assert footfall.Comparison("chain/comparison")["venues"]["visits"].to_list() == [84, 54]


def test_a_venue_that_fails_is_named_and_only_it_is_done_again(capsys):
    Path("east.csv").write_text("visitor,time,place\nsecret-id,no time,shop\n")
    assert run("analyze north east.csv south --out chain") == 2
    assert "1 of 3 venues failed (east)" in capsys.readouterr().err
    comparison = footfall.Comparison("chain/comparison")
    assert comparison["venues"].height == 2
    assert "Left out (could not be analysed): east." in comparison.report.read_text()

    def written(name):
        return Path("chain", name, "manifest.json").stat().st_mtime_ns

    north, south = written("north"), written("south")
    dated(*steady(8)).write_csv("east.csv")
    dated(*steady(8, 7)).write_csv("south/log.csv")
    again = footfall.analyze_venues(["north", "east.csv", "south"], out="chain")
    assert again["venues"]["visits_per_day"].to_list() == [20, 10, 7]
    assert written("north") == north and written("south") != south
    footfall.analyze_venues(["north", "south"], out="chain", visit_gap="1h")
    assert written("north") != north


def test_venues_go_to_the_workers_whole_and_a_few_at_a_time(monkeypatch, caplog, same_tables):
    """Threads stand in for processes, which tests/analysis/test_cluster.py has."""
    from footfall.analysis import pools, workers

    caplog.set_level(logging.INFO, "footfall")
    monkeypatch.setattr(workers, "Processes", lambda _: pools.Threads())
    monkeypatch.setattr(workers.Workers, "ahead", 2)
    monkeypatch.setattr(parting, "ROWS_A_PART", 100)
    collect, in_hand, finish, whole = running._Run.collect, [], running._venue, []
    monkeypatch.setattr(
        running._Run, "collect", lambda it: (in_hand.append(len(it.sent)), collect(it))
    )

    def venue(folder, *others):
        whole.append(folder.name)
        return 1 / 0 if folder.name == "b" else finish(folder, *others)

    monkeypatch.setattr(running, "_venue", venue)
    venues = {"a": "north", "b": "north", "large": dated(*steady(8, 30)), "c": "south"}
    with pytest.raises(InputError, match="b: ZeroDivisionError"):
        footfall.analyze_venues(venues, out="chain", workers=2)
    assert sorted(whole) == ["a", "b", "c"] and max(in_hand) == 2
    assert "a, c and large: Visit gap" in caplog.text
    assert footfall.Comparison("chain/comparison")["venues"]["venue"].to_list() == [
        "large",
        "a",
        "c",
    ]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--out chain --places north/log.csv", "--places is for one venue"),
        ("--out chain --name Ours", "--name is for one venue"),
        ("--out chain --visit-gap soon", "--visit-gap"),
        ("./north --out chain", "given twice"),
        ("--out north/chain", "within the input"),
        ("--out north/log.csv", "cannot hold"),
    ],
)
def test_a_mistake_for_all_venues_is_refused_before_any_work(flags, message, capsys):
    before = snapshot(Path())
    assert run(f"analyze north south {flags}") == 2
    assert capsys.readouterr().err.count(message) == 1
    assert snapshot(Path()) == before


def test_folders_are_safe_and_distinct():
    names = [
        "../up",
        "a/b",
        "a b",
        "A-B",
        "",
        "..",
        "comparison",
        "NUL",
        "x",
        "x.live",
        "강남" * 99,
    ]
    folders = list(by_folder(dict.fromkeys(names, pl.DataFrame())))
    assert len({each.casefold() for each in folders} - {"comparison", "nul", ""}) == len(names)
    assert not any(set(each) & set("./\\ ") or len(os.fsencode(each)) > 220 for each in folders)
    assert list(by_folder(["a/wifi/log.csv", "b/wifi/log.csv", "c/presence.csv"])) == [
        "log-a",
        "log-b",
        "c",
    ]
    with pytest.raises(InputError, match="dict"):
        by_folder([pl.DataFrame()])
