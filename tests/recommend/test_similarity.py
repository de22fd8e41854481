from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from recommend.logs import catalogue, facts

from footfall.recommend.knowledge import spelled_alike
from footfall.recommend.similarity import cosine_max, similarity_table

NODES = ["a", "b", "c", "d"]
FACTS = st.sets(
    st.tuples(st.sampled_from(NODES), st.sampled_from("pqr"), st.sampled_from([*NODES, "x", "y"])),
    min_size=1,
    max_size=14,
)
RATINGS = st.lists(st.sampled_from([-0.5, 0.5, 1.0]), min_size=1, max_size=5).map(np.array)


def similarity(known, first, second, depth=1, weights=None):
    codes = known.codes_of([first]), known.codes_of([second])
    return similarity_table(known.knowledge, *codes, depth, weights)[0, 0]


def by_definition(described, first, second, depth):
    if first == second:
        return 1.0
    own, other = described[first], described[second]
    if depth < 0 or not (shared := own.keys() & other.keys()):
        return 0.0

    def closest(values, others):
        return [max(by_definition(described, a, b, depth - 1) for b in others) for a in values]

    alike = [
        np.mean(closest(own[key], other[key]) + closest(other[key], own[key])) for key in shared
    ]
    return len(shared) / len(own.keys() | other.keys()) * np.mean(alike)


@settings(max_examples=40)
@given(FACTS, st.integers(0, 3))
def test_item_similarity_is_as_defined_even_on_cycles(rows, depth):
    known, described = catalogue(*rows, met=NODES), defaultdict(lambda: defaultdict(list))
    for item, attribute, value in rows:
        described[item][attribute].append(value)
    expected = [[by_definition(described, a, b, depth) for b in NODES] for a in NODES]
    codes = known.codes_of(NODES)
    assert similarity_table(known.knowledge, codes, codes, depth) == pytest.approx(
        np.array(expected)
    )


def test_a_worked_case_with_two_kinds_of_item():
    known = catalogue(
        *[("film", "genre", genre) for genre in ("War", "Drama")],
        *[("film", "year", "1990"), ("film", "director", "Ann"), ("film", "title", "A")],
        *[("book", "genre", "War"), ("book", "year", "1995"), ("book", "pages", "300")],
        ("other", "year", "2010"),
    )
    genre, year = 2 / 3, 1 - 5 / 20
    assert similarity(known, "film", "book") == pytest.approx(2 / 4 * (genre + year) / 2)
    weights = np.array([3.0 if name == "year" else 1 for name in known.knowledge.attributes])
    assert similarity(known, "film", "book", 1, weights) == pytest.approx((genre + 3 * year) / 8)


def test_a_year_is_no_link_to_the_item_of_that_number():
    rows = [("1", "year", "2"), ("2", "year", "3"), ("3", "year", "1")]
    assert not catalogue(*rows).knowledge.has_links
    assert catalogue(*[(item, "sequel_of", value) for item, _, value in rows]).knowledge.has_links


@pytest.mark.parametrize(
    "prices", [("0", "250.5", "1,002"), ("€0", "€250,50", "€1.002,00"), ("0 €", "250,5", "1002")]
)
def test_amounts_are_numbers_however_they_are_written(prices):
    known = catalogue(*[(item, "price", price) for item, price in zip("abc", prices, strict=True)])
    assert similarity(known, "a", "b") == pytest.approx(0.75)


def test_spellings_of_a_value_are_one_but_ids_are_not():
    rows = [("a", "genre", "War"), ("A", "genre", "War"), ("b", "Genre", "war.")]
    rows += [("a", "after", "A"), ("b", "after", "a"), ("c", "after", "a")]
    assert spelled_alike(facts(*rows)).rows() == [*rows[:2], ("b", "genre", "War"), *rows[3:]]


def test_what_only_describes_items_is_not_on_offer():
    known = catalogue(
        *[("old", "maker", "acme"), ("old", "goes_with", "older"), ("older", "goes_with", "new")],
        *[("new", "maker", "acme"), ("acme", "maker", "trust"), ("unused", "founded", "1900")],
        met=["old", "older"],
    )
    assert np.array(known.ids)[known.is_offered].tolist() == ["old", "older", "new"]


def greedy(similar, own, other):
    pairs = [(similar[i, j], own[i] * other[j], i, j) for i, j in np.ndindex(similar.shape)]
    total, rows, columns = 0, set(), set()
    for alike, product, i, j in sorted(pairs, reverse=True):
        if i not in rows and j not in columns:
            total, rows, columns = total + alike * product, rows | {i}, columns | {j}
    return total / np.linalg.norm(own) / np.linalg.norm(other)


@given(RATINGS, RATINGS, RATINGS, st.integers(0, 999))
def test_cosine_max_pairs_greedily_and_is_symmetric(own, first, second, seed):
    similar = np.random.default_rng(seed).random((len(own), len(first) + len(second)))
    edges, parts = np.cumsum([0, len(first), len(second)]), np.hsplit(similar, [len(first)])
    found = cosine_max(similar, own, np.append(first, second), edges)
    assert found == pytest.approx([greedy(parts[0], own, first), greedy(parts[1], own, second)])
    turned = cosine_max(parts[0].T.copy(), first, own, np.array([0, len(own)]))
    assert turned[0] == pytest.approx(found[0]) and found.max() <= 1


@given(RATINGS, RATINGS)
def test_cosine_max_is_the_plain_cosine_under_identity(own, other):
    similar = np.eye(len(own), len(other), k=1)
    plain = own @ similar @ other / np.linalg.norm(own) / np.linalg.norm(other)
    assert cosine_max(similar, own, other, np.array([0, len(other)]))[0] == pytest.approx(plain)
