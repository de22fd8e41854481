"""The part of an analysis that suggests items, or shops where there are no interactions."""

from dataclasses import fields, replace

import polars as pl

from footfall import progress
from footfall.analysis.part import Part
from footfall.inputs import Inputs
from footfall.options import AnalysisOptions, VisitOptions
from footfall.recommend.evaluate import brief_test
from footfall.recommend.model import Recommender
from footfall.recommend.options import EvaluateOptions
from footfall.recommend.sources import Log, NothingToLearnError, facts_of, item_log, shop_log
from footfall.tables import SCHEMAS, RowCounts
from footfall.visits.activity import Activity
from footfall.visits.events import with_visits

_VALIDATION_CASES = 600  # `footfall recommend train` takes more, and longer


def analyse_recommendations(inputs: Inputs, activity: Activity, options: AnalysisOptions) -> Part:
    shared = {field.name: getattr(options, field.name) for field in fields(VisitOptions)}
    chosen, part = EvaluateOptions(**shared), Part(facts={"recommendations": None})
    try:
        log = _log(inputs, activity, chosen)
    except NothingToLearnError:
        return part
    part.models["recommend"] = model = Recommender().fit_log(log, chosen, _VALIDATION_CASES)
    part.facts["recommendations"] = {"suggests": model.live.suggests}
    part.tables["contexts"] = model.contexts
    try:
        part.tables["recommendation_accuracy"] = brief_test(log, chosen)
    except NothingToLearnError:
        progress.note("Suggestions were not tested: no visit is long enough.")
    return part


def _log(inputs: Inputs, activity: Activity, options: EvaluateOptions) -> Log:
    if (table := inputs.tables.get("interactions")) is not None and table.rows.height:
        # Live ranking reads these rows too, and it keeps the count of those not used.
        roles = pl.selectors.by_name(SCHEMAS[table.name].roles, require_all=False)
        uncounted = replace(table, rows=table.rows.select(roles), counts=RowCounts())
        own = replace(inputs, tables=inputs.tables | {"interactions": uncounted})
        rows = with_visits("interactions", own, activity)
        if rows.height:
            options = replace(options, visit_gap=activity.rules.visit_gap)
            return item_log(rows.rename({"person": "visitor"}), inputs, options)
    return shop_log(activity, facts_of(inputs.rows("items")))
