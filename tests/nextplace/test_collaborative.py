from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from helpers import presence
from hypothesis import given, settings
from hypothesis import strategies as st

from footfall import InputError, NextPlace, evaluate_next_place
from footfall.nextplace.collaborative import Collaborative, SemanticCollaborative, plain, semantic
from footfall.nextplace.collaborative.similarity import LONGEST_VISIT, NEIGHBOURS, similar_places
from footfall.nextplace.ground import Ground
from footfall.nextplace.method import Lesson
from footfall.nextplace.options import NextPlaceOptions
from footfall.nextplace.steps import UNKNOWN, Hints, Queries, queries_for, steps_of
from footfall.tables import SECOND

PLACES, CATEGORY, HOUR = 6, np.array([0, 1, 1, 2, 2, 3]), 3_600
GROUND = Ground(*[None] * len(Ground._fields))._replace(
    x=np.zeros(PLACES), category=CATEGORY, sensitive=np.zeros(PLACES, bool)
)
STAY = st.tuples(st.integers(0, PLACES - 1), st.integers(0, 50))
VISITS = st.lists(st.lists(STAY, min_size=1, max_size=12), min_size=1, max_size=8)


def one_visitor(visits):
    """Visits of (place, dwell) begin ten hours apart, and their steps a minute apart."""
    visit, place, dwell, time = np.array(
        [
            (number, place, dwell, 10 * HOUR * number + 60 * n)
            for number, stays in enumerate(visits)
            for n, (place, dwell) in enumerate(stays)
        ]
    ).T
    start, end = time * SECOND, (time + dwell) * SECOND
    return steps_of(np.zeros_like(visit), visit, place, start, end, start, checkins=False)


def slow_similarity(visits, measure):
    dwell, similar = np.zeros((PLACES, len(visits))), np.zeros((PLACES, PLACES))
    for number, stays in enumerate(visits):
        for place, seconds in stays:
            dwell[place, number] += max(1, seconds)
    for one, other in permutations(range(PLACES), 2):
        a, b = dwell[one], dwell[other]
        if measure == "pearson":
            a, b = a - a.mean(), b - b.mean()
        if a.any() and b.any():
            jaccard = ((a > 0) & (b > 0)).sum() / ((a > 0) | (b > 0)).sum()
            cosine = a @ b / np.sqrt((a @ a) * (b @ b))
            similar[one, other] = jaccard if measure == "jaccard" else max(0, cosine)
    return similar


def chances(kind, steps, queries):
    """Queries by places."""
    method = kind.learn(Lesson(steps, GROUND, 4, NextPlaceOptions()))
    guesses = method.guess(GROUND, steps, queries)
    table = np.outer(guesses.left, method.stays / method.stays.sum())
    table[plain.owners(guesses.edges), guesses.place] = guesses.chance
    return table


def with_hints(steps, *rows):
    """Rows of seconds, place, category, weight, searched."""
    time, *rest = map(np.array, zip(*rows, strict=True))
    return steps._replace(hints=Hints(np.zeros_like(time), time * SECOND, *rest))


@given(VISITS, st.sampled_from(["jaccard", "cosine", "pearson"]))
@settings(max_examples=120)
def test_similarities_match_their_definitions(visits, measure):
    found = similar_places(one_visitor(visits), PLACES, measure).toarray()
    assert found == pytest.approx(slow_similarity(visits, measure), abs=1e-6)


def test_only_the_most_similar_places_are_kept():
    others = range(1, NEIGHBOURS + 31)
    visits = [[(0, 1), (other, 1)] for other in others for _ in range(1 + (other > 30))]
    row = similar_places(one_visitor(visits), len(others) + 1, "jaccard")[[0]]
    assert sorted(row.indices) == list(others[30:])


def test_one_huge_visit_counts_as_many():
    places = 100_000
    similar = similar_places(one_visitor([[(n, 1) for n in range(places)]]), places, "jaccard")
    assert similar.nnz == places * (LONGEST_VISIT - 1)


