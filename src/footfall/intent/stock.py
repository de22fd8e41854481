"""Whether the venue has what a query asks for."""

import polars as pl

from footfall import progress
from footfall.intent.offer import Offer

OFFERED, LACKING, UNKNOWN, NOT_SHOPPING = "offered", "lacking", "unknown", "not shopping"
PRIVATE = "private"  # for a sensitive place: neither demand nor a gap
STOCK_UNKNOWN = (
    "Most places have no category that is understood, so what the venue lacks cannot be told. "
    "Give the places table a category column, or see footfall links."
)


def judged_queries(queries: pl.Series, offer: Offer) -> pl.DataFrame:
    """The matcher's answers, with an `outcome`, and `wanted`: the chance of being for here."""
    table = offer.matcher.match(queries).rename({"place": "tenant"}).with_columns(query=queries)
    is_shopping = pl.col("shopping") >= 0.5
    is_offered = is_shopping & (pl.col("offered") >= 0.5) & pl.col("category").is_not_null()
    unmet = table.filter(is_shopping, ~is_offered)["query"]
    if len(unmet) and not offer.knows_its_stock:
        progress.note(STOCK_UNKNOWN)
    table = table.with_columns(
        outcome=pl.when(is_offered)
        .then(pl.lit(OFFERED))
        .when(~is_shopping)
        .then(pl.lit(NOT_SHOPPING))
        .when(pl.col("query").is_in(offer.met_in_private(unmet).implode()))
        .then(pl.lit(PRIVATE))
        .otherwise(pl.lit(LACKING if offer.knows_its_stock else UNKNOWN))
    )
    taken_as_here = pl.col("outcome").is_in([PRIVATE, UNKNOWN])
    return table.with_columns(
        wanted=pl.col("shopping") * pl.when(taken_as_here).then(1.0).otherwise("offered"),
        category=pl.when(pl.col("outcome") == OFFERED).then("category"),
    )
