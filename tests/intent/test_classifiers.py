import copy
import json
import math
import tracemalloc
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.utils.estimator_checks import parametrize_with_checks

from footfall.intent.classifiers import DTNB, DecisionTable, NaiveBayes
from footfall.intent.classifiers.bins import binned
from footfall.intent.classifiers.hybrid_search import Hybrid, hybrid_features
from footfall.intent.classifiers.mdl import mdl_cuts
from footfall.intent.classifiers.table_search import TableCells

KINDS = [NaiveBayes, DecisionTable, DTNB]


@st.composite
def samples(draw, widths=(1, 2, 3, 4), most_rows=40):
    """Nominal rows with gaps, whose features tend to follow the class."""
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    shape = draw(st.integers(2, most_rows)), draw(st.sampled_from(widths))
    y = np.unique(random.integers(draw(st.integers(1, 4)), size=shape[0]), return_inverse=True)[1]
    noisy = random.random(shape) < draw(st.sampled_from([0.1, 0.5, 1]))
    X = np.where(noisy, random.integers(3, size=shape), y[:, None]).astype(float)
    X[random.random(shape) < draw(st.sampled_from([0, 0.15]))] = np.nan
    return X, y


def entropy(labels):
    return -sum(n / len(labels) * math.log2(n / len(labels)) for n in Counter(labels).values())


def slow_cuts(pairs):
    def sides(cut):
        return [[p for p in pairs if p[0] <= cut], [p for p in pairs if p[0] > cut]]

    def labels(side):
        return [label for _, label in side]

    def remaining(cut):
        return sum(len(side) * entropy(labels(side)) for side in sides(cut)) / len(pairs)

    def cost(side):
        return len(set(labels(side))) * entropy(labels(side))

    cuts = [(a + b) / 2 for a, b in pairwise(sorted({value for value, _ in pairs}))]
    if not cuts:
        return []
    cut = min(cuts, key=lambda cut: round(remaining(cut), 10))
    left, right = sides(cut)
    delta = math.log2(3 ** len(set(labels(pairs))) - 2) - cost(pairs) + cost(left) + cost(right)
    gain = entropy(labels(pairs)) - remaining(cut)
    if gain <= (math.log2(len(pairs) - 1) + delta) / len(pairs):
        return []
    return [*slow_cuts(left), cut, *slow_cuts(right)]


def slow_probabilities(X, y, table, bayes, query, without=None):
    """Ptable · Pbayes / P(y) in exact fractions. The prior and the bins come from all rows."""
    rows, query = np.nan_to_num(X, nan=-1).tolist(), np.nan_to_num(query, nan=-1).tolist()
    kept = [(row, y[index]) for index, row in enumerate(rows) if index != without]
    cell = [label for row, label in kept if all(row[f] == query[f] for f in table)]
    weights = []
    for label in range(max(y) + 1):
        prior = by_bayes = Fraction(list(y).count(label), len(y))
        for f in bayes:
            values = {row[f] for row in rows} - {-1}
            known = [row[f] for row, other in kept if other == label and row[f] != -1]
            if query[f] in values:
                by_bayes *= Fraction(known.count(query[f]) + 1, len(known) + len(values))
        by_table = (cell.count(label) + 3 * prior) / (len(cell) + 3)
        weights.append(by_table * by_bayes / prior)
    return [weight / sum(weights) for weight in weights]


def slow_hits(X, y, table, bayes=()):
    hits = 0
    for index, label in enumerate(y):
        shares = slow_probabilities(X, y, table, bayes, X[index], without=index)
        hits += shares.pop(label) > max(shares, default=0)
    return hits


def as_nominal(X, y):
    return binned(X, y, range(X.shape[1]))


def exclusive_or_and_hints(rows, hints):
    """The class is the XOR of columns 0 and 1, a fifth of the time wrongly. The rest hint at it."""
    random = np.random.default_rng(0)
    pair = random.integers(2, size=(rows, 2))
    y = pair[:, 0] ^ pair[:, 1] ^ (random.random(rows) < 0.2)
    return np.column_stack([pair, random.normal(size=(rows, hints)) + 0.8 * y[:, None]]), y


