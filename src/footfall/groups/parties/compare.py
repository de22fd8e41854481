"""People alone, in pairs and in larger parties."""

from typing import TypeVar

import polars as pl

from footfall.tables import DAY, HOUR
from footfall.visits.activity import Activity, of_visits
from footfall.visits.attendance import Attendance, Question
from footfall.visits.counts import dwell_counts, dwell_figures, with_places_seen
from footfall.visits.tally import tally

LARGEST_LISTED = 5
COMPANY = ("alone", "pair", "larger")
_KEYS = ("size", "company")

_Came = TypeVar("_Came", bound=Attendance)


def with_party_sizes(activity: _Came, parties: pl.DataFrame) -> _Came:
    """Visits in company gain the `size` of their party, for the measures here."""
    return activity.joined(parties.select("visit", size=pl.len().over("party").cast(pl.Int64)))


def party_tables(activity: Attendance) -> dict[str, pl.DataFrame]:
    """From what `with_party_sizes` gives."""
    overall = _by(activity, "company")
    tables = {
        "party_sizes": _by(activity, "size"),
        "company": _named(overall),
        "company_places": activity.decoded(_shares(activity.measure(_places), overall)),
    }
    if activity.calendar.is_dated:
        tables["company_hours"] = _shares(activity.measure(_hours), overall)
    return tables


def _sized(visits: pl.DataFrame) -> pl.DataFrame:
    size = pl.col("size").fill_null(1)
    return visits.with_columns(size.clip(1, LARGEST_LISTED), company=(size - 1).clip(0, 2))


def _counts(activity: Activity) -> pl.DataFrame:
    """By size, and by company, in one frame. The total is of places seen."""
    visits = _sized(with_places_seen(activity))
    return pl.concat([tally(visits, key, total="places") for key in _KEYS], how="diagonal")


def _dwells(activity: Activity, key: str) -> pl.DataFrame:
    return dwell_counts(_sized(activity.counted_visits), key)


def _places(activity: Activity) -> pl.DataFrame:
    steps = of_visits(activity.routes, _sized(activity.counted_visits), "company")
    return tally(steps, "company", "place")


def _hours(activity: Activity) -> pl.DataFrame:
    visits = _sized(activity.counted_visits).with_columns(hour=pl.col("wall") % DAY // HOUR)
    return tally(visits, "company", "hour")


MEASURES: list[Question] = [(_counts,), (_places,), (_hours,), *((_dwells, key) for key in _KEYS)]


def _by(activity: Attendance, key: str) -> pl.DataFrame:
    dwells = dwell_figures(activity.measure(_dwells, key), key)
    counts = activity.measure(_counts).drop_nulls(key)
    return counts.join(dwells, on=key, how="left", maintain_order="left").select(
        *(key, "visits", "visitors", "dwell_median"),
        places_mean=pl.col("total") / pl.col("visits"),
        share=pl.col("visits") / pl.col("visits").sum(),
    )


def _shares(counts: pl.DataFrame, overall: pl.DataFrame) -> pl.DataFrame:
    """`share` is of the visits made in that company."""
    totals = overall.select("company", total="visits")
    table = counts.join(totals, on="company", maintain_order="left")
    return _named(
        table.with_columns(share=pl.col("visits") / pl.col("total")).drop("rows", "total")
    )


def _named(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(company=pl.Series(COMPANY).gather(table["company"]))
