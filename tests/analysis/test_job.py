import json
import os

import polars as pl
import pytest
from helpers import SHARED, dated, needs_real_data, presence, standing, steady
from serving import Workers

import footfall
from footfall import InputError
from footfall.analysis import writing

LOG = dated(*steady(3))


def contents(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def test_the_folder_holds_what_the_contract_names(mall_analysis):
    assert mall_analysis["visits"].columns[:5] == ["visitor", "visit", "start", "end", "kind"]
    assert mall_analysis["stays"].columns[:5] == ["visitor", "visit", "place", "start", "end"]
    assert set(mall_analysis["visits"]["kind"]) == {"visitor", "passer-by", "staff"}
    assert {name for name in mall_analysis.tables if mall_analysis[name].is_empty()} == {
        "coverage_flags"
    }
    assert mall_analysis.manifest["rows"].keys() == footfall.tables.SCHEMAS.keys()


def test_rows_reconcile_with_the_files(mall_analysis, mall_folder):
    for name in ("presence", "positions", "searches"):
        rows = mall_analysis.manifest["rows"][name]
        assert (
            rows["used"] + sum(rows["not_used"].values())
            == pl.read_parquet(mall_folder / f"{name}.parquet").height
        )


def test_no_raw_id_and_no_key_is_stored(mall_analysis, mall_folder):
    ids = pl.read_parquet(mall_folder / "truth/visitors.parquet")["visitor"]
    secrets = [*ids, *ids.str.replace_all(":", ""), os.environ["FOOTFALL_KEY"]]
    texts = [mall_analysis[name].write_json() for name in mall_analysis.tables]
    texts += [data.decode("latin-1") for data in contents(mall_analysis.folder).values()]
    assert not pl.Series(texts).str.contains_any(secrets).any()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")
def test_only_the_report_is_readable_by_others(mall_analysis):
    paths = [mall_analysis.folder, *mall_analysis.folder.rglob("*")]
    assert [path.name for path in paths if path.stat().st_mode & 0o077] == ["report.html"]


def test_the_folders_model_answers_in_the_users_own_ids(mall_analysis, mall_folder):
    answers = footfall.NextPlace.load(mall_analysis.folder).predict(mall_folder, top=1)
    assert set(answers["visitor"]) == set(
        pl.read_parquet(mall_folder / "truth/visitors.parquet")["visitor"]
    )


def test_hashes_follow_the_key_and_ids_can_be_kept(tmp_path, monkeypatch):
    def visitors(**options):
        return set(footfall.analyze(LOG, out=tmp_path / "out", **options)["visits"]["visitor"])

    first = visitors()
    assert visitors() == first
    assert visitors(keep_ids=True) == set(LOG["visitor"])
    monkeypatch.setenv("FOOTFALL_KEY", "another")
    assert visitors().isdisjoint(first)


def test_without_the_variable_a_private_key_is_made_once(tmp_path, monkeypatch):
    monkeypatch.delenv("FOOTFALL_KEY")
    monkeypatch.setattr("footfall.store.key.key_path", lambda: tmp_path / "config" / "key")
    first, second = (footfall.analyze(LOG, out=tmp_path / name)["visits"] for name in "ab")
    assert first.equals(second)
    assert os.name == "nt" or not (tmp_path / "config" / "key").stat().st_mode & 0o077


def test_a_failure_leaves_the_earlier_result_untouched(tmp_path, monkeypatch):
    footfall.analyze(LOG, out=tmp_path / "out")
    before = contents(tmp_path / "out")
    with pytest.raises(InputError):
        footfall.analyze(LOG.with_columns(dwell=pl.lit("long")), out=tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    monkeypatch.setattr(writing, "render", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        footfall.analyze(LOG.head(9), out=tmp_path / "out")
    assert contents(tmp_path / "out") == before


def test_users_files_are_never_replaced(tmp_path):
    (tmp_path / "thesis.txt").write_text("years of work")
    with pytest.raises(InputError, match="new or empty folder"):
        footfall.analyze(LOG, out=tmp_path)
    footfall.analyze(LOG, out=tmp_path / "out")
    (tmp_path / "out" / "notes.txt").write_text("mine")
    for _ in range(2):
        footfall.analyze(LOG, out=tmp_path / "out")
        assert (tmp_path / "out" / "notes.txt").read_text() == "mine"


def test_a_newer_format_is_not_misread(tmp_path):
    path = footfall.analyze(LOG, out=tmp_path / "out").folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))
    with pytest.raises(InputError, match="newer footfall"):
        footfall.Analysis(tmp_path / "out")


def test_settings_come_from_the_folder_unless_given(tmp_path):
    LOG.rename({"visitor": "tag"}).write_csv(tmp_path / "export.csv")
    (tmp_path / "footfall.toml").write_text(
        'name = "Arcade"\nvisit-gap = "1h"\n[column]\nvisitor = "tag"\n'
    )
    manifest = footfall.analyze(tmp_path, out=tmp_path / "results-1", visit_gap=60).manifest
    assert (manifest["name"], manifest["rules"]["visit_gap"]) == ("Arcade", 60)
    assert (
        footfall.analyze(tmp_path, out=tmp_path / "results-1").manifest["rules"]["visit_gap"]
        == 3600
    )


CROWD = [f"v{n}" for n in range(6)]
SMALL = {
    "one row": (presence(("a", 0, None, "x")), {}),
    "one fix": (standing(("a", 0, 0, 1, 1)), {}),
    "one moment": (presence(*((who, 0, None, "x") for who in CROWD)), {}),
    "one point": (standing(*((who, 0, 90, 1, 1) for who in CROWD)), {}),
    "only passes": (
        dated(*steady(9)),
        {"places": pl.DataFrame({"place": ["shop"], "kind": ["outside"]})},
    ),
    "only staff": (dated(*((who, day, 9, 500, "x") for who in CROWD for day in range(9))), {}),
    "only a clinic": (
        dated(*steady(40)),
        {"places": pl.DataFrame({"place": ["shop"], "category": ["Clinic"], "x": [1], "y": [1]})},
    ),
    "ten years": (dated(*steady(2), *steady(2, first=3650)), {}),
    "no places listed": (LOG, {"places": pl.DataFrame(schema={"place": pl.String})}),
    "no counts": (LOG, {"counts": pl.DataFrame(schema={"time": pl.String, "entries": pl.String})}),
    "one sensor": (
        LOG,
        {"sensors": pl.DataFrame({"sensor": ["shop"], "lat": [1.3], "lon": [103.8]})},
    ),
}


@pytest.mark.parametrize(("log", "tables"), SMALL.values(), ids=SMALL)
def test_odd_logs_still_give_a_report(tmp_path, log, tables):
    assert (
        "Rows in and out"
        in footfall.analyze(log, out=tmp_path / "out", **tables).report.read_text()
    )


@needs_real_data
@pytest.mark.parametrize(
    ("name", "options", "visitors"),
    [
        ("store-a", {"timezone": "Asia/Seoul"}, 5000),
        ("store-b", {"timezone": "Asia/Seoul"}, 5000),
        ("new-york", {"checkins": True}, 1074),
        ("grand-central", {}, 12684),
        ("ships", {}, 256),
    ],
)
def test_real_logs_as_they_are(tmp_path, name, options, visitors):
    analysis = footfall.analyze(SHARED / name, out=tmp_path / "out", **options)
    assert analysis["summary"]["visitors"].item() == visitors
    page = analysis.report.read_text()
    assert "Busiest moves" in page or name == "ships"
    assert not any(word in page for word in ("Home (private)", "Church", "Medical Center"))


def test_an_apps_interactions_alone_can_be_analysed_and_served(mall_folder, tmp_path):
    clicks = pl.read_parquet(mall_folder / "interactions.parquet").head(600)
    clicks.write_csv(tmp_path / "clicks.csv")
    analysis = footfall.analyze(tmp_path / "clicks.csv", out=tmp_path / "app", timezone="UTC")
    assert list(analysis.manifest["rows"]) == ["interactions"]
    assert analysis["summary"]["visitors"].item() == clicks["visitor"].n_unique()
    with Workers(analysis.folder) as served:
        assert served.rank(clicks["visitor"][0])["items"]
        assert served.visitor(clicks["visitor"][0], "/recommendations")["items"]
        assert "presence" in served.ask("GET", "/v1/visitors/a/next").json["error"]


def test_a_log_of_places_is_one_whatever_it_is_called(tmp_path):
    LOG.write_csv(tmp_path / "clicks.csv")
    analysis = footfall.analyze(tmp_path / "clicks.csv", out=tmp_path / "results")
    assert list(analysis.manifest["rows"]) == ["presence"]


def test_intent_and_next_place_match_searches_once(tmp_path, monkeypatch):
    from footfall.semantics.matcher import Matcher

    matched, answer = [], Matcher._answer
    monkeypatch.setattr(
        Matcher, "_answer", lambda it, texts: matched.extend(texts) or answer(it, texts)
    )
    log = dated(
        *((f"v{v}", v % 9, 10 + n / 6, 10, it) for v in range(60) for n, it in enumerate("ab"))
    )
    analysis = footfall.analyze(
        log,
        out=tmp_path / "out",
        places=pl.DataFrame({"place": ["a", "b"], "category": ["Shoes", "Books"]}),
        searches=log.select("visitor", "time", query=pl.lit("ankle boots")),
        encoder="tfidf",
    )
    assert {"intent", "next_place_accuracy"} <= set(analysis.tables)
    assert matched == ["ankle boots"]
