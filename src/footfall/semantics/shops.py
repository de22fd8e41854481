"""A category for every shop: the one given, the user's correction, or a guess from its name."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from footfall import progress
from footfall.semantics import links
from footfall.semantics.corrections import Corrections
from footfall.semantics.encoder import Encoder, sure_topics
from footfall.semantics.text import Words, tidy, words
from footfall.wording import listed, quoted

_NAMES_A_STEP = 1_000
_NUMBERED = r"(?i)^(unit|shop|store|zone|area|room|lot|kiosk|stall|place)?[\W_]*\w?\d+\w?$"
# An id stands in for a missing name only if it reads as one: "Starbucks", and not "unit-12".
_NAME = pl.coalesce("name", pl.when(~pl.col("place").str.contains(r"\d|^.{0,2}$")).then("place"))


def with_categories(
    places: pl.DataFrame, corrections: Corrections, encoder: Encoder
) -> pl.DataFrame:
    """Place, name, category and source."""
    shops = places.select(pl.col("place", "name", "category").cast(pl.String))
    category = pl.when(pl.col("category").str.contains(r"\S")).then("category")
    shops = shops.with_columns(name=_NAME, category=category)
    own = shops["category"].drop_nulls().unique().sort().to_list()
    to_guess = pl.col("category").is_null() & ~pl.col("name").str.contains(_NUMBERED)
    names = shops.filter(to_guess)["name"].unique(maintain_order=True).to_list()
    guesses = dict(zip(names, _guess(names, own, encoder), strict=True))
    guess = pl.col("name").replace_strict(guesses, default=None, return_dtype=pl.String)
    given = pl.when(pl.col("category").is_not_null()).then(pl.lit("given"))
    source = given.when(guess.is_not_null()).then(pl.lit("from its name"))
    shops = shops.with_columns(category=pl.coalesce("category", guess), source=source)
    return _corrected(shops, corrections)


def _corrected(shops: pl.DataFrame, corrections: Corrections) -> pl.DataFrame:
    if unknown := sorted(set(corrections.categories).difference(shops["place"])):
        progress.note(
            f"Corrected, but not among the shops: {listed(map(quoted, unknown), most=5)}."
        )
    category = pl.col("place").replace_strict(
        corrections.categories, default=pl.col("category"), return_dtype=pl.String
    )
    is_changed = category.ne_missing(pl.col("category"))
    source = pl.when(is_changed).then(pl.lit("corrected")).otherwise("source")
    return shops.with_columns(category=category, source=source)


def _guess(names: Sequence[str], own: list[str], encoder: Encoder) -> list[str | None]:
    """One of the venue's own categories where one fits, and else the graph's department."""
    if not names:
        return []
    graph = encoder.graph
    claims = np.array([links.link(category, encoder).strengths for category in own])
    categories: list[str | None] = [
        own[claims[:, number].argmax()]
        if own and claims[:, number].max() > links.CARRIED
        else topic.department.name
        for number, topic in enumerate(graph.topics)
    ]
    found: list[int | None] = []
    for first in range(0, len(names), _NAMES_A_STEP):
        progress.step("Guessing categories from shops' names", first, len(names))
        found += _topics([tidy(name) for name in names[first : first + _NAMES_A_STEP]], encoder)
    return [None if topic is None else categories[topic] for topic in found]


def _topics(names: list[str], encoder: Encoder) -> list[int | None]:
    graph, reading = encoder.graph, encoder.read(names)
    found: list[int | None] = []
    for name, votes, sure in zip(names, reading.votes, sure_topics(reading, graph), strict=True):
        if stated := _stated(words(name), encoder):
            found.append(stated[votes[stated].argmax()])
        else:
            found.append(sure if sure is not None and graph.is_shopping[sure] else None)
    return found


def _stated(name: Words, encoder: Encoder) -> list[int]:
    """The topics of a known brand, or of the trade that the name states: "Kim's Bakery"."""
    graph = encoder.graph
    whole = encoder.spotter.called(name)
    if brands := [e.topic for e in whole if e.kind == "brand" and graph.is_shopping[e.topic]]:
        return brands
    for stop in range(len(name), 0, -1):
        for start in range(max(0, stop - 3), stop):
            part = name[start:stop]
            if part in graph.topics_called or part in graph.departments_called:
                claimed = links.called(part, graph) > links.CARRIED
                # "Bank" is a trade, but "Bank Street Books" and "World of Toys" are shops.
                if stop == len(name) or graph.is_shopping[claimed].any():
                    return list(map(int, np.flatnonzero(claimed)))
    return []
