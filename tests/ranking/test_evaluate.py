import math
from datetime import timedelta

import polars as pl
import pytest
from helpers import MONDAY, SHARED, dated, needs_real_data, steady
from sklearn.metrics import f1_score

import footfall

TEST_FROM = MONDAY + timedelta(days=27)


def scores(table, method, clicks="all"):
    return table.filter(method=method, clicks=clicks).row(0, named=True)


def test_the_scores_are_those_of_asking_before_each_click(clicks):
    table = footfall.evaluate_ranking(clicks, test_from=TEST_FROM)
    live = footfall.Ranking().fit(clicks.filter(pl.col("time") < TEST_FROM)).live
    visitors, asked = {}, []
    for row in clicks.sort("time").with_columns(at=pl.col("time").dt.epoch("us")).rows(named=True):
        visitor = visitors.setdefault(row["visitor"], live.visitor())
        if row["time"] >= TEST_FROM:
            asked.append((row["item"], dict(live.rank(visitor, row, row["at"]))))
        live.click(visitor, row["at"], row["item"], row)
    truth, guesses = [item for item, _ in asked], [next(iter(ranked)) for _, ranked in asked]
    ours = scores(table, "ranker")
    assert ours["cases"] == len(asked)
    assert ours["f1"] == pytest.approx(f1_score(truth, guesses, average="macro"))
    assert ours["mrr"] * len(asked) == pytest.approx(
        sum(1 / (1 + list(ranked).index(item)) for item, ranked in asked)
    )
    assert ours["log_loss"] * len(asked) == pytest.approx(
        -sum(math.log(ranked[item]) for item, ranked in asked)
    )
    by_item = table.filter(method="ranker", clicks="item")
    expected = f1_score(truth, guesses, average=None, labels=by_item["item"].to_list())
    assert by_item["f1"].to_list() == pytest.approx(list(expected))
    assert ours["log_loss"] < scores(table, "last click")["log_loss"]


def test_the_baselines_on_a_known_log():
    """Training has a 4 times, b twice and c once, and 3 repeats in 6. Nobody has seen z."""
    items = "aaabbca" + "bbcz"
    times = [*range(7), *range(9000, 9004)]
    log = pl.DataFrame({"visitor": "v", "time": times, "item": list(items)})
    table = footfall.evaluate_ranking(log, test_from=9000)
    static, last = scores(table, "static"), scores(table, "last click")
    assert static["mrr"] == pytest.approx((1 / 2 + 1 / 2 + 1 / 3 + 0) / 4)
    assert static["log_loss"] == pytest.approx(-math.log(2 / 7 * 2 / 7 * 1 / 7) / 3)
    assert last["mrr"] == pytest.approx((1 / 2 + 1 + 1 / 3 + 0) / 4)
    assert last["log_loss"] == pytest.approx(-math.log(2 / 7 * 1 / 2 * 1 / 10) / 3)
    assert [scores(table, "static", clicks)["cases"] for clicks in ("switch", "first")] == [2, 1]


def test_clicks_at_one_time_follow_their_order_or_else_do_not_see_each_other():
    rows = [(n, 100 * n, "cba"[step], step) for n in range(50) for step in range(3)]
    log = pl.DataFrame(rows, ["visitor", "time", "item", "order"], orient="row")
    assert scores(footfall.evaluate_ranking(log), "ranker")["mrr"] == 1
    assert scores(footfall.evaluate_ranking(log.drop("order")), "ranker")["mrr"] < 0.62


@needs_real_data
def test_the_e_shop_as_published():
    column = {"visitor": "session ID", "time": "year+month+day", "item": "page 1 (main category)"}
    table = footfall.evaluate_ranking(
        SHARED / "e-shop" / "clicks.csv", column=column, test_from="2008-08-01"
    )
    ours, last = scores(table, "ranker"), scores(table, "last click")
    assert last["f1"] == pytest.approx(0.764, abs=5e-4)
    assert last["f1"] <= ours["f1"] < 0.78  # more would mean that a product column was used
    for clicks in ("all", "switch"):
        ours, last = scores(table, "ranker", clicks), scores(table, "last click", clicks)
        assert ours["mrr"] > last["mrr"] and ours["log_loss"] < last["log_loss"]


def analysed(folder, interactions, **keywords):
    log = dated(*steady(3), ("v1", 1, 10, 10, "shop"))
    return footfall.analyze(log, out=folder / "results", interactions=interactions, **keywords)


def test_an_analysis_trains_and_reports(clicks, tmp_path):
    staff = pl.DataFrame({"visitor": ["v1"], "staff": ["yes"]})
    stock_take = pl.col("item").replace("food", "stock-take")
    clicks = pl.concat([clicks, clicks.filter(visitor="v1").with_columns(item=pl.lit("till"))])
    late = clicks.filter(pl.col("time") > TEST_FROM).with_columns(stock_take)
    analysis = analysed(tmp_path, pl.concat([clicks, late]), visitors=staff, to="2026-01-30")
    model = footfall.Ranking.load(analysis.folder)
    assert sorted(model.live.weights.items) == ["deals", "flights", "food", "hotels"]
    assert model.predict(clicks, top=1)["visitor"].to_list()[:2] == ["v0", "v1"]
    assert scores(analysis["ranking_accuracy"], "ranker")["mrr"] > 0.75
    assert "Same as the last click" in analysis.report.read_text(encoding="utf-8")


def test_the_report_has_no_ranking_figure_for_four_visitors(clicks, tmp_path):
    analysis = analysed(tmp_path, clicks.filter(pl.col("visitor").str.contains("^v[0-3]$")))
    assert "ranking_accuracy" in analysis.tables
    assert "Same as the last click" not in analysis.report.read_text(encoding="utf-8")


@pytest.mark.parametrize("rows", [0, 1])
def test_an_analysis_goes_on_if_ranking_cannot_be_trained(clicks, tmp_path, caplog, rows):
    with caplog.at_level("INFO", "footfall"):
        analysis = analysed(tmp_path, clicks.head(rows))
    assert "Live ranking was not trained" in caplog.text
    with pytest.raises(footfall.InputError, match="holds no ranking model"):
        footfall.Ranking.load(analysis.folder)
