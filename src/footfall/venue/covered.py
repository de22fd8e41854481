"""What a sensor stands for, going by where it hangs and the places it covers."""

import polars as pl

from footfall.venue.locate import in_polygons
from footfall.venue.venue import Venue
from footfall.wording import listed

_ONE_PLACE_SHARE = 2 / 3
_NAMED_PLACES = 2


def described(venue: Venue) -> pl.DataFrame:
    """The places, with a name, category, kind and parent for each sensor that lacks them."""
    sensors = venue.places.filter("is_sensor", kind="place")
    code = pl.Series(in_polygons(venue, sensors.select("x", "y", "floor")))
    hosts = venue.places.select(pl.col("place", "kind").gather(code.set(code < 0, None))).select(
        sensor=sensors["place"], host="place", in_passage=pl.col("kind") != "place"
    )
    covered = (
        venue.coverage.join(venue.places, on="place", maintain_order="left")
        .join(hosts, on="sensor", maintain_order="left")
        .filter(kind="place")
        .with_columns(weight=pl.col("area").clip(1.0))  # a point has no area, but it counts
        .with_columns(pl.col("weight") / pl.col("weight").sum().over("sensor"))
    )
    found = hosts.join(_by_sensor(covered), on="sensor", how="left").rename({"sensor": "place"})
    in_passage = pl.col("in_passage").fill_null(False)
    near = pl.col("near").map_elements(lambda names: listed(names) or None, pl.String)
    return (
        venue.places.join(found, on="place", how="left", maintain_order="left")
        .with_columns(
            name=pl.coalesce("name", pl.format("{} (by {})", "place", near)),
            category=pl.coalesce("category", pl.when(~in_passage).then("main_category")),
            kind=pl.when(in_passage).then(pl.lit("corridor")).otherwise("kind"),
            parent=pl.coalesce("parent", "within"),
            sensitive=pl.col("sensitive") | (pl.col("secret") & ~in_passage).fill_null(False),
        )
        .select(venue.places.columns)
    )


def _by_sensor(covered: pl.DataFrame) -> pl.DataFrame:
    public, weight = ~pl.col("sensitive"), pl.col("weight")
    # A sensor outlasts tenants, and one in a hall hears the hall, however near a shop is.
    lasting = pl.col("open_from").is_null() & pl.col("open_until").is_null()
    hangs_there = (pl.col("place") == pl.col("host")) | (pl.col("area") == 0)
    names = pl.coalesce("name", "place").filter(public).unique(maintain_order=True)
    by_category = pl.when(public & pl.col("category").is_not_null()).then(
        weight.sum().over("sensor", "category")
    )
    return (
        covered.with_columns(by_category=by_category)
        .group_by("sensor")
        .agg(
            near=names.head(_NAMED_PLACES),
            within=pl.col("place").filter(lasting, hangs_there, weight >= _ONE_PLACE_SHARE).first(),
            secret=weight.filter(~public).sum() > 0.5,
            main_category=pl.col("category").get(pl.col("by_category").arg_max()),
        )
    )
