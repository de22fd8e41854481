"""What `footfall categorize` and `footfall links` do."""

from typing import Any

import polars as pl

from footfall import progress
from footfall.io.reader import Reader
from footfall.io.sheet import Source
from footfall.options import SearchOptions
from footfall.semantics.matcher import Matcher
from footfall.semantics.queries import Queries, read_queries
from footfall.semantics.taxonomy import graph_with
from footfall.tables import SCHEMAS
from footfall.venue.places import venue_from_places
from footfall.venue.siting import Site
from footfall.wording import listed, quoted


def categorize(queries: Queries, *, places: Source, **options: Any) -> pl.DataFrame:
    """For each query, in order: the venue's best category, its score, and whether it is shopping.

    `queries` is a path or a frame with a query column, or a list of text.
    """
    chosen = SearchOptions.of(options)
    reader = Reader(chosen)
    texts = read_queries(queries, reader)
    matcher = _matcher(_read_shops(places, reader), chosen)
    if unlinked := matcher.links.filter(source="not linked")["category"].to_list():
        names = listed(map(quoted, unlinked), most=5)
        progress.note(f"Categories not understood: {names}. See `footfall links`.")
    return matcher.match(texts)


def link_categories(places: Source, **options: Any) -> pl.DataFrame:
    """How the venue is understood. Saved and edited, the table goes to `category_links`.

    A row without a place gives a category's topics. A row with one gives the category of a shop
    that came without.
    """
    chosen = SearchOptions.of(options)
    shops = _read_shops(places, Reader(chosen))
    matcher = _matcher(shops, chosen)
    guessed = matcher.shops.with_columns(shops["name"]).drop("topics")
    guessed = guessed.filter(pl.col("source").ne_missing("given"))
    guessed = guessed.with_columns(pl.col("source").fill_null("no guess"))
    rows = pl.concat([matcher.links, guessed], how="diagonal")
    return rows.select("place", "name", "category", "topics", "source")


def list_topics(**options: Any) -> pl.DataFrame:
    """The graph's departments and topics: what a category can be linked to."""
    graph = graph_with(SearchOptions.of(options).taxonomy or [], [])
    rows = [
        (t.department.name, t.name, t.department.shopping, ", ".join((t.terms + t.phrases)[:5]))
        for t in sorted(graph.topics, key=lambda topic: not topic.department.shopping)
    ]
    return pl.DataFrame(rows, ["department", "topic", "shopping", "examples"], orient="row")


def _matcher(shops: pl.DataFrame, options: SearchOptions) -> Matcher:
    matcher = Matcher(shops, options, may_fall_back=options.encoder is None)
    if matcher.fallback:
        progress.note(matcher.fallback)
    if not matcher.categories:
        progress.note("No place has a category, or a name that tells one. Add a category column.")
    return matcher


def _read_shops(places: Source, reader: Reader) -> pl.DataFrame:
    """Entrances, corridors and the shop across the street are not what the venue offers."""
    table = reader.read(places, SCHEMAS["places"])
    reader.finder.refuse_unmet_choices()
    site = Site([table])
    reader.settle(table, site.clock(reader.options.timezone or "UTC", [table], needs_zone=False))
    venue = venue_from_places(table, site)
    return venue.places.filter(kind="place").select("place", "name", "category")
