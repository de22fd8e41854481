import bz2
import gzip

import polars as pl
import pytest
from helpers import SHARED, needs_real_data

import footfall
from footfall import InputError
from footfall.semantics.taxonomy import graph_with

RESOURCE = "http://dbpedia.org/resource/"


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FOOTFALL_CACHE", str(tmp_path / "cache"))


def categories(queries, shops, *files):
    found = footfall.categorize(queries, places=shops, encoder="tfidf", taxonomy=list(files))
    return found.select(pl.when(pl.col("score") > 0.2).then("category")).to_series().to_list()


def triples(predicate, prefix, pairs):
    lines = [f"<{RESOURCE}{prefix}{a}> <{predicate}> <{RESOURCE}Category:{b}> ." for a, b in pairs]
    return "\n".join(["# started 2016-06-16T20:33:05Z", *lines, ""]).encode()


def test_a_table_adds_to_a_category_without_replacing_it(shops, tmp_path):
    file = tmp_path / "own.csv"
    file.write_text(
        'parent,child\n"Toys, Games & Baby",frobs\nfrobs,quuxle\nquuxle,frobs\ncosmetics,glimmex\n'
    )
    toys = "Toys, Games & Baby"
    assert categories(["quuxle", "lego", "glimmex"], shops, file) == [toys, toys, "cosmetics"]


@pytest.mark.parametrize("prefix", ["", "187 - ", "gid://shopify/TaxonomyCategory/aa-8   : "])
def test_category_lists(shops, tmp_path, prefix):
    paths = [
        "Apparel",
        "Apparel > Shoes",
        "Apparel > Shoes > Zibs",
        "Apparel > Shoes > Zibs > Vorp",
    ]
    file = tmp_path / "list.txt"
    file.write_text("# Version: 2021-09-21\n" + "".join(f"{prefix}{path}\n" for path in paths))
    assert categories(["zibs", "vorps"], shops, file) == ["shoes", "shoes"]


def test_dbpedia_is_walked_to_a_depth_and_survives_cycles(shops, tmp_path):
    chain = ["Footwear", "Zibs", "Vorps", "Blen%C3%A9s", "Farofs"]
    broader = [*zip(chain[1:], chain, strict=False), ("Footwear", "Vorps")]
    members = [("Quuxle_(shoe)", "Vorps"), ("Drifto", "Farofs"), ("Glimmex", "Cosmetics")]
    skos, articles = tmp_path / "skos.ttl.bz2", tmp_path / "articles.ttl.gz"
    predicate = "http://www.w3.org/2004/02/skos/core#broader"
    skos.write_bytes(bz2.compress(triples(predicate, "Category:", broader)))
    articles.write_bytes(gzip.compress(triples("http://purl.org/dc/terms/subject", "", members)))
    queries = ["quuxle", "blené", "glimmex", "farofs", "drifto"]
    for _ in ("read", "cached"):
        found = categories(queries, shops, articles, skos)
        assert found == ["shoes", "shoes", "cosmetics", None, None]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("other.csv", b"a,b\n1,2\n", "columns parent and child"),
        ("empty.csv", b"", "columns parent and child"),
        ("cut.ttl.bz2", bz2.compress(b"<a> <b> <c> .\n" * 99)[:-9], "cannot be read"),
        ("far.nt", b"<a> <b> <c> .\n", "nothing under any category"),
    ],
)
def test_bad_files_are_refused(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        graph_with([str(tmp_path / name)], [])


@needs_real_data
def test_shopifys_list():
    file = SHARED / "taxonomies" / "shopify-categories.txt"
    places = SHARED / "queries" / "places.csv"
    assert categories(["bird cage accessories", "mascara"], places, file) == [
        "Pets",
        "Beauty & Cosmetics",
    ]
