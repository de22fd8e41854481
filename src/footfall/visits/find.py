"""The steps from inputs to an Activity, in order."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.inputs import Inputs, gather_sources, read_inputs
from footfall.io.folder import read_settings
from footfall.io.sheet import Source
from footfall.kernels import Floats, ints
from footfall.options import StayOptions, VisitOptions
from footfall.tables import SECOND
from footfall.visits import entrances
from footfall.visits.activity import Activity
from footfall.visits.calendar import Calendar
from footfall.visits.doubts import doubts
from footfall.visits.kinds import with_kinds
from footfall.visits.observe import Observed, choose_rules, observe
from footfall.visits.period import cut_to
from footfall.visits.returns import with_returns
from footfall.visits.runs import find_runs, visit_of_rows
from footfall.visits.stays import checkin_stays, find_stays

_VISITS = [
    "visitor",
    "visit",
    "start",
    "end",
    "kind",
    "reason",
    "day",
    "dwell",
    "returning",
    "entrance",
    "exit",
    "wall",
]
_STAYS = ["visitor", "visit", "place", "start", "end", "dwell", "kind"]
_LENGTH = pl.when(pl.col("end") > pl.col("start")).then((pl.col("end") - pl.col("start")) / SECOND)


def find_visits(
    log: Source,
    *,
    places: Source | None = None,
    sensors: Source | None = None,
    visitors: Source | None = None,
    counts: Source | None = None,
    **options: Any,
) -> Activity:
    """Visits and stays from a presence or positions log, or from a folder of tables.

    The options are those of `footfall analyze`, as keywords.
    """
    given = {"places": places, "sensors": sensors, "visitors": visitors, "counts": counts}
    return load_activity(log, given, options, needs_zone=True)


def load_activity(
    log: Source | Activity,
    tables: Mapping[str, Source | None],
    options: Mapping[str, Any],
    needs_zone: bool = False,
) -> Activity:
    if isinstance(log, Activity):
        if options or any(table is not None for table in tables.values()):
            raise InputError("An Activity is already read: give tables and options to find_visits.")
        return log
    chosen = VisitOptions.of(options, read_settings(log))
    by_the_clock = chosen.opening_hours or chosen.from_ or chosen.to
    inputs = read_inputs(
        gather_sources(log, tables), chosen, needs_zone=needs_zone or bool(by_the_clock)
    )
    return build_activity(inputs, chosen)


def build_activity(inputs: Inputs, options: StayOptions) -> Activity:
    calendar = Calendar.of(inputs.clock, options)
    observed = observe(inputs, calendar, choose_rules(inputs, options))
    sightings, venue, rules = observed.sightings, observed.venue, observed.rules
    runs, stays, contested = runs_and_stays(observed)
    runs = runs.with_columns(wall=calendar.wall(runs["start"]))
    runs = runs.with_columns(day=calendar.day_of_wall(pl.col("wall")))
    # Staff and returns are judged on the whole log, whatever period is then counted.
    runs = with_kinds(runs, stays, inputs, observed.visitor_ids, rules.staff_hours)
    runs = with_returns(runs, calendar)

    visit = visit_of_rows(runs)
    doors = entrances.from_places(sightings, runs, venue)
    if (fixes := inputs.rows("positions")) is not None:
        own = sightings.select("visitor", "outside", visit=visit).filter(sightings["is_fix"])
        fixes = fixes.drop("visitor", "lat", "lon", strict=False).hstack(own)
        seen, venue = entrances.from_fixes(fixes, runs, venue, rules.spot_size)
        doors = seen.select(pl.col(door).fill_null(doors[door]) for door in doors.columns)

    visits = runs.hstack(doors).with_columns(dwell=_visit_dwell(stays, rules.checkins))
    stays = stays.with_columns(*runs.select("visitor", "kind")[stays["visit"]], dwell=_LENGTH)
    heard = sightings.select("visitor", "start", "end", "is_fix", visit=visit, place="heard")
    heard = heard.filter(pl.col("place") >= 0)
    whole = Activity(
        coded_visits=visits.select(_VISITS),
        coded_stays=stays.select(_STAYS),
        visitor_ids=observed.visitor_ids,
        venue=venue,
        calendar=replace(calendar, since=None, until=None),
        rules=rules,
        span=sightings.select(pl.col("start").min(), pl.col("end").max()).row(0),
        row_counts={name: table.counts for name, table in inputs.tables.items()},
        contested=np.pad(contested, (0, len(venue) - len(contested)), constant_values=np.nan),
        heard=heard,
        fixes=fixes,
        door_counts=inputs.rows("counts"),
        doubts=tuple(doubts(inputs, observed)),
    )
    for doubt in whole.doubts:
        progress.note(doubt)
    tracked = np.add.reduceat(sightings["is_fix"].to_numpy(), ints(runs["first"]), dtype=int)
    rows = {"positions": tracked, "presence": ints(runs["stop"] - runs["first"]) - tracked}
    return cut_to(calendar, whole, {log.name: rows[log.name] for log in inputs.logs})


def runs_and_stays(observed: Observed) -> tuple[pl.DataFrame, pl.DataFrame, Floats]:
    """Visits and passes; their stays; and each place's share of contested time."""
    sightings, venue, rules = observed.sightings, observed.venue, observed.rules
    progress.step("Finding visits and stays")
    runs = find_runs(sightings, rules.visit_gap)
    if rules.checkins:
        return runs, checkin_stays(sightings, runs), np.full(len(venue), np.nan)
    return runs, *find_stays(sightings, runs.filter("inside"), venue.tree, rules.min_stay)


def _visit_dwell(stays: pl.DataFrame, checkins: bool) -> pl.Expr:
    """The time between two check-ins was not spent at either, so it is no dwell."""
    if not checkins:
        return _LENGTH
    measured = stays.filter(pl.col("end") > pl.col("start"))["visit"]
    return pl.when(pl.col("visit").is_in(measured.implode())).then(_LENGTH)
