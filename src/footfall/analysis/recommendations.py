"""The part of an analysis that suggests items, or shops where there are no interactions."""

from dataclasses import fields, replace

import polars as pl

from footfall import progress
from footfall.analysis.results import Results
from footfall.analysis.sample import Sample
from footfall.inputs import Inputs
from footfall.options import AnalysisOptions, VisitOptions
from footfall.recommend.cases import split_visits
from footfall.recommend.evaluate import brief_test
from footfall.recommend.model import Recommender
from footfall.recommend.options import RecommendOptions
from footfall.recommend.sources import Log, NothingToLearnError, facts_of, item_log, shop_log
from footfall.recommend.training import remember
from footfall.tables import SCHEMAS
from footfall.visits.attendance import Attendance
from footfall.visits.events import with_visits

_VALIDATION_CASES, _TEST_CASES = 900, 400  # `footfall recommend` takes more, and longer


def analyse_recommendations(
    inputs: Inputs, activity: Attendance, sample: Sample, options: AnalysisOptions
) -> Results:
    shared = {field.name: getattr(options, field.name) for field in fields(VisitOptions)}
    chosen, part = RecommendOptions(**shared), Results(facts={"recommendations": None})
    try:
        log = _log(inputs, activity, sample, chosen)
    except NothingToLearnError:
        return part
    memory = remember(log, log.rows(), chosen)
    validation, tested = split_visits(memory.rows, _VALIDATION_CASES, _TEST_CASES)
    part.models["recommend"] = model = Recommender().fit_memory(log, memory, validation)
    part.facts["recommendations"] = {"suggests": model.live.suggests}
    part.tables["contexts"] = model.contexts
    try:
        part.tables["recommendation_accuracy"] = brief_test(model.live, tested)
    except NothingToLearnError:
        progress.note("Suggestions were not tested: no visit is long enough.")
    return part


def _log(inputs: Inputs, activity: Attendance, sample: Sample, options: RecommendOptions) -> Log:
    if (table := inputs.tables.get("interactions")) is not None and table.rows.height:
        # Context columns are of no use here.
        roles = pl.selectors.by_name(SCHEMAS[table.name].roles, require_all=False)
        plain = replace(table, rows=table.rows.select(roles, logged="visitor"))
        own = replace(inputs, tables=inputs.tables | {"interactions": plain})
        rows = with_visits("interactions", own, activity)
        if rows.height:
            options = replace(options, visit_gap=activity.rules.visit_gap)
            return item_log(rows.rename({"logged": "visitor"}), inputs, options)
    return shop_log(sample.activity, facts_of(inputs.rows("items")))
