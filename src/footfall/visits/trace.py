"""All that follows from a visitor's own rows, and so can be found for any share of the visitors."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from footfall import progress
from footfall.inputs import Inputs
from footfall.kernels import Ints, ints
from footfall.venue.venue import Venue
from footfall.visits import entrances
from footfall.visits.activity import LENGTH
from footfall.visits.calendar import Calendar
from footfall.visits.observe import Observed, observe
from footfall.visits.rules import Rules
from footfall.visits.runs import find_runs, visit_of_rows
from footfall.visits.stays import checkin_stays, find_stays


@dataclass(frozen=True)
class Trace:
    """`runs` are visits and passes. Beside their times and doors they have the number of their
    rows in each log, and `first_seen` and `last_seen`, which take in rows outside.
    """

    runs: pl.DataFrame
    stays: pl.DataFrame  # visit, place, start, end
    heard: pl.DataFrame
    fixes: pl.DataFrame | None
    claims: Ints  # microseconds that each place's rows claimed, and that others claimed too
    visitor_ids: pl.Series
    venue: Venue


def find_trace(inputs: Inputs, calendar: Calendar, rules: Rules) -> Trace:
    observed = observe(inputs, calendar, rules)
    sightings, venue = observed.sightings, observed.venue
    runs, stays, claims = runs_and_stays(observed)
    visit, first = visit_of_rows(runs), ints(runs["first"])
    doors = entrances.from_places(sightings, runs, venue)
    if (fixes := inputs.rows("positions")) is not None:
        own = sightings.select("visitor", "outside", visit=visit).filter(sightings["is_fix"])
        fixes = fixes.drop("visitor", "lat", "lon", strict=False).hstack(own)
        seen, venue = entrances.from_fixes(fixes, runs, venue, rules.spot_size)
        doors = seen.select(pl.col(door).fill_null(doors[door]) for door in doors.columns)
    tracked = np.add.reduceat(sightings["is_fix"].to_numpy(), first, dtype=np.int64)
    runs = runs.hstack(doors).with_columns(
        dwell=_visit_dwell(stays, rules.checkins),
        first_seen=ints(sightings["start"])[first],
        last_seen=np.maximum.reduceat(ints(sightings["end"]), first),
        presence=pl.col("stop") - pl.col("first") - tracked,
        positions=tracked,
    )
    heard = sightings.select("visitor", "start", "end", "is_fix", visit=visit, place="heard")
    return Trace(
        runs.drop("first", "stop"),
        stays,
        heard.filter(pl.col("place") >= 0),
        fixes,
        np.pad(claims, [(0, 0), (0, len(venue) - claims.shape[1])]),
        observed.visitor_ids,
        venue,
    )


def runs_and_stays(observed: Observed) -> tuple[pl.DataFrame, pl.DataFrame, Ints]:
    """Visits and passes; their stays; and each place's claims on time."""
    sightings, venue, rules = observed.sightings, observed.venue, observed.rules
    progress.step("Finding visits and stays")
    runs = find_runs(sightings, rules.visit_gap)
    if rules.checkins:
        return runs, checkin_stays(sightings, runs), np.zeros((2, len(venue)), np.int64)
    return runs, *find_stays(sightings, runs.filter("inside"), venue.tree, rules.min_stay)


def _visit_dwell(stays: pl.DataFrame, checkins: bool) -> pl.Expr:
    """The time between two check-ins was not spent at either, so it is no dwell."""
    if not checkins:
        return LENGTH
    measured = stays.filter(pl.col("end") > pl.col("start"))["visit"]
    return pl.when(pl.col("visit").is_in(measured.implode())).then(LENGTH)
