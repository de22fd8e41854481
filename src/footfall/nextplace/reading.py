"""Reading what next place learns from: a log, and any searches and parties beside it."""

from collections.abc import Mapping
from typing import Any

from footfall.errors import InputError
from footfall.inputs import VISIT_TABLES, Inputs, gather_sources, read_inputs
from footfall.io.folder import read_settings
from footfall.io.sheet import Source
from footfall.nextplace import hints
from footfall.nextplace.options import NextPlaceOptions
from footfall.nextplace.setting import Clues
from footfall.visits.activity import Activity
from footfall.visits.find import build_activity

TABLES = ("places", "sensors", *hints.TABLES)
_OF_LEARNING = ("max_cases", "similarity", "without")


def read_log(
    log: Source | Activity, keywords: Mapping[str, Any]
) -> tuple[Activity, Clues, NextPlaceOptions]:
    """`keywords` are options, and the tables of `TABLES`."""
    options = {name: value for name, value in keywords.items() if name not in TABLES}
    if isinstance(log, Activity):
        if any(value is not None and name not in _OF_LEARNING for name, value in keywords.items()):
            raise InputError(
                "An Activity is already read: give tables and options to find_visits. "
                "To learn from searches or parties, give the log itself."
            )
        return log, {}, NextPlaceOptions.of(options)
    chosen = NextPlaceOptions.of(options, read_settings(log))
    given = {name: keywords.get(name) for name in TABLES}
    sources = gather_sources(log, given, wanted=(*VISIT_TABLES, *hints.TABLES))
    by_the_clock = chosen.opening_hours or chosen.from_ or chosen.to
    inputs = read_inputs(sources, chosen, needs_zone=bool(by_the_clock))
    return build_activity(inputs, chosen), clues_in(inputs), chosen


def clues_in(inputs: Inputs) -> Clues:
    return {name: inputs.tables[name].rows for name in hints.TABLES if name in inputs.tables}
