import polars as pl
import pytest

from footfall.errors import InputError
from footfall.options import SearchOptions
from footfall.semantics.choice import DEFAULT_MODEL
from footfall.semantics.matcher import Matcher

SHOPS = [
    ("1", "Zara", "Ladies fashion"),
    ("2", "Foot Locker", "shoes"),
    ("3", "Oasis", "Ladies fashion"),
    ("4", "Boots", "chemist"),
    ("5", "Sephora", "cosmetics"),
    ("6", "Apple", "electronics"),
    ("7", "Bean There", "Coffee Shop"),
    ("8", "Starbucks", None),
    ("9", "Harbour Books", None),
    ("10", "Zorblax", None),
    ("11", "Unit 4", None),
    ("12", None, "Toys, Games & Baby"),
]


@pytest.fixture(scope="session")
def shops():
    return pl.DataFrame(SHOPS, ["place", "name", "category"], orient="row")


@pytest.fixture(scope="session")
def model(shops):
    try:
        Matcher(shops, SearchOptions(encoder=DEFAULT_MODEL))
    except InputError as problem:
        pytest.skip(f"the sentence model cannot be had: {problem}")
    return DEFAULT_MODEL


@pytest.fixture(scope="session", params=["tfidf", "model"])
def encoder(request):
    return "tfidf" if request.param == "tfidf" else request.getfixturevalue("model")


@pytest.fixture(scope="session")
def matcher(shops, encoder):
    return Matcher(shops, SearchOptions(encoder=encoder))