@parametrize_with_checks([kind() for kind in KINDS])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@given(st.integers(0, 10**6), st.integers(0, 90), st.integers(1, 5), st.sampled_from([0.3, 1, 4]))
def test_cuts_match_the_definition(seed, rows, classes, spread):
    random = np.random.default_rng(seed)
    labels = random.integers(classes, size=rows)
    values = np.round(3 * labels + random.normal(0, spread, rows))
    values[random.random(rows) < 0.1] = np.nan
    pairs = [pair for pair in zip(values, labels, strict=True) if not np.isnan(pair[0])]
    assert mdl_cuts(values, labels, classes).tolist() == slow_cuts(pairs)


@pytest.mark.parametrize("pair", [(np.nextafter(1, 0), 1), (1e308, 1.7e308), (0, 5e-324)])
def test_a_cut_parts_neighbouring_and_huge_numbers(pair):
    X, y = np.repeat(pair, 10)[:, None], np.repeat([0, 1], 10)
    with np.errstate(over="ignore"):
        assert NaiveBayes().fit(X, y).score(X, y) == 1


@given(samples())
def test_table_accuracy_matches_leaving_each_row_out(sample):
    X, y = sample
    *subset, last = range(X.shape[1])
    cells = TableCells(as_nominal(X, y), subset)
    assert cells.hits() == slow_hits(X, y, subset)
    assert cells.hits_with(last) == slow_hits(X, y, [*subset, last])


@settings(max_examples=40)
@given(samples(widths=[3], most_rows=25))
def test_a_patient_search_finds_the_best_table(sample):
    X, y = sample
    model = DecisionTable(categorical=range(3), patience=8).fit(X, y)
    subsets = [np.flatnonzero(chosen) for chosen in product([0, 1], repeat=3)]
    assert slow_hits(X, y, model.features_) == max(slow_hits(X, y, each) for each in subsets)


@settings(max_examples=40)
@given(samples(widths=[2, 4, 12], most_rows=20), st.data())
def test_hybrid_steps_match_leaving_each_row_out(sample, data):
    X, y = sample
    hybrid = Hybrid(as_nominal(X, y), list(range(X.shape[1])))
    for _ in range(data.draw(st.integers(0, min(3, X.shape[1] - 1)))):
        hybrid.take(data.draw(st.sampled_from(list(hybrid.steps()))))
    assert hybrid.hits() == slow_hits(X, y, hybrid.table, hybrid.bayes)
    for step in hybrid.steps():
        table = [feature for feature in hybrid.table if feature != step.feature]
        assert step.hits == slow_hits(X, y, table, hybrid.bayes + [step.feature] * step.to_bayes)


@settings(max_examples=40)
@given(samples(most_rows=25))
def test_dtnb_stops_only_where_every_step_loses(sample):
    X, y = sample
    table, bayes = hybrid_features(as_nominal(X, y))
    hits = slow_hits(X, y, table, bayes)
    for feature in table:
        rest = [other for other in table if other != feature]
        assert max(slow_hits(X, y, rest, bayes), slow_hits(X, y, rest, [*bayes, feature])) < hits


@given(st.sampled_from(KINDS), samples())
def test_probabilities_match_the_formula(kind, sample):
    X, y = sample
    model = kind(categorical=range(X.shape[1])).fit(X, y)
    queries = np.vstack([X[:4], X[:4, ::-1], X[:4] + 1])
    parts = model.table_features_, model.bayes_features_
    expected = [slow_probabilities(X, y, *parts, query) for query in queries]
    assert model.predict_proba(queries) == pytest.approx(np.array(expected, float))


@pytest.mark.parametrize("kind", [DecisionTable, DTNB])
def test_a_table_learns_exclusive_or(kind):
    X = np.array(list(product([0, 1], repeat=4)) * 3)
    y = X[:, 1] ^ X[:, 3]
    model = kind(categorical=range(4)).fit(X, y)
    assert model.table_features_ == [1, 3]
    assert model.score(X, y) == 1


def test_an_unseen_tuple_gets_the_prior():
    model = DecisionTable(categorical=[0]).fit([[1]] * 8 + [[2]] * 4, ["a"] * 8 + ["b"] * 4)
    assert model.features_ == [0]
    assert model.predict_proba([[0], [1.5], [3], [np.nan]])[:, 0] == pytest.approx(2 / 3)


