import io
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest
import typer
from helpers import SHARED, dated, needs_real_data, standing, steady

from footfall import progress
from footfall.cli import main, terminal
from footfall.cli.app import app

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def footfall(line, *more, status=0):
        with pytest.raises(SystemExit) as stopped:
            main([*line.split(), *map(str, more)])
        printed = capfd.readouterr()
        assert stopped.value.code == status, printed.err
        return printed

    return footfall


def every_command(command, words=""):
    yield words, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from every_command(inner, f"{words} {name}")


def flags_of(command):
    return [name for each in command.params for name in each.opts if name.startswith("--")]


def test_from_simulation_to_prediction(run):
    run("simulate mall --visitors 300 --days 8 --seed 2")
    printed = run("analyze mall --out results --from 2026-03-03 --visit-gap 45m")
    assert printed.out.strip().endswith("report.html")
    assert "before --from" in printed.err
    run("next train mall --method frequent --out model")
    answers = pl.read_csv(io.StringIO(run("next predict model mall --top 2").out))
    assert answers.columns == ["visitor", "rank", "place", "score"]
    assert set(answers["rank"]) == {1, 2}
    assert run("next evaluate mall --time-known").out.startswith(
        "method,cases,acc@1,acc@5,acc@10,mrr"
    )
    run("parties mall --out parties.json")
    assert pl.read_json("parties.json").columns[:4] == ["party", "visitor", "start", "end"]
    assert run("intent train mall --method bayes --out intent").out.startswith(
        "classifier,features,accuracy"
    )
    for model in ("intent", "results", ""):
        assert run(f"intent predict {model} mall").out.startswith(
            "visitor,visit,probability,category"
        )
    assert "results is the MODEL" in run("intent predict results", status=2).err
    for line in ("parties results", "inspect model", "next predict model results"):
        assert "holds results, and no log" in run(line, status=2).err
    run("intent sheet mall --top 5 --out sheet.xlsx")
    assert "may hold your labels" in run("intent sheet mall --out sheet.xlsx", status=2).err
    assert run("profiles mall --count 3").out.startswith("visitor,profile")
    run("export results --out tenants")
    assert len(list(Path("tenants").glob("*.xlsx"))) > 10


def test_groups_and_tracks(run):
    standing(("a", 0, 90, 0, 0), ("b", 0, 90, 1, 0), ("c", 0, 90, 50, 0)).write_csv("log.csv")
    printed = run("groups log.csv --min-duration 30s --graphml net.graphml")
    assert printed.out == "group,visitor,weight\n1,a,1.0\n1,b,1.0\n"
    assert "--max-distance 1.5:" in printed.err
    assert "<edge" in Path("net.graphml").read_text()
    assert run("groups log.csv --intervals --model ticks").out.split()[1] == "1,0.0,100.0"
    assert run("groups log.csv --communities").out.startswith("community,visitor")
    assert run("groups log.csv --sweep").out.startswith("varied,")
    assert "plain seconds" in run("groups log.csv --calendar all", status=2).err
    assert len(run("tracks log.csv --smooth --simplify 1").out.split()) == 1 + 6


def test_the_demo(run):
    run("demo")
    assert "Simulated data" in Path("footfall-demo/report.html").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("analyze missing.csv --out out", "missing.csv does not exist"),
        ("analyze log.csv --out out --visit-gap soon", "--visit-gap 'soon'"),
        ("analyze log.csv --out log.csv", "new or empty folder"),
        ("parties log.csv --out parties.doc", "end the name in"),
        ("parties log.csv --out log.csv", "one of the inputs"),
        ("parties . --out log.csv", "one of the inputs"),
        ("groups log.csv --min-weight 0", "--min-weight '0'"),
        ("groups log.csv --sweep --intervals", "do not go together"),
        ("groups log.csv --calendar 13/13", "YEAR/MONTH/DAY/WEEKDAY"),
        ("next train log.csv --method magic --out model", "--method 'magic'"),
        ("next predict . log.csv", "not a footfall model"),
        ("next evaluate log.csv", "both are needed"),
        ("simulate mall --days 0", "--days '0'"),
        ("simulate mall --days few", "--days 'few' is not valid: give a whole number."),
        ("update nowhere", "it does not exist. Give a folder that footfall analyze wrote."),
    ],
)
def test_a_mistake_gives_one_message_and_status_2(run, line, message):
    dated(*steady(2)).write_csv("log.csv")
    printed = run(line, status=2)
    assert message in printed.err.splitlines()[-1]
    assert (printed.out, [path.name for path in Path().iterdir()]) == ("", ["log.csv"])


@needs_real_data
def test_a_store_log_by_options_alone(run):
    store = SHARED / "store-b"
    assert "--timezone" in run("analyze --out out", store, status=2).err
    line = "analyze --out out --timezone Asia/Seoul --column visitor=wifi_id --column place=area"
    printed = run(line, store / "wifi_sessions.tsv", "--places", store / "places.csv")
    assert "Visit gap: 30 min" in printed.err


def test_help_lists_every_command_and_option(run):
    for words, command in every_command(typer.main.get_command(app)):
        text = run(f"{words} --help").out
        names = [*getattr(command, "commands", ()), *flags_of(command)]
        assert [name for name in names if not re.search(rf"^  (-h, )?{name}\s", text, re.M)] == []


def test_in_a_pipe_a_step_is_named_once_unless_it_lasts(monkeypatch, capfd):
    steps = [(1, "Reading: 5 rows"), (3, "Reading: 9 rows"), (6, "Reading: 12 rows")]
    steps += [(9, "Counting", 2, 2), (10, "Training", 1, 4), (20, "Training", 2, 4)]
    steps += [(41, "Training", 3, 4)]
    clock = iter([0, *(each[0] for each in steps)])
    monkeypatch.setattr(terminal, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    with terminal.working():
        for _, *step in steps:
            progress.step(*step)
    assert capfd.readouterr().err == "Reading: 9 rows…\nTraining…\nTraining (75%)…\n"


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "footfall", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "typer" in imports
    assert not re.search(r"\| +(polars|numpy|numba|shapely)\b", imports)


def test_names_survive_an_ascii_locale(tmp_path):
    log = dated(
        *((who, 0, 10 + n, 60, place) for who in ("é", "ü") for n, place in enumerate("茶酒"))
    )
    log.write_csv(tmp_path / "café.csv")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for line in ("analyze café.csv --out é", "next predict é café.csv"):
        command = [sys.executable, "-m", "footfall", *line.split()]
        done = subprocess.run(
            command, cwd=tmp_path, env=ascii_only, capture_output=True, check=True
        )
    assert "é,1,茶" in done.stdout.decode()


def test_every_flag_is_in_the_docs():
    docs = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    for _, command in every_command(typer.main.get_command(app)):
        assert [flag for flag in flags_of(command) if flag not in docs] == []
