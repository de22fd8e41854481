import io
import os
import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
import typer
from helpers import SHARED, dated, needs_real_data, standing, steady

from footfall.cli import main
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
        ("simulate mall --days 0", "days"),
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
    def flags(command):
        yield from (
            name for parameter in command.params for name in parameter.opts if name.startswith("--")
        )
        for inner in getattr(command, "commands", {}).values():
            yield from flags(inner)

    docs = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    assert [flag for flag in flags(typer.main.get_command(app)) if flag not in docs] == []
