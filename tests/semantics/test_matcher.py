import numpy as np
import polars as pl
import pytest
from helpers import SHARED, needs_real_data
from polars.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score

import footfall
from footfall.options import SearchOptions
from footfall.semantics.graph import built_in
from footfall.semantics.matcher import Matcher

ODD = [
    "😀",
    "?",
    "口红",
    "губная помада",
    "حذاء",
    "x" * 100_000,
    "shoes " * 9_000,
    "\x00",
    "\u0301",
]


def answer(matcher, query):
    return matcher.match(pl.Series([query])).row(0, named=True)


@pytest.mark.parametrize(
    ("query", "category"),
    [
        ("mascara", "cosmetics"),
        ("MASACRA", "cosmetics"),
        ("ugg boots", "shoes"),
        ("running shoos", "shoes"),
        ("jeans", "Ladies fashion"),
        ("latte", "Coffee Shop"),
        ("lego", "Toys, Games & Baby"),
        ("pushchair", "Toys, Games & Baby"),
        ("👟", "shoes"),
    ],
)
def test_products_find_the_venues_category(matcher, query, category):
    found = answer(matcher, query)
    assert (found["category"], found["place"]) == (category, None)
    assert found["shopping"] > 0.5
    assert found["offered"] > 0.5


@pytest.mark.parametrize("query", ["lost luggage", "oasis lyrics", "weather tomorrow", "?", "😀"])
def test_other_searches_are_not_shopping(matcher, query):
    found = answer(matcher, query)
    assert found["shopping"] < 0.4
    assert found["place"] is None


def test_what_the_venue_lacks_is_shopping_but_not_offered(matcher):
    found = answer(matcher, "dog food")
    assert found["shopping"] > 0.8
    assert found["offered"] < 0.2
    assert found["department"] == "Pets"
    assert found["category"] in matcher.categories


@pytest.mark.parametrize(
    ("query", "place", "category"),
    [
        ("zara", "1", "Ladies fashion"),
        ("zarra opening hours", "1", "Ladies fashion"),
        ("footlocker", "2", "shoes"),
        ("foot lokcer", "2", "shoes"),
        ("oasis dress", "3", "Ladies fashion"),
        ("boots", "4", "chemist"),
        ("where is bean there?", "7", "Coffee Shop"),
    ],
)
def test_a_tenants_name_is_that_tenant(matcher, query, place, category):
    found = answer(matcher, query)
    assert (found["place"], found["category"], found["score"]) == (place, category, 1)
    assert found["shopping"] > 0.9


def test_an_everyday_word_is_not_always_the_tenant(matcher):
    assert answer(matcher, "apple pie")["place"] is None
    assert answer(matcher, "zorblax hats")["place"] == "10"


def test_shops_get_a_category_from_their_name(matcher):
    shops = {place: rest for place, *rest in matcher.shops.drop("topics").rows()}
    assert shops["1"] == ["Ladies fashion", "given"]
    assert shops["8"] == ["Coffee Shop", "from its name"]
    assert "Books" in shops["9"][0]
    assert shops["9"][0] in matcher.categories
    assert shops["10"] == shops["11"] == [None, None]


def test_odd_queries_get_an_answer(matcher):
    found = matcher.match(pl.Series([*ODD, "", " ", None]))
    assert found["category"].is_null().to_list() == [False] * len(ODD) + [True] * 3
    numbers = found.select("score", "shopping", "offered").to_numpy()
    assert ((numbers >= 0) & (numbers <= 1)).all()
    assert matcher.match(pl.Series([], dtype=pl.String)).columns == found.columns


def test_similarities_agree_with_matches(matcher):
    queries = pl.Series(["mascara", "zara", "dog food", "mascara"])
    similarities, found = matcher.similarities(queries), matcher.match(queries)
    assert similarities.shape == (4, len(matcher.categories))
    assert [matcher.categories[n] for n in similarities.argmax(axis=1)] == list(found["category"])
    assert np.allclose(similarities.max(axis=1), found["score"], atol=1e-4)


def test_a_query_is_encoded_once_and_ignores_its_neighbours(shops, encoder, matcher, monkeypatch):
    fresh = Matcher(shops, SearchOptions(encoder=encoder))
    read, seen = fresh._encoder.read, []
    monkeypatch.setattr(fresh._encoder, "read", lambda texts: seen.extend(texts) or read(texts))
    queries = pl.Series(["green kettle", "tax return", " Green  kettle", "blue scarf"])
    together = fresh.match(queries)
    fresh.similarities(queries)
    assert seen == ["green kettle", "tax return", "blue scarf"]
    alone = pl.concat([matcher.match(queries[n : n + 1]) for n in range(4)])
    assert_frame_equal(together, alone, abs_tol=2e-4)


def test_a_venue_without_places(shops, encoder):
    empty = Matcher(shops.clear(), SearchOptions(encoder=encoder))
    found = answer(empty, "mascara")
    assert (found["category"], found["offered"], found["department"]) == (None, 0, "Beauty")
    assert empty.similarities(pl.Series(["mascara"])).shape == (1, 0)


def test_a_specialist_beats_a_general_store():
    categories = ["Department Store", "shop=shoes"]
    places = pl.DataFrame({"place": ["1", "2"], "name": [None, None], "category": categories})
    found = Matcher(places, SearchOptions(encoder="tfidf")).match(pl.Series(["sandals", "sofa"]))
    assert found["category"].to_list() == categories[::-1]
    assert found["offered"].min() > 0.7


def test_the_graph_is_well_formed():
    graph = built_in()
    names = [department.name for department in graph.topics_of]
    paths = [topic.path for topic in graph.topics]
    assert len(set(names)) == len(names)
    assert len(set(paths)) == len(paths)
    assert not any(";" in path for path in paths)
    assert {name for each in graph.topics_of for name in each.covers} <= set(names)
    assert len(graph.entries) > 5_000


@needs_real_data
def test_labelled_queries(encoder):
    labelled = pl.read_csv(SHARED / "queries" / "labelled.csv")
    found = footfall.categorize(labelled, places=SHARED / "queries" / "places.csv", encoder=encoder)
    right = found["category"] == labelled["category"]
    least = (0.7, 0.93) if encoder == "tfidf" else (0.78, 0.95)
    assert right.mean() >= least[0]
    assert roc_auc_score(labelled["category"].is_not_null(), found["shopping"]) >= least[1]