@given(VISITS)
@settings(max_examples=60)
def test_chances_match_a_slow_reading(visits):
    steps, similar = one_visitor(visits), slow_similarity(visits, "jaccard")
    queries = queries_for(steps, np.arange(len(steps.place)), time_known=False)
    stays = Counter(steps.place)
    popular = np.array([stays[place] / stays.total() for place in range(PLACES)])
    pasts = [[], *(stays[: n + 1] for stays in visits for n in range(len(stays)))][:-1]
    for past, found in zip(pasts, chances(Collaborative, steps, queries), strict=True):
        score = np.zeros(PLACES)
        for ago, (place, _) in enumerate(past[::-1][: plain.LATEST]):
            score += plain.FADE**ago * similar[place]
        score = score / score.sum() if score.any() else popular
        expected = (1 - plain.POPULARITY) * score + plain.POPULARITY * popular
        assert found == pytest.approx(expected, abs=1e-6)


HINT = st.builds(
    lambda time, is_place, code, weight, searched: (
        (time, code, -1, 1.0, searched) if is_place else (time, -1, 1 + code % 3, weight, searched)
    ),
    st.sampled_from([-2 * HOUR, -600, 90, 400, 8 * HOUR, 10 * HOUR - 60, 10 * HOUR + 90]),
    st.booleans(),
    st.integers(0, PLACES - 1),
    st.floats(0.05, 1),
    st.booleans(),
)


@given(VISITS, st.lists(HINT, min_size=1, max_size=6).map(sorted))
@settings(max_examples=80)
def test_the_visits_earlier_searches_weight_each_category(visits, hints):
    steps = with_hints(one_visitor(visits), *hints)
    queries = queries_for(steps, np.arange(len(steps.place)), time_known=True)
    expected = chances(Collaborative, steps, queries)
    for row, now in enumerate(steps.time // SECOND):
        began, interest = now - now % (10 * HOUR), np.zeros(4)
        for time, place, category, weight, searched in hints:
            kind = category if place < 0 else CATEGORY[place]
            if searched and kind and began - HOUR <= time < now:
                interest[kind] = max(interest[kind], weight)
        expected[row] *= 1 + semantic.BOOST * interest[CATEGORY]
    assert chances(SemanticCollaborative, steps, queries) == pytest.approx(expected)


def test_with_no_past_and_no_time_the_latest_searches_count():
    steps = one_visitor([[(place, 1)] for place in range(PLACES)])
    steps = with_hints(steps, (0, -1, 1, 1.0, True), (5 * HOUR, -1, 3, 1.0, True))
    queries = Queries(*np.array([[0, 0, 0, 2, -1, UNKNOWN, UNKNOWN]]).T, np.array([False]))
    found = chances(SemanticCollaborative, steps, queries)[0]
    assert found * PLACES == pytest.approx([1, 1, 1, 1, 1, 1 + semantic.BOOST])


LOG = presence(
    *(
        (who, 1_000 * n, 1_000 * n + dwell, place)
        for who, stays in {"u": "aB", "v": "aB", "w": "AC"}.items()
        for n, (place, dwell) in enumerate((p.lower(), 900 if p.isupper() else 200) for p in stays)
    )
)


@pytest.mark.parametrize(("similarity", "place"), [(None, "b"), ("cosine", "c")])
def test_the_measure_of_similarity_decides_the_answer(similarity, place):
    model = NextPlace("cf").fit(LOG, similarity=similarity)
    assert model.predict(presence(("x", 0, 200, "a")), top=1)["place"].item() == place


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("neighbour", lambda values: values + 9),
        ("edges", lambda values: values[::-1]),
        ("similarity", lambda values: values * np.nan),
        ("stays", lambda values: values[1:]),
    ],
)
def test_damaged_similarities_are_refused(name, damage, tmp_path):
    NextPlace("cf").fit(LOG).save(tmp_path / "m")
    with np.load(tmp_path / "m/similar.npz") as saved:
        arrays = dict(saved)
    np.savez(tmp_path / "m/similar.npz", **arrays | {name: damage(arrays[name])})
    with pytest.raises(InputError, match="damaged"):
        NextPlace.load(tmp_path / "m")


def test_searches_help_in_the_simulated_mall(mall_folder):
    table = evaluate_next_place(mall_folder, method="cf,cf-semantic", breakdown=True)
    without, with_searches = table.filter(among="less popular places")["mrr"]
    assert with_searches > without
