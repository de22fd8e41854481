import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from recommend import planted
from recommend.logs import facts, visit
from sklearn.metrics import adjusted_rand_score

from footfall import Recommender
from footfall.recommend.clusters import assign, find_classes
from footfall.recommend.cobweb import as_moments, category_utility, grow


def moments(*classes):
    return np.array([as_moments(np.array(points, float)).sum(axis=0) for points in classes])


def test_category_utility_matches_a_worked_case():
    # x: both classes deviate by 1, and all four points by √10.
    # y: the classes by 0 (so by the acuity, 0.5) and by 2, and all four by √3.
    classes = moments([[0, 1], [2, 1]], [[6, 1], [8, 5]])
    within = 0.5 * (1 + 2) + 0.5 * (1 + 1 / 2)
    expected = (within - 1 / math.sqrt(10) - 1 / math.sqrt(3)) / 2 / (2 * math.sqrt(math.pi))
    assert category_utility(classes, acuity=0.5) == pytest.approx(expected)


@settings(max_examples=30)
@given(st.integers(0, 999), st.integers(1, 150), st.sampled_from([0.0, 0.01]))
def test_every_node_is_the_sum_of_its_children(seed, count, cutoff):
    points = np.random.default_rng(seed).random((count, 2)).round(1)
    tree, nodes = grow(points, 0.05, cutoff), [0]
    assert tree.moments[0] == pytest.approx(as_moments(points).sum(axis=0))
    for node in nodes:
        if children := tree.children(node):
            assert len(children) > 1
            assert tree.moments[children].sum(axis=0) == pytest.approx(tree.moments[node])
        nodes += children
    assert len(nodes) == len(set(nodes))


def members(node):
    """In the slow version a leaf is a point, and any other node a list of nodes."""
    return [point for child in node for point in members(child)] if type(node) is list else [node]


def utility(classes):
    def sharpness(points):
        return (1 / np.maximum(np.std(points, axis=0), 0.1)).sum()

    whole = members(classes)
    gains = [len(each) * (sharpness(each) - sharpness(whole)) for each in map(members, classes)]
    return sum(gains) / len(whole) / len(classes)


def placed(node, point, moves):
    if type(node) is not list:
        return [node, point]

    def but(*gone):
        return [child for child in node if not any(child is each for each in gone)]

    best, second, *_ = sorted(node, key=lambda child: -utility([*but(child), [child, point]]))
    choices = {"join": utility([*but(best), [best, point]]), "new": utility([*node, point])}
    if len(node) > 2:
        choices["merge"] = utility([*but(best, second), [best, second, point]])
    if type(best) is list:
        opened = but(best) + best
        hosts = [[*opened[:n], [host, point], *opened[n + 1 :]] for n, host in enumerate(opened)]
        choices["split"] = max(map(utility, hosts))
    moves.add(move := max(choices, key=choices.get))
    if move == "split":
        return placed(opened, point, moves)
    if move == "merge":
        return [*but(best, second), placed([best, second], point, moves)]
    return [*node, point] if move == "new" else [*but(best), placed(best, point, moves)]


def test_the_tree_is_that_of_a_slow_version_which_makes_all_four_moves():
    def slow_shape(node):
        return sorted(map(slow_shape, node)) if type(node) is list else []

    def shape(node):
        return sorted(map(shape, tree.children(node)))

    moves = set()
    for seed in range(4):
        points = np.random.default_rng(seed).normal(0, [1, 1, 0.5], (30, 3))
        tree, slow = grow(points, 0.1, -np.inf), points[0]
        for point in points[1:]:
            slow = placed(slow, point, moves)
        assert shape(0) == slow_shape(slow)
    assert moves == {"join", "new", "merge", "split"}


@pytest.mark.parametrize("count", [1, 3, 9])
def test_cross_validation_finds_the_number_of_classes(count):
    rng, truth = np.random.default_rng(count), np.repeat(np.arange(count), 80)
    points = np.eye(9)[truth] + rng.normal(0, 0.1, (len(truth), 9))
    classes = find_classes(points)
    assert len(classes) == count
    assert adjusted_rand_score(truth, assign(classes, points)) > 0.98


@pytest.mark.parametrize("expected", ["popularity", "catalogue", "uniform"])
def test_planted_contexts_are_recovered_in_new_visits_and_named(expected):
    log, items, truth = planted.shop(600)
    is_new = pl.col("time") >= planted.START + 450 * planted.DAY // 8
    model = Recommender("popular").fit(log.filter(~is_new), items=items, expected=expected)
    found = planted.found_contexts(model, log.filter(is_new))
    assert adjusted_rand_score(truth[450:], found) >= 0.8
    named = np.char.replace(truth[450:], "price", "price band")
    assert (named == np.array(found)).mean() > 0.9
    assert model.contexts["visits"].sum() == 450


def test_random_visits_have_no_driver_though_one_attribute_has_many_values():
    log, items, _ = planted.shop(600, noise=1.0)
    first = Recommender("popular").fit(log, items=items).contexts.row(0, named=True)
    assert first["context"] == "no clear driver" and first["share"] > 0.7


@pytest.mark.parametrize(
    ("expected", "red"),
    [("uniform", 1 / 2), ("catalogue", 3 / 4), ("popularity", 0.1 * 3 / 4 + 0.9 * 2 / 8)],
)
def test_divergence_from_each_expected_distribution(expected, red):
    items = facts(*[(item, "colour", "red") for item in "abc"], ("d", "colour", "blue"))
    log = pl.concat([visit("u", 0, ["a", "b", "d"]), *(visit(v, 1, ["d"]) for v in "vwxyz")])
    memory = Recommender("popular").fit(log, items=items, expected=expected).live.memory
    edges, item = np.array([0, 3]), memory.catalogue.codes_of("abd")
    divergence = 2 / 3 * math.log(2 / 3 / red) + 1 / 3 * math.log(1 / 3 / (1 - red))
    assert memory.impacts.divergences(edges, item, 0)[0][0, 0] == pytest.approx(divergence)


def test_popularity_is_that_of_the_visits_own_time():
    items = facts(*[(f"{colour}{n}", "colour", colour) for colour in ("red", "blue") for n in "12"])
    row = pl.int_range(20_000)
    colour = pl.when(row < 10_000).then(pl.lit("red")).otherwise(pl.lit("blue"))
    log = pl.select(
        visitor=row // 2, time=row // 2 * 60, item=pl.format("{}{}", colour, row % 2 + 1)
    )
    memory = Recommender("popular").fit(log, items=items).live.memory
    reds, eras = memory.catalogue.codes_of(["red1", "red2"]), memory.impacts.era_at([0, 10**12])
    early, late = (memory.impacts.of(np.array([0, 2]), reds, era)[0, 0] for era in eras)
    assert early < 0.05 and late > 2
