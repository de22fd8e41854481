"""People alone, in pairs and in larger parties."""

from dataclasses import replace
from typing import TypeVar

import polars as pl

from footfall.tables import DAY, HOUR
from footfall.visits.activity import Activity, of_visits, places_seen
from footfall.visits.attendance import Attendance, Question
from footfall.visits.tally import tally

LARGEST_LISTED = 5
COMPANY = ("alone", "pair", "larger")

_Came = TypeVar("_Came", bound=Attendance)


def with_party_sizes(activity: _Came, parties: pl.DataFrame) -> _Came:
    """Each visit gains the `size` of its party and its kind of `company`, for measures to use."""
    sizes = parties.select("visit", size=pl.len().over("party").cast(pl.Int64))
    visits = (
        activity.coded_visits.join(sizes, on="visit", how="left", maintain_order="left")
        .with_columns(pl.col("size").fill_null(1).clip(upper_bound=LARGEST_LISTED))
        .with_columns(company=(pl.col("size") - 1).clip(upper_bound=2))
    )
    return replace(activity, coded_visits=visits)


def party_tables(activity: Attendance) -> dict[str, pl.DataFrame]:
    """From what `with_party_sizes` gives."""
    visits = activity.counted_visits.select(
        "visitor", "visit", "dwell", "size", "company", hour=pl.col("wall") % DAY // HOUR
    ).hstack(activity.measure(places_seen))
    overall = _by(visits, "company")
    tables = {
        "party_sizes": _by(visits, "size"),
        "company": _named(overall),
        "company_places": activity.decoded(_shares(activity.measure(_places), overall)),
    }
    if activity.calendar.is_dated:
        tables["company_hours"] = _shares(tally(visits, "company", "hour"), overall)
    return tables


def _places(activity: Activity) -> pl.DataFrame:
    steps = of_visits(activity.routes, activity.counted_visits, "company")
    return tally(steps, "company", "place")


MEASURES: list[Question] = [(_places,), (places_seen,)]


def _by(visits: pl.DataFrame, key: str) -> pl.DataFrame:
    figures = visits.group_by(key).agg(
        dwell_median=pl.col("dwell").median(), places_mean=pl.col("places").mean()
    )
    table = tally(visits, key).drop("rows").join(figures, on=key, maintain_order="left")
    return table.with_columns(share=pl.col("visits") / visits.height)


def _shares(counts: pl.DataFrame, overall: pl.DataFrame) -> pl.DataFrame:
    """`share` is of the visits made in that company."""
    totals = overall.select("company", total="visits")
    table = counts.join(totals, on="company", maintain_order="left")
    return _named(
        table.with_columns(share=pl.col("visits") / pl.col("total")).drop("rows", "total")
    )


def _named(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(company=pl.Series(COMPANY).gather(table["company"]))
