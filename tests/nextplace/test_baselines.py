from collections import Counter
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from helpers import SHARED, log_of, needs_real_data
from hypothesis import given, settings
from hypothesis import strategies as st

from footfall import NextPlace, evaluate_next_place

METHODS = ["markov", "frequent", "popular"]
ROUTES = st.dictionaries(
    st.sampled_from("uvw"), st.text("abcde", min_size=4, max_size=10), min_size=2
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
    row = evaluate_next_place(log, checkins=True, test_from=300, method=method)
    assert row["cases"].item() == len(cases)
    assert np.mean(worst) - 1e-9 <= row["mrr"].item() <= np.mean(best) + 1e-9


@needs_real_data
def test_the_most_frequent_place_scores_as_published_on_new_york():
    folder = SHARED / "new-york"
    table = evaluate_next_place(
        folder,
        method="frequent",
        checkins=True,
        test_from="2012-12-21T13:29:30Z",
        scored=folder / "scored-sthgcn.csv",
    )
    assert table.filter(method="frequent").select("cases", "acc@10").row(0) == (
        1348,
        pytest.approx(0.697, abs=0.01),
    )
