"""The places table as a knowledge base, and the limits that it puts on suggestions."""

import numpy as np
import polars as pl

from footfall import progress
from footfall.io.clock import Clock
from footfall.io.numbers import parse_flags
from footfall.kernels import Bools
from footfall.recommend.catalogue import LIMITS
from footfall.recommend.knowledge import FACTS
from footfall.tables import DAY
from footfall.venue.sensitive import has_sensitive_word
from footfall.venue.venue import Venue
from footfall.wording import listed

_AREAS_ACROSS = 6
_SOLD_AT = ("shop", "store", "place", "tenant", "venue", "seller")


def is_shop(venue: Venue) -> Bools:
    """Places that people go to: no doors or corridors, and no zones that only roll up."""
    places = venue.places
    holds_places = pl.col("place").is_in(places.filter(~pl.col("is_sensor"))["parent"].implode())
    is_roll_up = places.select(holds_places.fill_null(False) & pl.col("category").is_null())
    kept = venue.is_kind("place", "spot") & ~is_roll_up.to_series().to_numpy()
    kept &= ~venue.is_part_of_a_place
    # A sensor that covers no shop is somewhere to go only if the venue has nothing else.
    named = kept & ~places["is_sensor"].to_numpy()
    return np.asarray(named if named.any() else kept)


def shops_of_sensors(venue: Venue | None) -> dict[str, str]:
    if venue is None:
        return {}
    return dict(venue.places.filter(venue.is_part_of_a_place).select("place", "parent").rows())


def shop_facts(venue: Venue, shops: Bools) -> pl.DataFrame:
    private = venue.places.filter("sensitive")["place"].implode()
    described = _with_areas(venue.places.filter(shops)).select(
        "name",
        "category",
        "area",
        item="place",
        floor="floor " + pl.col("floor"),
        zone=pl.when(~pl.col("parent").is_in(private)).then("in " + pl.col("parent")),
    )
    facts = described.unpivot(index="item", variable_name="attribute").drop_nulls().cast(FACTS)
    tells_apart = pl.col("value").n_unique().over("attribute") > 1
    return facts.filter(tells_apart | (pl.col("attribute") == "name"))


def _with_areas(shops: pl.DataFrame) -> pl.DataFrame:
    """An area is a square of a grid, such as C4, and is named after a shop in it if it can be."""
    letter = _strip("x").replace_strict(dict(enumerate("ABCDEF")), return_dtype=pl.String)
    shops = shops.with_columns(square=pl.format("square {}{}", letter, _strip("y") + 1))
    is_landmark = pl.col("name").is_unique() & ~pl.col("sensitive") & pl.col("square").is_not_null()
    shops = shops.with_columns(landmark=pl.when(is_landmark).then("name"))
    return shops.with_columns(
        area=pl.coalesce("near " + pl.col("landmark").min().over("square"), "square")
    )


def _strip(axis: str) -> pl.Expr:
    """Strips with equal numbers of shops, so that areas are small where shops are dense."""
    return (
        (pl.col(axis).rank("min").cast(pl.Int64) - 1)
        * _AREAS_ACROSS
        // pl.col(axis).count().clip(1)
    )


def item_limits(items: list[str], facts: pl.DataFrame, venue: Venue, clock: Clock) -> pl.DataFrame:
    """A place's limits hold for it as an item, and for what is sold there alone."""
    opens, closes = (pl.col(end).cast(pl.Int64) * DAY for end in ("open_from", "open_until"))
    places = venue.places.select(
        "place",
        pl.col("sensitive").fill_null(False),
        opens=clock.from_wall(opens),
        closes=clock.from_wall(closes + DAY),
    )
    sold = facts.filter(pl.col("attribute").str.to_lowercase().is_in(_SOLD_AT))
    sold = sold.select("item", place="value")
    # A few product numbers may happen to be shop numbers too.
    if 2 * places["place"].is_in(items).sum() > len(items):
        sold = pl.concat([sold, places.select(item="place", place="place")])
    opens, closes = pl.col("opens"), pl.col("closes")
    limits = (
        sold.join(places, on="place")
        .group_by("item")
        .agg(
            pl.col("sensitive").all(),
            pl.when(~opens.has_nulls()).then(opens.min()),
            pl.when(~closes.has_nulls()).then(closes.max()),
        )
    )
    is_limited = pl.col("sensitive") | opens.is_not_null() | closes.is_not_null()
    return limits.filter(is_limited).sort("item").cast(LIMITS)


def described_limits(facts: pl.DataFrame) -> pl.DataFrame:
    """Items may be places. Their `sensitive` attribute decides, and else their category does."""
    attribute = pl.col("attribute").str.to_lowercase()
    said = facts.filter(attribute == "sensitive")
    categories = facts.filter(attribute == "category", has_sensitive_word(pl.col("value")))
    guessed = categories.join(said, on="item", how="anti")["item"].unique().sort()
    if len(guessed):
        progress.note(
            f"Kept from newcomers, since their category is sensitive: {listed(guessed, most=3)}. "
            "To decide otherwise, give an item the attribute sensitive, with yes or no."
        )
    item = pl.concat([guessed, said["item"].filter(parse_flags(said["value"]))])
    return item.to_frame().with_columns(sensitive=True, opens=None, closes=None).cast(LIMITS)
