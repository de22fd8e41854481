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
from footfall.visits.counts import count_of, visits_by_day
from footfall.visits.tally import added, tally

_SCALE = 10_000  # makes a probability a whole number
_IS_OFFERED = pl.col("outcome") == OFFERED
_COUNTS = pl.len().alias("searches"), pl.col("person").n_unique().alias("visitors")


class Outcome(NamedTuple):
    """What the search tables need of the stays, for a part of the visitors or for all."""

    hours: pl.DataFrame  # see `_hours`
    placed_searches: pl.DataFrame
    shopped: pl.DataFrame  # category, visits, visitors

    @classmethod
    def of(cls, evidence: Evidence, verdicts: pl.DataFrame) -> "Outcome":
        shopped = evidence.matching_stays.group_by("category").agg(
            visits=pl.col("visit").n_unique(), visitors=pl.col("visitor").n_unique()
        )
        return cls(_hours(evidence, verdicts), evidence.placed_searches, shopped)

    @classmethod
    def joined(cls, parts: Iterable["Outcome"]) -> "Outcome":
        hours, placed, shopped = zip(*parts, strict=True)
        return cls(added(hours), pl.concat(placed), added(shopped))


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
        tables["intent_hours"] = _by_hour(found.hours)
    return tables


def _busiest(table: pl.DataFrame) -> pl.DataFrame:
    return table.sort("searches", table.columns[0], descending=[True, False])


def _demand(wishes: Wishes, activity: Attendance, found: Outcome) -> pl.DataFrame:
    """Supply is floor area where all shops are drawn, and otherwise the number of shops."""
    last_day = visits_by_day(activity)["day"].tail(1)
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
        visited=pl.col("visits") / count_of(activity),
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


def _hours(evidence: Evidence, verdicts: pl.DataFrame) -> pl.DataFrame:
    """Everyone by hour of arrival, and `searchers` again. The total is of probabilities, scaled."""
    visits = evidence.visits.select(
        "visitor",
        "visit",
        hour=pl.col("wall") % DAY // HOUR,
        scaled=(verdicts["probability"] * _SCALE).round(),
    )
    return pl.concat(
        tally(rows, "hour", total="scaled").with_columns(searchers=searchers)
        for searchers, rows in ((False, visits), (True, visits.filter(verdicts["searched"])))
    )


def _by_hour(hours: pl.DataFrame) -> pl.DataFrame:
    """Mean probabilities, so that no threshold is needed."""
    mean, counts = pl.col("total") / pl.col("visits") / _SCALE, pl.col("visits", "visitors")
    everyone = hours.filter(~pl.col("searchers")).select("hour", counts, intentful=mean)
    own = hours.filter("searchers").select("hour", searchers="visitors", intentful_searchers=mean)
    table = everyone.join(own, on="hour", how="left").sort("hour")
    return table.with_columns(pl.col("searchers").fill_null(0))
