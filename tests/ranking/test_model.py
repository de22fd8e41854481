import json
import subprocess
import sys
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from helpers import MONDAY
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

import footfall
from footfall import InputError, Ranking
from footfall.cli import main
from footfall.learning.chances import sigmoid
from footfall.ranking import cases as limits
from footfall.ranking import regression
from footfall.ranking.cases import prepare
from footfall.ranking.features import Column, Recipe
from footfall.ranking.live import LiveRanker
from footfall.ranking.logs import read_training_logs
from footfall.ranking.training import logits_of
from footfall.ranking.weights import Weights
from footfall.tables import DAY

LATER = 20_600 * DAY


def cases_of(clicks):
    return prepare(read_training_logs(clicks, {})[0], None, None)[1]


@pytest.mark.parametrize("items", [2, 4, 30])
def test_before_calibration_probabilities_are_scikit_learns(clicks, items, monkeypatch):
    monkeypatch.setattr(regression, "_BLOCK", 8)
    spread = pl.col("item").rank("dense") + pl.int_range(pl.len()) % items // 4 * 4
    clicks = clicks.with_columns(item=spread % items)
    weights, cases = Ranking().fit(clicks).live.weights, cases_of(clicks)
    design, item = cases.design(weights.features), cases.positions(weights.items)[cases.item]
    theirs = LogisticRegression(
        C=1 / min(items, 20), class_weight="balanced", solver="newton-cholesky", tol=1e-12
    )
    features = design.toarray()[:, :-1]
    logits = OneVsRestClassifier(theirs).fit(features, item).decision_function(features)
    ours = sigmoid(design @ weights.matrix)
    assert len(weights.items) == items
    assert np.abs((ours[:, 1] if items == 2 else ours) - 1 / (1 + np.exp(-logits))).max() < 1e-6


def test_the_worked_value():
    hotels = {"context domestic=yes": -0.03, "context app=yes": 1.7, "weekday=Fri": 0.24}
    hotels |= {"context country=thailand": -0.22, "searches": 0.24}
    matrix = np.array([[weight, 0] for weight in (*hotels.values(), -1.53)])
    columns = tuple(map(Column, ("domestic", "app", "country")))
    weights = Weights(["hotels", "flights"], list(hotels), matrix, 1.0, np.zeros(2))
    model = Ranking(LiveRanker(Recipe(columns, 1800.0, None, True), weights))
    friday = MONDAY + timedelta(days=4)
    searches = pl.DataFrame({"visitor": "v", "time": friday, "query": ["BKK-HKT", "BKK-CNX"]})
    clicks = pl.DataFrame({"visitor": "v", "time": friday, "item": "x", "country": ["Thailand"]})
    given = {"domestic": "yes", "app": "yes"}
    terms = model.predict(clicks, searches=searches, given=given, explain=True, top=1)
    assert terms["contribution"][:-1].sum() == pytest.approx(2.17)
    assert terms.select("item", "feature", "weight").row(-1) == ("hotels", "intercept", -1.53)
    assert terms["uncalibrated"][0] == pytest.approx(0.655, abs=5e-4)


def test_calibration_undoes_what_balancing_does_to_a_rare_item(model, clicks):
    weights, cases = model.live.weights, cases_of(clicks)
    logits, shares = logits_of(cases, weights), cases.clicks_on(weights.items) / len(cases)
    assert sigmoid(logits[:, -1]).mean() > 4 * shares[-1]
    assert weights.calibrated(logits).mean(axis=0) == pytest.approx(shares, abs=0.02)


def test_a_stranger_is_ranked_by_context(model):
    for device, favourite in {"phone": "food", "desk": "flights"}.items():
        items, chances = zip(*model.live.rank(None, {"device": device}, LATER), strict=True)
        assert (items[0], sum(chances)) == (favourite, pytest.approx(1))


@pytest.mark.parametrize("value", ["watch", "", float("nan"), ["a"], {"a": 1}, 10**30, "x" * 9999])
def test_an_unseen_value_is_as_good_as_none(model, value):
    assert model.live.rank(None, {"device": value}, LATER) == model.live.rank(None, {}, LATER)


def test_predict_gives_what_a_live_request_gets(model, clicks):
    table = model.predict(clicks.sample(fraction=1, shuffle=True, seed=1), top=3)
    assert table.columns == ["visitor", "rank", "item", "score"]
    assert table.height == 3 * 300
    rows = clicks.filter(visitor="v7").sort("time").with_columns(pl.col("time").dt.epoch("us"))
    visitor = model.live.visitor()
    for row in rows.rows(named=True):
        model.live.click(visitor, row["time"], row["item"], row)
    answer = model.live.rank(visitor, {}, row["time"], top=3)
    assert table.filter(visitor="v7").select("item", "score").rows() == answer


def test_at_a_time_only_earlier_rows_count(model, clicks):
    at = MONDAY + timedelta(days=10)
    table = model.predict(clicks, at=at)
    assert table.equals(model.predict(clicks.filter(pl.col("time") < at), at=at))
    assert 0 < table["visitor"].n_unique() < 300


def test_contributions_sum_to_the_logit(model, clicks):
    terms = model.predict(clicks.head(40), explain=True)
    sums = terms.group_by("visitor", "rank", "item", "score", "logit", maintain_order=True).agg(
        pl.sum("contribution")
    )
    assert sums["contribution"].to_list() == pytest.approx(sums["logit"].to_list())
    assert sums[:, :4].equals(model.predict(clicks.head(40)))
    assert terms.join(model.weights, ["item", "feature", "weight"]).height == terms.height


