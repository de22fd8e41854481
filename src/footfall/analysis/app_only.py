"""An analysis with no log of places, in which an app's interactions make the visits."""

from dataclasses import replace
from typing import Any

import polars as pl

from footfall.inputs import Inputs
from footfall.io.folder import INTERACTIONS, as_folder, sort_entries
from footfall.io.formats.catalog import has_columns, is_binary
from footfall.io.paths import as_path, is_path
from footfall.io.sheet import Source
from footfall.options import AnalysisOptions
from footfall.tables import LOGS
from footfall.visits.activity import Activity
from footfall.visits.find import build_activity
from footfall.visits.rules import USUAL_GAP

_PLACE = "the app"


def tables_of_an_app(source: Source, options: AnalysisOptions) -> dict[str, Any] | None:
    """The tables, if there are interactions and nothing that may be a log of places."""
    if not is_path(source):
        return None
    folder = as_folder(source)
    entries = sort_entries(sorted(folder.iterdir()) if folder else [as_path(source)])
    own = entries.tables.get(INTERACTIONS, entries.interactions)
    if entries.has_log or not own:
        return None
    names_items = "item" in (options.column or ())
    for file in (it for it in entries.loose if not (names_items and it in own)):
        # Text that is no table may be a licence or a note.
        may_be_a_log = is_binary(file) or (file not in own and file.suffix.lower() != ".txt")
        if may_be_a_log or file.is_dir() or has_columns(file, LOGS, options.column):
            return None
    return {**entries.tables, INTERACTIONS: own}


def activity_of_an_app(inputs: Inputs, options: AnalysisOptions) -> Activity:
    """Each interaction is a sighting at one place, and nobody is staff."""
    seen = replace(inputs, tables=dict(inputs.tables))
    rows = inputs.tables[INTERACTIONS].rows
    seen.add("presence", rows.select("visitor", "time", place=pl.lit(_PLACE)))
    gap = USUAL_GAP if options.visit_gap is None else options.visit_gap
    activity = build_activity(seen, replace(options, staff_hours=0, visit_gap=gap))
    del activity.row_counts["presence"]
    return activity
