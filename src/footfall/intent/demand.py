"""What visitors search for, against what the venue has."""

from collections.abc import Iterable
from typing import NamedTuple

import polars as pl
import shapely

from footfall.intent.evidence import Evidence, Wishes
from footfall.intent.offer import is_there
from footfall.intent.stock import LACKING, OFFERED
from footfall.tables import DAY, HOUR
from footfall.visits.attendance import Attendance
from footfall.visits.tally import added

_IS_OFFERED = pl.col("outcome") == OFFERED
_COUNTS = pl.len().alias("searches"), pl.col("person").n_unique().alias("visitors")


class Outcome(NamedTuple):
    """What the search tables need of the stays, for a part of the visitors or for all."""

    verdicts: pl.DataFrame
    placed_searches: pl.DataFrame
    shopped: pl.DataFrame  # category, visits, visitors

    @classmethod
    def of(cls, evidence: Evidence, verdicts: pl.DataFrame) -> "Outcome":
        shopped = evidence.matching_stays.group_by("category").agg(
            visits=pl.col("visit").n_unique(), visitors=pl.col("visitor").n_unique()
        )
        return cls(verdicts, evidence.placed_searches, shopped)

    @classmethod
    def joined(cls, parts: Iterable["Outcome"]) -> "Outcome":
        verdicts, placed, shopped = zip(*parts, strict=True)
        return cls(pl.concat(verdicts), pl.concat(placed), added(shopped))


def search_tables(wishes: Wishes, activity: Attendance, found: Outcome) -> dict[str, pl.DataFrame]:
    searches = wishes.searches
    about = pl.col("outcome", "category", "department", "topic", "shopping", "offered").first()
    tables = {
        "search_outcomes": _busiest(searches.group_by("outcome").agg(*_COUNTS)),
        "queries": _busiest(searches.group_by("query").agg(*_COUNTS, about)),
        "unmet_demand": _busiest(
            searches.filter(outcome=LACKING).group_by("topic", "department").agg(*_COUNTS)
        ),
        "demand": _demand(wishes, activity, found),
    }
    if activity.calendar.is_dated:
        tables["intent_hours"] = _by_hour(activity, found.verdicts)
    return tables


def _busiest(table: pl.DataFrame) -> pl.DataFrame:
    return table.sort("searches", table.columns[0], descending=[True, False])


def _demand(wishes: Wishes, activity: Attendance, found: Outcome) -> pl.DataFrame:
    """Supply is floor area where all shops are drawn, and otherwise the number of shops."""
    last_day = activity.coded_visits["day"].top_k(1)
    shops, venue = wishes.offer.shops.filter(is_there(last_day)), wishes.offer.venue
    area = pl.Series(
        shapely.area(venue.shapes[shops["code"].to_numpy()]), dtype=pl.Float64
    ).fill_nan(None)
    supply = (
        shops.with_columns(area=area)
        .group_by("category")
        .agg(shops=pl.len(), area=pl.col("area").sum())
    )
    size = "shops" if area.has_nulls() else "area"
    asked = wishes.searches.filter(_IS_OFFERED).group_by("category").agg(*_COUNTS)
    followed = (
        found.placed_searches.filter(_IS_OFFERED)
        .group_by("category")
        .agg(
            in_visits=pl.len(),
            in_visit_visitors=pl.col("person").n_unique(),
            followed=pl.col("followed").mean(),
        )
    )
    anyone = found.shopped.select(
        "category",
        visited=pl.col("visits") / activity.counted_visits.height,
        visited_by="visitors",
    )
    table = supply.join(asked, on="category", how="full", coalesce=True)
    for other in (followed, anyone):
        table = table.join(other, on="category", how="left")
    table = table.with_columns(
        pl.col(
            "shops",
            "searches",
            "visitors",
            "in_visits",
            "in_visit_visitors",
            "visited",
            "visited_by",
        ).fill_null(0)
    )
    return _busiest(
        table.with_columns(
            demand_share=(pl.col("searches") / pl.col("searches").sum()).fill_nan(None),
            supply_share=(pl.col(size) / pl.col(size).sum()).fill_null(0),
            area=pl.when(size == "area").then("area"),
        )
    )


def _by_hour(activity: Attendance, verdicts: pl.DataFrame) -> pl.DataFrame:
    """Mean probabilities, so that no threshold is needed."""
    visits = activity.counted_visits.select("visitor", hour=pl.col("wall") % DAY // HOUR).hstack(
        verdicts.select("probability", "searched")
    )
    return (
        visits.group_by("hour")
        .agg(
            visits=pl.len(),
            visitors=pl.col("visitor").n_unique(),
            intentful=pl.col("probability").mean(),
            searchers=pl.col("visitor").filter("searched").n_unique(),
            intentful_searchers=pl.col("probability").filter("searched").mean(),
        )
        .sort("hour")
    )
