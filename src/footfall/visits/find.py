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
from footfall.kernels import Ints
from footfall.options import StayOptions, VisitOptions
from footfall.visits.activity import Activity
from footfall.visits.attendance import Attendance
from footfall.visits.calendar import Calendar
from footfall.visits.doubts import doubts, misfits
from footfall.visits.kinds import with_fixed_devices, with_kinds
from footfall.visits.observe import choose_rules
from footfall.visits.period import cut_to
from footfall.visits.returns import with_returns
from footfall.visits.rules import Rules
from footfall.visits.trace import find_trace

_VISITS = [
    *("visitor", "visit", "start", "end", "kind", "reason", "day", "dwell", "returning"),
    *("entrance", "exit", "wall"),
]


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
    calendar, rules = Calendar.of(inputs.clock, options), choose_rules(inputs, options)
    trace = find_trace(inputs, calendar, rules)
    came = judge_runs(
        with_fixed_devices(trace.runs, trace.stays, calendar, rules),
        trace.visitor_ids,
        trace.claims,
        replace(inputs, venue=trace.venue),
        calendar,
        rules,
        tuple(doubts(inputs, rules, misfits(trace, inputs.venue))),
    )
    return Activity.of(came, trace.stays, trace.heard, trace.fixes)


def judge_runs(
    runs: pl.DataFrame,
    visitor_ids: pl.Series,
    claims: Ints,
    inputs: Inputs,
    calendar: Calendar,
    rules: Rules,
    doubted: tuple[str, ...],
) -> Attendance:
    """From everyone's runs: who is staff, who has returned, and which visits count."""
    # Staff and returns are judged on the whole log, whatever period is then counted.
    runs = with_kinds(runs, inputs, visitor_ids, rules.staff_hours)
    runs = with_returns(runs, calendar)
    claimed, contested = claims
    whole = Attendance(
        coded_visits=runs.select(*_VISITS, rows=pl.col("presence") + pl.col("positions")),
        visitor_ids=visitor_ids,
        venue=inputs.venue,
        calendar=replace(calendar, since=None, until=None),
        rules=rules,
        span=runs.select(pl.min("first_seen"), pl.max("last_seen")).row(0),
        row_counts={name: table.counts for name, table in inputs.tables.items()},
        contested=np.where(claimed > 0, contested / np.maximum(claimed, 1), np.nan),
        door_counts=inputs.rows("counts"),
        doubts=doubted,
        uncut=None,
    )
    for doubt in doubted:
        progress.note(doubt)
    return cut_to(calendar, whole, {log.name: runs[log.name].to_numpy() for log in inputs.logs})
