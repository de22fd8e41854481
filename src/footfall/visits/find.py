"""The steps from inputs to an Activity, in order."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from footfall.errors import InputError
from footfall.inputs import Inputs, gather_sources, read_inputs
from footfall.io.folder import read_settings
from footfall.io.sheet import Source
from footfall.options import StayOptions, VisitOptions
from footfall.visits.activity import Activity
from footfall.visits.calendar import Calendar
from footfall.visits.doubts import doubts, misfits
from footfall.visits.judging import Extent, attendance_of, judged
from footfall.visits.kinds import listed_staff, with_fixed_devices
from footfall.visits.observe import choose_rules
from footfall.visits.trace import find_trace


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
    runs = with_fixed_devices(trace.runs, trace.stays, calendar, rules)
    extent, listed = Extent.of([runs.lazy()]), listed_staff(inputs, trace.visitor_ids)
    visits, account = judged(runs, listed, extent, calendar, rules)
    doubted = tuple(doubts(inputs, rules, misfits(trace, inputs.venue)))
    inputs = replace(inputs, venue=trace.venue)
    came = attendance_of(
        inputs, trace.visitor_ids, trace.claims, extent, account, calendar, rules, doubted
    )
    return Activity.of(came, visits, trace)