def test_the_past_tells_what_the_context_cannot():
    rows = [(f"v{n}", 1.7e9 + 86400 * day, "abc"[n % 3]) for n in range(60) for day in range(4)]
    clicks = pl.DataFrame(rows, ["visitor", "time", "item"], orient="row")
    best = Ranking().fit(clicks).predict(clicks, top=1, at="2023-12-01")
    assert best["item"].to_list() == list("abc" * 20)


@pytest.mark.parametrize(("table", "role"), [("presence", "place"), ("searches", "query")])
def test_the_place_and_the_latest_search_count(table, role, tmp_path):
    people = pl.DataFrame({"visitor": range(80), "time": 1.7e9 + 60 * np.arange(80)})
    wish = pl.Series(["tea", "hat"] * 40)
    logins = people.with_columns(visitor=pl.format("login{}", "visitor"))
    logins.with_columns(pl.col("time") + 30, item=wish).write_csv(tmp_path / "interactions.csv")
    people.with_columns(wish.alias(role)).write_csv(tmp_path / f"{table}.csv")
    people.select("visitor", id=logins["visitor"]).write_csv(tmp_path / "links.csv")
    scores = footfall.evaluate_ranking(tmp_path).filter(clicks="all")
    assert scores["mrr"].to_list() == [1, 0.75, 0.75]


def test_a_saved_model_is_readable_and_gives_the_same_answers(clicks, tmp_path):
    clicks = clicks.with_columns(pl.col("item", "device") + '"é],')
    model = Ranking().fit(clicks)
    model.save(tmp_path / "model")
    assert Ranking.load(tmp_path / "model").predict(clicks).equals(model.predict(clicks))
    text = (tmp_path / "model" / "weights.json").read_text(encoding="utf-8")
    saved, food = json.loads(text), 'food"é],'
    assert saved["weights"][f"last={food}"][saved["items"].index(food)] > 0
    assert len(text.splitlines()) > len(saved["weights"])


def test_what_few_visitors_share_is_not_saved(clicks, tmp_path):
    number = pl.col("visitor").str.slice(1).cast(int)
    club = pl.when(number < 4).then(pl.lit("quartet")).when(number < 9).then(pl.lit("quintet"))
    clicks = clicks.with_columns(club=club, email=pl.col("visitor") + "@example.org")
    searches = clicks.select("visitor", "time", query=club + " tickets").drop_nulls()
    Ranking().fit(clicks, searches=searches).save(tmp_path / "model")
    text = "".join(file.read_text() for file in (tmp_path / "model").iterdir())
    assert "search=quintet" in text and "club=quintet" in text
    assert not any(secret in text for secret in ("quartet", "example.org", "v12"))


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("weights.json", '"intercept": [', '"intercept": [1,'),
        ("weights.json", '"clicks=0": [', '"clicks=0": [null,'),
        ("weights.json", '"calibration_slope": ', '"calibration_slope": 1e300, "x": '),
        ("weights.json", '"weights": {', ""),
        ("model.json", '"timezone": null', '"timezone": "Mars/Olympus"'),
        ("model.json", "1800.0", "1e308"),
    ],
)
def test_a_damaged_model_is_refused(model, tmp_path, file, old, new):
    model.save(tmp_path / "model")
    path = tmp_path / "model" / file
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match="damaged"):
        Ranking.load(tmp_path / "model")


def test_many_items_and_rows_are_cut_to_the_limits(clicks, monkeypatch, caplog):
    monkeypatch.setattr(limits, "MAX_CASES", 500)
    monkeypatch.setattr(limits, "_MOST_OF_ONE_VISITOR", 20)
    robot = clicks.with_columns(visitor=pl.lit("robot"), item=pl.int_range(pl.len()).cast(str))
    assert 480 <= len(cases_of(pl.concat([clicks, robot]))) <= 500
    assert len(cases_of(robot)) == 20
    monkeypatch.undo()
    with caplog.at_level("INFO", "footfall"):
        items = Ranking().fit(pl.concat([clicks, robot.head(400)])).live.weights.items
    assert len(items) == 300 and {"food", "deals"} < set(items[:4])
    assert "Only the 300 most clicked" in caplog.text


def test_mistakes_are_named(model, clicks):
    for message, mistake in {
        "has not been trained": lambda: Ranking().predict(clicks),
        "two items or more": lambda: Ranking().fit(clicks.filter(item="food")),
        "no rows that can be used": lambda: Ranking().fit(clicks.clear()),
        "Did you mean 'device'": lambda: model.predict(clicks, given={"devise": "desk"}),
        "--top": lambda: model.predict(clicks, top=0),
        "--at": lambda: model.predict(clicks, at="soon"),
        "before the test period": lambda: footfall.evaluate_ranking(clicks, test_from="2020-01-01"),
    }.items():
        with pytest.raises(InputError, match=message):
            mistake()


def test_the_commands(clicks, tmp_path, capfd):
    log, folder = tmp_path / "clicks.csv", tmp_path / "model"
    clicks.write_csv(log)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["rank", *map(str, arguments)])
        return stop.value.code, capfd.readouterr().out.splitlines()

    assert run("train", log, "--out", folder)[0] == 0
    asked = ("--top", 1, "--given", "Device=desk", "--at", "2026-06-01")
    code, lines = run("predict", folder, log, *asked)
    assert (code, lines[0], len(lines)) == (0, "visitor,rank,item,score", 301)
    assert sum(",1,flights," in line for line in lines) > 250
    assert run("predict", folder, log, "--given", "desk")[0] == 2
    assert run("evaluate", log, "--test-from", "2026-01-28")[1][1].startswith("ranker,all,")

    script = (
        "import sys, footfall; footfall.Ranking.load(sys.argv[1]).predict(sys.argv[2]); "
        "sys.exit('sklearn' in sys.modules or 'scipy.sparse' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, folder, log], check=True)