def test_dtnb_beats_both_of_its_parts_where_each_is_needed():
    X, y = exclusive_or_and_hints(6000, 5)
    bayes, table, both = (kind(categorical=[0, 1]).fit(X[:3000], y[:3000]) for kind in KINDS)
    assert {0, 1} <= set(both.table_features_) and both.bayes_features_
    scores = [model.score(X[3000:], y[3000:]) for model in (bayes, table, both)]
    assert scores[2] > max(scores[:2]) + 0.02


@pytest.mark.parametrize("kind", KINDS)
def test_memory_does_not_follow_the_product_of_bins(kind):
    random = np.random.default_rng(0)
    X, y = random.integers(1000, size=(2000, 30)), random.integers(2, size=2000)
    kind(categorical=range(30)).fit(X[:50], y[:50])
    tracemalloc.start()
    kind(categorical=range(30)).fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6


def test_a_thousand_features_do_not_underflow():
    X = np.random.default_rng(0).integers(9, size=(50, 1000))
    model = NaiveBayes(categorical=range(1000)).fit(X, np.arange(50) % 2)
    assert model.predict_proba(X).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("categorical", [[2], [-1], [0.5], [True, False], "ab", 1, np.array(1)])
def test_bad_column_numbers_are_refused(categorical):
    with pytest.raises(ValueError, match="categorical must list column numbers from 0 to 1"):
        DTNB(categorical=categorical).fit(np.eye(2), [0, 1])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("classes", [[3, 7], ["no", "yes"], [False, True], [0.0, 1.0]])
def test_json_round_trip(kind, classes):
    X, y = exclusive_or_and_hints(400, 3)
    X[::7, 2] = X[:, 4] = np.nan
    frame = pd.DataFrame(X, columns=list("abcde"))
    model = kind(categorical=np.array([0, 1, 4])).fit(frame, np.array(classes)[y])
    loaded = kind.from_json(json.loads(json.dumps(model.to_json(), allow_nan=False)))
    assert loaded.to_json() == model.to_json()
    assert loaded.features_ == model.features_
    assert np.array_equal(loaded.predict_proba(frame), model.predict_proba(frame))
    assert np.array_equal(loaded.predict(frame), model.predict(frame))


@pytest.fixture(scope="module")
def stored():
    stored = DTNB(categorical=[0, 1]).fit(*exclusive_or_and_hints(1000, 5)).to_json()
    assert stored["table"]["features"] and stored["bayes"]["features"]
    return stored


def paths(value):
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    return [(key, *rest) for key in keys for rest in [(), *paths(value[key])]]


def damaged(stored, path, value):
    """A copy with one value replaced, or removed if the new one is `...`."""
    holder = copied = copy.deepcopy(stored)
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    if value is ...:
        del holder[path[-1]]
    return copied


def test_any_damage_is_refused_or_leaves_a_sound_model(stored):
    X, _ = exclusive_or_and_hints(20, 5)
    junk = [..., None, True, -1, 0, 99, 10**400, 0.5, math.nan, math.inf, "x", [], [[]], {}]
    for path, value in product(paths(stored), junk):
        model = None
        with suppress(ValueError):
            model = DTNB.from_json(damaged(stored, path, value))
        if model is not None:
            assert model.predict_proba(X).sum(axis=1) == pytest.approx(1), (path, value)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["format_version"], 2, "later release"),
        (["classifier"], "NaiveBayes", "is a NaiveBayes"),
        (["classes"], [1, 1], "classes are out of order"),
        (["bins", 0, "points"], [1, 0], "bins are out of order"),
        (["table", "features", 0], 99, "features are wrong"),
        (["table", "tuples", 0, 0], 99, "unknown bin"),
        (["table", "tuples", -1, 0], 0, "tuples are out of order"),
        (["table", "counts", 0, 0], -1, "out of range"),
        (["bayes", "counts", 0, 0], ..., "do not fit its bins"),
    ],
)
def test_damage_is_named(stored, path, value, message):
    with pytest.raises(ValueError, match=message):
        DTNB.from_json(damaged(stored, path, value))
