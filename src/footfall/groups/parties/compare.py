"""People alone, in pairs and in larger parties."""

import polars as pl

from footfall.tables import DAY, HOUR
from footfall.visits.activity import Activity
from footfall.visits.tally import tally

LARGEST_LISTED = 5
COMPANY = ("alone", "pair", "larger")


def party_tables(activity: Activity, parties: pl.DataFrame) -> dict[str, pl.DataFrame]:
    sizes = parties.select("visit", size=pl.len().over("party").cast(pl.Int64))
    visits = (
        activity.counted_visits.join(sizes, on="visit", how="left", maintain_order="left")
        .with_columns(pl.col("size").fill_null(1).clip(upper_bound=LARGEST_LISTED))
        .with_columns(
            company=(pl.col("size") - 1).clip(upper_bound=2), hour=pl.col("wall") % DAY // HOUR
        )
    )
    steps = activity.routes.join(
        visits.select("visit", "company"), on="visit", maintain_order="left"
    )
    seen = steps.group_by("visit").agg(places=pl.col("place").n_unique())
    visits = visits.join(seen, on="visit", how="left", maintain_order="left")
    overall = _by(visits, "company")
    tables = {
        "party_sizes": _by(visits, "size"),
        "company": _named(overall),
        "company_places": activity.decoded(_shares(steps, "place", overall)),
    }
    if activity.calendar.is_dated:
        tables["company_hours"] = _shares(visits, "hour", overall)
    return tables


def _by(visits: pl.DataFrame, key: str) -> pl.DataFrame:
    figures = visits.group_by(key).agg(
        dwell_median=pl.col("dwell").median(), places_mean=pl.col("places").fill_null(0).mean()
    )
    table = tally(visits, key).drop("rows").join(figures, on=key, maintain_order="left")
    return table.with_columns(share=pl.col("visits") / visits.height)


def _shares(rows: pl.DataFrame, key: str, overall: pl.DataFrame) -> pl.DataFrame:
    """`share` is of the visits made in that company."""
    totals = overall.select("company", total="visits")
    table = tally(rows, "company", key).join(totals, on="company", maintain_order="left")
    return _named(
        table.with_columns(share=pl.col("visits") / pl.col("total")).drop("rows", "total")
    )


def _named(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(company=pl.Series(COMPANY).gather(table["company"]))
