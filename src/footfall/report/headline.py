"""The numbers and sentences that come first."""

import calendar
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from footfall.report.facts import Facts
from footfall.report.privacy import ENOUGH
from footfall.tables import MIN_VISITORS
from footfall.visits.activity import Activity
from footfall.wording import day, duration, listed, percent

_SURE_VISITS = 30  # below this a median or a lift is mostly luck


class Tile(NamedTuple):
    value: str
    label: str
    note: str


def tiles(facts: Facts) -> Iterator[Tile]:
    figures, unit = facts.summary, facts.unit
    if figures["people"] is not None:
        yield Tile(f"{figures['people']:,}", "Visits by people", "calibrated by the door counter")
    yield Tile(
        f"{figures['visits']:,}", "Visits", f"by {unit}" + ", not people" * (not facts.is_of_an_app)
    )
    yield Tile(f"{figures['visitors']:,}", "Visitors", f"distinct {unit}")
    if _measured_visitors(facts, "dwell"):
        yield Tile(duration(figures["dwell_median"]), "Typical visit", "the median")
    if figures["return_rate"] is not None and _measured_visitors(facts, "returning"):
        yield Tile(percent(figures["return_rate"]), "Returning", "within 30 days; a lower bound")
    if figures["capture_rate"] is not None and figures["passers_by"] >= MIN_VISITORS:
        yield Tile(
            percent(figures["capture_rate"]), "Capture rate", "of those who came near, came in"
        )


def _measured_visitors(facts: Facts, column: str) -> bool:
    return facts.activity.measure(_known).filter(ENOUGH, column=column).height > 0


def _known(activity: Activity) -> pl.DataFrame:
    """How many visitors have a value in each column."""
    return pl.concat(
        activity.counted_visits.select(
            column=pl.lit(name),
            visitors=pl.col("visitor").filter(pl.col(name).is_not_null()).n_unique(),
        )
        for name in ("dwell", "returning")
    )


def findings(facts: Facts) -> Iterator[str]:
    """In the order of the sections."""
    for make in (_best_places, _last_week, _busiest_time, _pairing, _company):
        yield from make(facts)


def _busiest_time(facts: Facts) -> Iterator[str]:
    if "daily" in facts.tables and facts.tables["daily"].height >= 7:
        slots = (
            facts.tables["weekday_hours"].filter(ENOUGH).sort("visits_per_day", "weekday", "hour")
        )
        for weekday, hour in slots.select("weekday", "hour").tail(1).rows():
            name = calendar.day_name[weekday - 1]
            yield f"The busiest hour of the week is {name} from {hour:02}:00 to {hour + 1:02}:00."
    elif (peak := facts.tables["occupancy"]["peak"].to_numpy().max(initial=0)) >= MIN_VISITORS:
        yield f"At the busiest moment {peak:,} {facts.unit} were present at once."


def _last_week(facts: Facts) -> Iterator[str]:
    if "weekly" not in facts.tables:
        return
    for week in shown_weeks(facts.tables["weekly"]).tail(1).rows(named=True):
        changes = [
            f"{abs(change):.0%} {'more' if change > 0 else 'fewer'} than {then}"
            if round(100 * change)
            else f"about as many as {then}"
            for change, then in (
                (week["week_change"], "the week before"),
                (week["year_change"], "a year earlier"),
            )
            if change is not None
        ]
        if changes:
            visits = f"{week['visits']:,} visits"
            yield f"The week of {day(week['week'])} had {visits}, {listed(changes)}."


def shown_weeks(weeks: pl.DataFrame) -> pl.DataFrame:
    """A change against a hidden week would give that week's figure away."""
    changes = (
        pl.when(pl.col(f"{back}_before_visitors") >= MIN_VISITORS).then(f"{back}_change")
        for back in ("week", "year")
    )
    return (
        weeks.filter(ENOUGH)
        .with_columns(changes)
        .drop("week_before_visitors", "year_before_visitors")
    )


def _best_places(facts: Facts) -> Iterator[str]:
    places = facts.destinations
    if places.height < 2:
        return
    top = places.row(0, named=True)
    what = "commonest stop" if top["kind"] == "spot" else "most visited place"
    yield f"The {what} is {top['place']}, in {percent(top['share'])} of visits."
    steady = places.filter(pl.col("visits") >= _SURE_VISITS).drop_nulls("dwell_median")
    for place, dwell in (
        steady.sort("dwell_median", "place").select("place", "dwell_median").tail(1).rows()
    ):
        busier = "Of the busier places, stays" if steady.height < places.height else "Stays"
        yield f"{busier} are longest at {place}, typically {duration(dwell)}."


def strongest_pairs(facts: Facts) -> pl.DataFrame:
    """But for a shop and a sensor that covers it, which may be one stay heard twice."""
    pairs, covered = facts.tables["together"], facts.tables["sensor_coverage"]
    for sides in (["place", "other"], ["other", "place"]):
        pairs = pairs.join(
            covered, left_on=sides, right_on=["sensor", "place"], how="anti", maintain_order="left"
        )
    pairs = facts.named(pairs, "place", "other")
    real = facts.destinations.filter(kind="place")["place"].implode()
    pairs = pairs.filter(
        pl.col("place").is_in(real), pl.col("other").is_in(real), pl.col("lift") > 1
    )
    floor = min(_SURE_VISITS, pairs["visitors"].quantile(0.9) or 0)
    return pairs.filter(pl.col("visitors") >= floor).sort(
        "lift", descending=True, maintain_order=True
    )


def _pairing(facts: Facts) -> Iterator[str]:
    pairs = strongest_pairs(facts).filter(pl.col("lift") >= 1.5, pl.col("visitors") >= _SURE_VISITS)
    for place, other, lift in pairs.select("place", "other", "lift").head(1).rows():
        yield f"{place} and {other} are visited together {lift:.1f} times as often as by chance."


def _company(facts: Facts) -> Iterator[str]:
    in_company = facts.tables["party_sizes"].filter(ENOUGH, pl.col("size") > 1)
    if (share := float(in_company["share"].sum())) >= 0.01 and not facts.is_of_an_app:
        yield f"At least {percent(share)} of visits are made in company."
