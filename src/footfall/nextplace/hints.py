"""What searches and companions say of where a visitor may go."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from footfall import progress
from footfall.io.ids import codes_among
from footfall.kernels import ints, ranges
from footfall.nextplace.steps import NO_HINTS, Hints, Steps, sealed
from footfall.options import SearchOptions
from footfall.venue.venue import Venue

if TYPE_CHECKING:
    from footfall.semantics.matcher import Matcher

TABLES = ("searches", "links", "parties")
_CATEGORIES_A_SEARCH = 3
_LEAST_SIMILARITY = 0.05
_LARGEST_PARTY = 8  # a coach party says little of its members' tastes
_COMPANION_STEPS = 20


class Searches:
    """Turns queries into the categories and the shops that they ask for."""

    def __init__(
        self, venue: Venue, options: SearchOptions, known: "Matcher | None" = None
    ) -> None:
        """`known` has the same options, and spares the work if it is for the same shops."""
        # Imported here, so that a log with no searches does not wait for the encoder's libraries.
        from footfall.semantics.matcher import Matcher

        shops = venue.places.filter(~pl.col("sensitive"), ~pl.col("is_sensor"), kind="place")
        shops = shops.select("place", "name", "category")
        if known is None or not known.places.equals(shops):
            known = Matcher(shops, options, may_fall_back=options.encoder is None)
        self._matcher = known
        found = venue.places.select("place").join(
            self._matcher.shops, on="place", how="left", maintain_order="left"
        )
        category = found["category"].fill_null(venue.places["category"])
        # With the categories that were corrected, or guessed from names.
        self.venue = replace(venue, places=venue.places.with_columns(category=category))

    def hints(self, made: pl.DataFrame, categories: Sequence[str]) -> pl.DataFrame:
        """From visitor, time and query."""
        targets = self._targets(made["query"].unique().sort(), categories)
        return made.join(targets, on="query").drop("query").with_columns(searched=True)

    def _targets(self, queries: pl.Series, categories: Sequence[str]) -> pl.DataFrame:
        """query, place, category, weight: a few rows for each of these distinct queries."""
        answers, similar = self._matcher.match(queries), self._matcher.similarities(queries)
        names = pl.Series(self._matcher.categories, dtype=pl.String)
        codes = ints(names.cast(pl.Enum(categories), strict=False)) + 1
        similar = similar * answers["shopping"].to_numpy()[:, None] * (codes > 0)
        nearest = np.argsort(-similar, axis=1, kind="stable")[:, :_CATEGORIES_A_SEARCH]
        row, column = np.repeat(np.arange(len(queries)), nearest.shape[1]), nearest.ravel()
        kinds = pl.DataFrame(
            {
                "query": queries.gather(row),
                "category": codes[column],
                "weight": similar[row, column],
            }
        )
        shops = answers.select("query", place=self.venue.codes(answers["place"]), weight=1.0)
        kinds, shops = kinds.filter(pl.col("weight") >= _LEAST_SIMILARITY), shops.drop_nulls()
        return pl.concat([shops, kinds], how="diagonal_relaxed").fill_null(-1)


def companion_hints(parties: pl.DataFrame, ids: pl.Series, steps: Steps) -> pl.DataFrame:
    """Once a party has left, each member knows the places where the others had been before it."""
    members = parties.select(
        "party",
        visitor=codes_among(parties["visitor"], ids),
        began=pl.col("time").min().over("party"),
        time=pl.col("end").max().over("party"),
    )
    if members.height and not members["visitor"].count():
        progress.note("No party's visitor is in the log. An analysis's own table has hashed ids.")
    members = members.filter(pl.len().over("party") <= _LARGEST_PARTY).drop_nulls()
    taken = pl.DataFrame({"visitor": steps.visitor, "began": steps.time}).with_row_index("last")
    members = members.sort("began").join_asof(
        taken, on="began", by="visitor", allow_exact_matches=False, check_sortedness=False
    )
    pairs = members.drop("last").join(members.select("party", "last", other="visitor"), on="party")
    pairs = pairs.drop_nulls().filter(pl.col("visitor") != pl.col("other"))
    stop = ints(pairs["last"]) + 1
    first = np.searchsorted(steps.visitor, ints(pairs["other"]))
    pair, step = ranges(np.maximum(first, stop - _COMPANION_STEPS), stop)
    known = pairs[pair].select("visitor", "time", place=steps.place[step])
    return known.unique().with_columns(category=pl.lit(-1, pl.Int64), weight=1.0, searched=False)


def as_hints(parts: Sequence[pl.DataFrame]) -> Hints:
    if not parts:
        return NO_HINTS
    rows = pl.concat([part.select(Hints._fields) for part in parts], how="vertical_relaxed")
    columns = zip(rows.sort(Hints._fields), NO_HINTS, strict=True)
    return sealed(Hints._make(np.array(column, kind.dtype) for column, kind in columns))
