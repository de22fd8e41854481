"""The ranker's items that are places, and that a visitor may not be offered."""

from collections.abc import Collection

import numpy as np
import polars as pl

from footfall.io.clock import Clock
from footfall.kernels import Ints
from footfall.recommend.catalogue import Catalogue
from footfall.recommend.knowledge import FACTS
from footfall.recommend.shops import item_limits
from footfall.venue.venue import Venue


def limits_of_places(items: list[str], venue: Venue, clock: Clock) -> pl.DataFrame:
    """An item with a place's id is that place. A plain number is, only if most items are places."""
    named = pl.DataFrame({"item": items}).filter(~pl.col("item").str.contains(r"^\d+$"))
    facts = named.with_columns(attribute=pl.lit("place"), value="item")
    return item_limits(items, facts, venue, clock)


class Withheld:
    """Items are known by their position in the ranker's list."""

    def __init__(self, items: list[str], limits: pl.DataFrame) -> None:
        self._catalogue = catalogue = Catalogue(items, FACTS.to_frame(), limits)
        self._sensitive = np.flatnonzero(catalogue.is_sensitive)
        self.sensitive = frozenset(items[code] for code in self._sensitive)
        self.is_any = bool(limits["item"].is_in(items).any())

    def at(self, time: int, been_to: Collection[str]) -> Ints:
        """Closed tenants, and the sensitive places but for these."""
        sensitive = self._sensitive
        if been_to:
            sensitive = np.setdiff1d(sensitive, self._catalogue.codes_of(been_to))
        return np.concatenate([sensitive, self._catalogue.closed_at(time)])
