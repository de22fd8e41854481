import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from footfall.learning.chances import softmax
from footfall.recommend.blend import PRIOR, fit_blend
from footfall.recommend.companions import Reach, companions
from footfall.recommend.neighbours import View, nearest, top_positions, votes
from footfall.recommend.shelf import as_vector, build_shelf

ITEMS = 8
VISIT = st.dictionaries(st.integers(0, ITEMS - 1), st.sampled_from([-0.5, 0.6, 1.0]), min_size=1)
VISITS = st.lists(VISIT, min_size=1, max_size=12)


def arrays(visits):
    item = np.array([item for visit in visits for item in visit], np.int32)
    return item, np.array([each for visit in visits for each in visit.values()], np.float32)


def shelf_of(visits):
    """Visit n is at time n, by visitor n modulo 3."""
    edges, time = np.cumsum([0, *map(len, visits)]), np.arange(len(visits))
    return build_shelf(edges, *arrays(visits), time, (time % 3).astype(np.int32), ITEMS)


def dense(visit):
    return np.array([visit.get(item, 0) for item in range(ITEMS)])


@given(VISITS, VISIT, st.integers(-1, 2), st.integers(0, 6), st.integers(0, 3))
def test_neighbours_are_those_in_view_with_the_greatest_cosine(visits, query, own, before, hidden):
    shelf, matrix, asked = (
        shelf_of(visits),
        np.array([dense(each) for each in visits]),
        dense(query),
    )
    cosines = matrix @ asked / np.linalg.norm(matrix, axis=1) / np.linalg.norm(asked)
    cosines[before : before + hidden] = cosines[np.arange(len(visits)) % 3 == own] = 0
    found = nearest(
        shelf, as_vector(*arrays([query]), ITEMS), View(own, before, before + hidden), 3
    )
    best = np.sort(np.append(cosines, [0] * 3))[::-1][:3]
    assert np.append(found.similarity, [0] * 3)[:3] == pytest.approx(best, abs=1e-5)
    assert cosines[found.vector] == pytest.approx(found.similarity, abs=1e-5)
    if best[0] > 1e-3:
        expected = np.average(matrix[found.vector], 0, found.similarity)
        assert votes(shelf, *found) == pytest.approx(expected, abs=1e-5)


@given(VISITS, st.integers(0, ITEMS - 1), st.integers(-1, 2))
def test_companions_are_counted_by_their_steps_from_the_seed(visits, seed, own):
    reach = Reach(seeds=1, pull=1.0, holders=99, steps=2, fading=0.5, backwards=0.1, era=1e12)
    holders = [each for n, each in enumerate(visits) if seed in each and n % 3 != own]
    expected = np.zeros(ITEMS)
    for visit in (each for each in holders if each[seed] > 0):
        for step, item in enumerate(visit, -list(visit).index(seed)):
            expected[item] += visit[item] * {-2: 0.025, -1: 0.05, 1: 0.5, 2: 0.25}.get(step, 0)
    scores = companions(shelf_of(visits), np.array([seed]), View(own, 0, 0), reach).scores
    assert scores == pytest.approx(expected / (len(holders) + 2), abs=1e-6)


def test_the_seed_that_speaks_most_is_named():
    shelf = shelf_of([{0: 1.0, 2: 1.0, 3: 1.0}, {1: 1.0, 3: 1.0, 2: 1.0}])
    reach = Reach(seeds=2, pull=1.0, holders=9, steps=2, fading=0.5, backwards=1.0, era=1e12)
    found = companions(shelf, np.array([1, 0]), View(-1, 0, 0), reach)
    assert (found.because(2), found.because(3)) == (0, 1)


def test_a_long_list_of_holders_is_read_nearest_in_time():
    shelf = shelf_of([{0: 1.0, 1 + n // 10: 1.0} for n in range(50)])
    reach = Reach(seeds=1, pull=1.0, holders=10, steps=1, fading=1.0, backwards=1.0, era=1.0)
    for now, items in {0: [1], 20: [2, 3], 25: [3], 50: [5]}.items():
        scores = companions(shelf, np.array([0]), View(-1, now, now), reach)[0]
        assert np.flatnonzero(scores).tolist() == items


@given(st.lists(st.tuples(st.integers(-2, 3), st.booleans())), st.integers(1, 5))
def test_top_positions_is_a_stable_sort(pairs, count):
    scores = np.array([score for score, _ in pairs], np.float32)
    allowed = np.array([flag for _, flag in pairs], bool)
    expected = [at for at in np.argsort(-scores, kind="stable") if allowed[at]][:count]
    assert top_positions(scores, allowed, count).tolist() == expected


def test_the_blend_recovers_the_weights_that_made_the_choices():
    rng, weights, lessons = np.random.default_rng(0), PRIOR.copy(), []
    weights[:3] = [[1.5, 0, 0], [-1, 0.8, 0], [0, 0, -0.7]]
    for _ in range(800):
        signals, situation = rng.normal(size=(30, len(PRIOR))), np.append(1, rng.normal(size=2))
        lessons.append((signals, situation, softmax(signals @ (weights @ situation))))
    assert fit_blend(lessons) == pytest.approx(weights, abs=0.1)
