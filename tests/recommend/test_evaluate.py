import numpy as np
import polars as pl
import pytest
from helpers import SHARED, needs_real_data
from recommend.logs import DAY, START, topic_facts, topical, visit

from footfall import InputError, Recommender, evaluate_recommendations
from footfall.recommend.evaluate import held_out, score_cases
from footfall.recommend.methods import THRESHOLDS
from footfall.recommend.options import LONG_TERM_ONLY, METHODS, EvaluateOptions
from footfall.recommend.sources import read_log


def recalls(table):
    return dict(table.select("method", "^recall@.*$").rows())


def test_methods_that_see_the_visit_win_where_visits_differ():
    table = evaluate_recommendations(topical(rated=True), items=topic_facts(), top=9)
    assert table["method"].to_list() == list(METHODS) and set(table["cases"]) == {90}
    recall = recalls(table)
    assert recall["auto"] > 0.95 and recall["sflt0"] < 0.5
    for measure in (
        "recall@9",
        "precision@9",
        "ndcg@9",
        "coverage@9",
        "mae",
        "rmse",
        "behind_auto",
    ):
        low, high = (table[f"{measure.split('@')[0]}_{end}"] for end in ("low", "high"))
        assert ((low <= table[measure]) & (table[measure] <= high)).all() and (low < high).any()
    assert table["rmse"][0] < 0.75  # the ratings themselves deviate by 1.1


def test_the_views_agree():
    log = topical(30).filter(pl.int_range(pl.len()) % 11 > 0)
    whole, lengths, each, sweep = (
        evaluate_recommendations(log, items=topic_facts(), top=5, min_visit=2, by=by)
        for by in ("method", "length", "case", "threshold")
    )
    assert "mae" not in whole.columns
    autos = each.filter(method="auto")
    assert autos["visitor"].to_list() == [f"v{n}" for n in range(30)]
    assert autos["recall@5"].mean() == pytest.approx(recalls(whole)["auto"])
    assert lengths.filter(method="auto")["cases"].sum() == 30
    assert sweep["threshold"].unique().sort().to_list() == list(THRESHOLDS)
    assert sweep["recall@5"][-1] == pytest.approx(recalls(whole)["sto"])


def test_neither_the_hidden_half_nor_later_visits_are_trained_on():
    private = [
        visit(f"v{n}", day + n, [f"{n}-{item}" for item in items])
        for n in range(30)
        for day, items in {0: "a", 40: "bcdefg", 80: "ef"}.items()
    ]
    table = evaluate_recommendations(pl.concat(private), top=3, min_visit=5, repeats="allow")
    assert set(table["cases"]) == {30} and table["recall@3"].max() < 0.02


def test_suggestions_owe_nothing_to_what_is_hidden():
    def suggested(log):
        options = {"items": topic_facts(), "repeats": "allow"}
        live, tested = held_out(*read_log(log, options, EvaluateOptions))
        return score_cases(live, tested, METHODS, 5)["items"].to_list()

    log, from_the_end = topical(100), pl.col("time").rank(descending=True).over("visitor")

    def with_toys(last_rows):
        toys = pl.when(from_the_end <= last_rows).then(pl.lit("toy1")).otherwise("item")
        return log.with_columns(item=toys)

    assert suggested(log) == suggested(with_toys(3)) != suggested(with_toys(4))


def test_tied_times_do_not_give_away_the_order_of_the_file():
    rng = np.random.default_rng(0)
    rows = [
        (visitor, START + visitor * DAY, item, order)
        for visitor in range(300)
        for order, item in enumerate(np.sort(rng.permutation(40)[:10]).tolist())
    ]
    log = pl.DataFrame(rows, ["visitor", "time", "item", "order"], orient="row")
    tied = evaluate_recommendations(log.drop("order"), top=10)
    assert recalls(tied)["auto"] == pytest.approx(10 / 35, abs=0.04)
    assert recalls(evaluate_recommendations(log, top=10))["auto"] > 0.45


def test_a_companion_does_not_give_away_the_answer():
    visits = [
        visit(f"{n}{who}", n, [f"{n}-{item}" for item in "abcd"]) for n in range(40) for who in "ab"
    ]
    visits += [visit(f"{n}b", n + 0.1, ["x"] * 4) for n in range(40)]
    table = evaluate_recommendations(pl.concat(visits), top=2, by="case", repeats="never")
    methods = pl.col("method").is_in(["gcm", "sto", "sflt"])
    assert table.filter(pl.col("visitor").str.ends_with("a"), methods)["recall@2"].max() == 0


def test_past_only_hides_later_visitors():
    early = [visit(f"early{n}", n, [f"{n}-{item}" for item in "abcde"]) for n in range(10)]
    late = [visit(f"late{n}", 50 + n, [f"{n}-{item}" for item in "ade"]) for n in range(10)]
    log, options = pl.concat(early + late), {"top": 2, "min_visit": 5}
    assert recalls(evaluate_recommendations(log, **options))["sto"] == 1
    assert recalls(evaluate_recommendations(log, past_only=True, **options))["sto"] < 0.2


def test_the_threshold_adapts_to_the_length_of_the_visit():
    """A short visit needs the earlier one to tell what is wanted. A long one is misled by it."""
    visits, rows = [], []
    for n in range(400):
        own, other = n // 2 % 10, (n // 2 + n // 20 + 1) % 10
        earlier = [f"{own if n % 2 else other}-{k}" for k in range(8, 20)]
        later = ["door", f"{own}-0"] if n % 2 else [f"{own}-{(n // 20 + k) % 8}" for k in range(6)]
        visits += [visit(str(n), n / 4, earlier), visit(str(n), 200 + n / 4, later)]
    log = pl.concat(visits)
    for item in log["item"].unique():
        rows += [(item, "kind", "thing"), (item, "code", item)]
    items = pl.DataFrame(rows, ["item", "attribute", "value"], orient="row")
    short, long, _, _ = Recommender("sclt").fit(log, items=items).live.tuning.thresholds
    assert short < long


def test_a_log_with_nothing_to_hide_says_so():
    with pytest.raises(InputError, match="--visit-gap"):
        evaluate_recommendations(topical(5), visit_gap=1)


@needs_real_data
def test_films_as_published():
    table = evaluate_recommendations(SHARED / "films")
    recall = recalls(table)
    assert 280 < table["cases"][0] < 300
    assert recall["auto"] >= 1.5 * max(recall[method] for method in LONG_TERM_ONLY)
