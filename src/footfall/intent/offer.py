"""What a venue offers: its shops' categories, and how far each place stands for each."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from footfall.kernels import Floats, Ints, frozen, ints, kernel
from footfall.options import SearchOptions
from footfall.semantics.matcher import Matcher
from footfall.venue.sensitive import has_sensitive_word
from footfall.venue.venue import FLOOR_METRES, Venue

_CANDIDATES, _LISTED = 10, 5


def is_there(days: pl.Series) -> pl.Expr:
    """Whether a place's tenancy overlaps the span of these days. True for a log with no dates."""
    first, last = (pl.lit(day, pl.Date) for day in (days.min(), days.max()))
    return ((pl.col("open_from") <= last) & (pl.col("open_until") >= first)).fill_null(True)


class Offer:
    """Of the shops that were there on any of the `days`."""

    def __init__(self, venue: Venue, options: SearchOptions, days: pl.Series) -> None:
        self.venue, self._options = venue, options
        places = venue.places.with_columns(
            code=pl.int_range(pl.len()), is_zone=pl.Series(venue.tree.last > venue.tree.first)
        )
        # An id such as "shoes" is a name too, but a sensor's is not.
        is_shop = (
            pl.col("category").is_not_null() | pl.col("name").is_not_null() | ~pl.col("is_zone")
        )
        shops = places.filter(is_shop, is_there(days), ~pl.col("is_sensor"), kind="place")
        self._sensitive = shops.filter("sensitive").select("place", "name", "category")
        shops = shops.filter(~pl.col("sensitive"))
        described = shops.select("place", "name", "category")
        self.matcher = Matcher(described, options, may_fall_back=options.encoder is None)
        found = self.matcher.shops.select("place", "category").drop_nulls()
        self.shops = shops.drop("category").join(found, on="place", maintain_order="left")
        self.weights = self._weights(places)
        understood = self.matcher.shops["topics"].count()
        self.knows_its_stock = understood > 0 and 2 * understood >= shops.height

    def met_in_private(self, queries: pl.Series) -> pl.Series:
        """Those that a sensitive place answers. It is matched apart, so that no result names it."""
        is_met = pl.select(has_sensitive_word(pl.lit(queries))).to_series()
        if len(queries) and self._sensitive.height:
            is_met |= self._private_matcher.match(queries)["offered"] >= 0.5
        return queries.filter(is_met)

    @cached_property
    def _private_matcher(self) -> Matcher:
        options = replace(self._options, category_links=None)
        return Matcher(self._sensitive, options, may_fall_back=options.encoder is None)

    def _weights(self, places: pl.DataFrame) -> pl.DataFrame:
        """place (code), category, weight. A sensor takes the categories that its cell overlaps."""
        own = self.shops.select("code", "category", weight=pl.lit(1.0))
        coverage = self.venue.coverage.with_columns(weight=pl.col("area").clip(1.0))
        is_inner = ~pl.col("place").is_in(
            places.filter(~pl.col("is_sensor"))["parent"].implode()
        ).fill_null(False)
        coverage = coverage.filter(is_inner).with_columns(
            pl.col("weight") / pl.col("weight").sum().over("sensor")
        )
        covered = coverage.join(self.shops.select("place", "category"), on="place")
        covered = covered.with_columns(code=self.venue.codes(covered["sensor"]))
        is_part = self.venue.is_part_of_a_place
        parts = pl.DataFrame(
            {"part": np.flatnonzero(is_part), "code": self.venue.tree.parent[is_part]}
        )
        return pl.concat(
            [
                own,
                parts.join(own, on="code").select(
                    code="part", category="category", weight="weight"
                ),
                covered.filter(~is_part[ints(covered["code"])])
                .group_by("code", "category")
                .agg(pl.col("weight").sum()),
            ]
        ).rename({"code": "place"})

    def nearest_shops(self, wants: pl.DataFrame) -> pl.Series:
        """For each row (origin, category, tenant, day): ids of open shops, its tenant first."""
        asked = wants.select("origin", "category").drop_nulls("category").unique()
        lists = [
            self._by_distance(origins, self.shops.filter(category=category))
            for (category,), origins in asked.group_by("category")
        ]
        near = pl.concat([asked.clear().with_columns(shop=pl.lit(0, pl.Int64)), *lists])
        rows = wants.with_row_index("row")
        named = rows.select("row", "day", shop=self.venue.codes(rows["tenant"])).drop_nulls("shop")
        others = rows.join(
            near, on=["origin", "category"], nulls_equal=True, maintain_order="left_right"
        )
        shops = pl.concat([named, others.select(named.columns)])
        first, last = (edge[ints(shops["shop"])] for edge in self.venue.tenancies)
        day = ints(shops["day"])
        shops = shops.filter((day < 0) | ((first <= day) & (day <= last)))
        shops = shops.with_columns(shops=self.venue.places["place"].gather(shops["shop"]))
        listed = shops.group_by("row").agg(
            pl.col("shops").unique(maintain_order=True).head(_LISTED)
        )
        return rows.join(listed, on="row", how="left", maintain_order="left")["shops"].fill_null([])

    def _by_distance(self, origins: pl.DataFrame, shops: pl.DataFrame) -> pl.DataFrame:
        here = self.venue.places.select(pl.col("x", "y", "floor").gather(origins["origin"]))
        both = pl.concat([here, shops.select(here.columns)])
        points = both.with_columns(pl.col("floor").rank("dense").fill_null(0).cast(pl.Float64))
        nearest = ints(shops["code"])[_nearest(frozen(points.to_numpy()), here.height)]
        return origins[np.repeat(np.arange(origins.height), nearest.shape[1])].with_columns(
            shop=nearest.ravel()
        )


@kernel
def _nearest(points: Floats, origins: int) -> Ints:
    """For each of the first points (x, y, floor), the nearest among the others, in order."""
    count = min(_CANDIDATES, len(points) - origins)
    nearest, best = np.empty((origins, count), np.int64), np.empty(count)
    for origin in range(origins if count else 0):
        best[:] = np.inf
        for shop in range(origins, len(points)):
            east, north = points[shop, 0] - points[origin, 0], points[shop, 1] - points[origin, 1]
            metres = np.sqrt(east * east + north * north)
            metres = 1e9 if np.isnan(metres) else metres
            metres += FLOOR_METRES * (points[shop, 2] != points[origin, 2])
            if metres < best[-1]:
                at = count - 1
                while at and metres < best[at - 1]:
                    best[at], nearest[origin, at] = best[at - 1], nearest[origin, at - 1]
                    at -= 1
                best[at], nearest[origin, at] = metres, shop - origins
    return nearest
