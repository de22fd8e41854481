"""Visits to label."""

import polars as pl

from footfall.intent.evidence import Evidence
from footfall.intent.judge import labels_of

_LISTED = 12


def labelling_sheet(evidence: Evidence, probability: pl.Series, top: int) -> pl.DataFrame:
    """Visits that searched come first: a person has little to go on for the others.

    The model's own guess is left off, since it would sway whoever labels.
    """
    visits = evidence.visits.with_columns(
        is_silent=evidence.best_search["query"].is_null(), certainty=(probability - 0.5).abs()
    )
    visits = (
        visits.filter(labels_of(evidence).is_null())
        .sort("is_silent", "certainty", "visit")
        .head(top)
    )
    stays = evidence.activity.routes.join(visits, on="visit", how="semi", maintain_order="left")
    names = evidence.activity.venue.places.select(
        pl.coalesce("name", "category", "place")
    ).to_series()
    tables = {
        "searched_for": evidence.placed_searches.select("visit", text="query"),
        "went_to": stays.select("visit", text=names.gather(stays["place"])),
    }
    for name, table in tables.items():
        listed = table.group_by("visit").agg(
            pl.col("text").str.head(200).head(_LISTED).str.join("; ").alias(name)
        )
        visits = visits.join(listed, on="visit", how="left", maintain_order="left")
    sheet = visits.select(
        "visitor",
        pl.col("start").alias("time"),
        pl.lit(None, pl.String).alias("intentful"),
        *tables,
        minutes=(pl.col("dwell") / 60).round(),
    )
    return evidence.activity.decoded(sheet)
