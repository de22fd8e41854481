import subprocess
import sys

import pandas as pd
import polars as pl
import pytest
from helpers import box, write_plan
from polars.testing import assert_frame_equal

import footfall
from footfall import InputError

QUERIES = ["mascara", None, "boots, brown, size 9", "mascara", '5" nails; steel', "query", "total"]


def categorize(queries, places, **options):
    return footfall.categorize(queries, places=places, encoder="tfidf", **options)


def run(*arguments):
    command = [sys.executable, "-m", "footfall", *map(str, arguments), "--encoder", "tfidf"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_every_row_is_answered_in_order(shops, tmp_path):
    expected = categorize(QUERIES, shops)
    assert expected.columns[:4] == ["query", "category", "score", "shopping"]
    assert expected["query"].to_list() == QUERIES
    bare, quoted = tmp_path / "bare.csv", tmp_path / "quoted.csv"
    bare.write_text("Search term\r\n" + "".join(f"{query or ''}\r\n" for query in QUERIES))
    frame = pl.DataFrame({"query": QUERIES})
    frame.write_csv(quoted)
    frame.with_row_index().write_csv(tmp_path / "wide.csv")
    for source in (bare, quoted, tmp_path / "wide.csv", frame, frame["query"], pd.Series(QUERIES)):
        assert_frame_equal(categorize(source, shops), expected)


def test_mistakes_name_the_remedy(shops, tmp_path):
    (tmp_path / "q.csv").write_text("mascara\nboots\n")
    with pytest.raises(InputError, match="--column query="):
        categorize(tmp_path / "q.csv", shops)
    with pytest.raises(InputError, match="does not exist"):
        categorize(tmp_path / "none.csv", shops)
    with pytest.raises(InputError, match="list of text"):
        categorize([["mascara"]], shops)


def test_a_plan_offers_its_shops_and_not_its_doors(tmp_path):
    plan = write_plan(
        tmp_path,
        box(0, 0, 10, 10, place="a", name="Step", category="shoes"),
        box(20, 0, 30, 10, place="b", name="Garden", kind="entrance"),
    )
    assert categorize(["sandals", "garden"], plan).select("category", "place").rows() == [
        ("shoes", None),
        ("shoes", None),
    ]


def test_links_saved_unchanged_change_nothing(shops, tmp_path):
    links = footfall.link_categories(shops, encoder="tfidf")
    links.write_csv(tmp_path / "links.csv")
    again = footfall.link_categories(shops, encoder="tfidf", category_links=tmp_path / "links.csv")
    assert_frame_equal(again, links)


def test_corrections_are_followed(shops, tmp_path):
    file = tmp_path / "links.csv"
    file.write_text(
        "place,category,topics\n10,Odds and ends,\n8,,\n"
        ",Odds and ends,pets; Beauty > Makeup\n,electronics,\n"
    )
    found = categorize(["dog food", "mascara", "zorblax", "laptop"], shops, category_links=file)
    assert found["category"].to_list()[:3] == ["Odds and ends"] * 3
    assert (found["offered"] > 0.5).to_list() == [True, True, True, False]
    links = footfall.link_categories(shops, encoder="tfidf", category_links=file)
    assert links.filter(place="8").select("category", "source").row(0) == (None, "corrected")
    file.write_text("category,topics\nshoes,Furnitur\n")
    with pytest.raises(InputError, match="Did you mean 'Furniture'"):
        categorize(["sofa"], shops, category_links=file)


def test_commands(shops, tmp_path):
    places, queries, links = (tmp_path / f"{name}.csv" for name in ("places", "queries", "links"))
    shops.write_csv(places)
    queries.write_text("query\nugg boots\n")
    assert run("links", "--places", places, "--out", links).returncode == 0
    done = run("categorize", queries, "--places", places, "--category-links", links)
    assert done.stdout.splitlines()[1].startswith("ugg boots,shoes,")
    assert "Beauty,Makeup,true" in run("links", "--topics").stdout
    refused = run("categorize", queries)
    assert (refused.returncode, "--places" in refused.stderr) == (2, True)


def test_a_table_s_blank_and_totals_rows_are_no_queries(tmp_path):
    (tmp_path / "q.csv").write_text("query,count\nmascara,3\n,\n,2\nTotal,5\n\n")
    places = pl.DataFrame({"place": ["a"], "category": ["Beauty"]})
    found = footfall.categorize(tmp_path / "q.csv", places=places, encoder="tfidf")
    assert found["query"].to_list() == ["mascara", None]
