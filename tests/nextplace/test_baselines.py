from collections import Counter
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from helpers import SHARED, dated, needs_real_data, presence
from hypothesis import given, settings
from hypothesis import strategies as st

from footfall import InputError, NextPlace, evaluate_next_place

METHODS = ["markov", "frequent", "popular"]
ROUTES = st.dictionaries(
    st.sampled_from("uvw"), st.text("abcde", min_size=4, max_size=10), min_size=2
)


def log_of(routes, end=None):
    return presence(
        *(
            (who, 100 * n, end and 100 * n + end, place)
            for who, route in routes.items()
            for n, place in enumerate(route)
        )
    )


def slow_ranking(method, trained, past):
    popular = Counter("".join(trained))

    def after(routes):
        return Counter(b for route in routes for a, b in pairwise(route) if a == past[-1])

    sources = {
        "markov": [after([past]), after(trained), Counter(past)],
        "frequent": [Counter(past)],
        "popular": [],
    }
    scores, left = Counter(), 1.0
    for source in sources[method]:
        share = left / (source.total() + len(source) or 1)
        scores.update({place: share * count for place, count in source.items()})
        left -= share * source.total()
    scores.update({place: left * count / popular.total() for place, count in popular.items()})
    return scores


@given(ROUTES, st.sampled_from(METHODS))
@settings(max_examples=60)
def test_predictions_and_evaluation_match_a_slow_reading(routes, method):
    log, trained = log_of(routes), [route[:3] for route in routes.values()]
    model = NextPlace(method).fit(log.filter(pl.col("time") < 300), checkins=True)
    cases = [
        (who, 100 * n, route[:n], route[n])
        for who, route in routes.items()
        for n in range(3, len(route))
    ]
    requests = pl.DataFrame([case[:2] for case in cases], ["visitor", "time"], orient="row")
    answers = model.predict(log, requests=requests)
    best, worst = [], []
    for who, time, past, target in cases:
        answer, expected = (
            answers.filter(visitor=who, time=time),
            slow_ranking(method, trained, past),
        )
        assert dict(answer.select("place", "score").rows()) == pytest.approx(dict(expected))
        assert answer["score"].is_sorted(descending=True)
        score = expected[target]
        best.append(score and 1 / (1 + sum(other > score + 1e-12 for other in expected.values())))
        worst.append(score and 1 / sum(other >= score - 1e-12 for other in expected.values()))
    row = evaluate_next_place(log, checkins=True, test_from=300).filter(method=method)
    assert row["cases"].item() == len(cases)
    assert np.mean(worst) - 1e-9 <= row["mrr"].item() <= np.mean(best) + 1e-9


@pytest.mark.parametrize("method", METHODS)
class TestEveryMethod:
    LOG = log_of({"u": "abcabc", "v": "abdabd", "007": "ab"}, end=100)

    def test_a_saved_model_predicts_the_same(self, method, tmp_path):
        model = NextPlace(method).fit(self.LOG)
        model.save(tmp_path / "model")
        assert NextPlace.load(tmp_path / "model").predict(self.LOG).equals(model.predict(self.LOG))

    def test_staying_put_is_not_offered(self, method):
        answer = NextPlace(method).fit(self.LOG).predict(self.LOG).filter(visitor="007")
        assert set(answer["place"]) == set("acd")
        assert answer["score"].sum() == pytest.approx(1)

    def test_new_visitors_and_places_get_an_answer(self, method):
        requests = pl.DataFrame({"visitor": ["stranger", "w"], "time": [5, 500]})
        answers = (
            NextPlace(method).fit(self.LOG).predict(log_of({"w": "z"}), requests=requests, top=1)
        )
        assert answers.select("visitor", "place").rows() == [("stranger", "a"), ("w", "a")]

    def test_later_rows_change_no_prediction(self, method):
        model, requests = (
            NextPlace(method).fit(self.LOG),
            pl.DataFrame({"visitor": ["w"], "time": [110]}),
        )
        past = [("w", 0, 100, "a"), ("w", 100, 110, "b")]
        futures = [], [("w", 110, 900, "b")], [("w", 110, 900, "a"), ("x", 0, 900, "d")]
        first, *others = (
            model.predict(presence(*past, *rows), requests=requests) for rows in futures
        )
        assert all(first.equals(other) for other in others)

    def test_a_clinic_is_offered_only_to_those_who_have_been(self, method):
        places = pl.DataFrame({"place": ["c"], "category": ["Clinic"]})
        answers = (
            NextPlace(method)
            .fit(self.LOG, places=places)
            .predict(log_of({"u": "cab", "v": "ab"}, 100))
        )
        assert answers.filter(place="c")["visitor"].to_list() == ["u"] * (method != "popular")


def test_a_damaged_model_is_refused(tmp_path):
    NextPlace().fit(TestEveryMethod.LOG).save(tmp_path / "m")
    with np.load(tmp_path / "m/counts.npz") as saved:
        counts = dict(saved)
    np.savez(tmp_path / "m/counts.npz", **counts | {"move_to": counts["move_to"] + 99})
    with pytest.raises(InputError, match="damaged"):
        NextPlace.load(tmp_path / "m")


@needs_real_data
def test_the_most_frequent_place_scores_as_published_on_new_york():
    folder = SHARED / "new-york"
    table = evaluate_next_place(
        folder, checkins=True, test_from="2012-12-21T13:29:30Z", scored=folder / "scored-sthgcn.csv"
    )
    assert table.filter(method="frequent").select("cases", "acc@10").row(0) == (
        1348,
        pytest.approx(0.697, abs=0.01),
    )


def test_a_tenant_who_has_left_is_not_offered():
    log = dated(*((f"v{day}", day, 10 + n, 60, p) for day in range(9) for n, p in enumerate("abc")))
    places = pl.DataFrame({"place": ["b"], "open_until": ["2026-01-10"]})
    requests = pl.DataFrame({"visitor": "v0", "time": ["2026-01-10 09:00", "2026-01-11 09:00"]})
    answers = NextPlace().fit(log, places=places).predict(log, requests=requests)
    assert answers.filter(place="b")["time"].dt.day().to_list() == [10]
