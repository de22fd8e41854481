"""The part of an analysis that interactions allow: live ranking."""

from contextlib import suppress

import polars as pl

from footfall import progress
from footfall.analysis.results import Results
from footfall.analysis.sample import Sample
from footfall.errors import InputError
from footfall.inputs import Inputs
from footfall.io.ids import codes_among
from footfall.kernels import ints
from footfall.options import AnalysisOptions
from footfall.ranking.cases import prepare
from footfall.ranking.evaluate import evaluation
from footfall.ranking.live import LiveRanker
from footfall.ranking.logs import Logs
from footfall.ranking.model import Ranking
from footfall.ranking.training import ROUGH, TooLittleError, train
from footfall.visits.attendance import Attendance
from footfall.visits.events import staff_among


def analyse_ranking(
    inputs: Inputs, activity: Attendance, sample: Sample, options: AnalysisOptions
) -> Results:
    if "interactions" not in inputs.tables:
        return Results()
    part, trial = Results(), None
    try:
        logs = _counted_logs(Logs.of(sample.beside_clicks(), inputs.clock), activity)
        recipe, cases = prepare(logs, options.context, activity.rules.visit_gap)
        with suppress(TooLittleError):  # to test, but perhaps not to learn from
            part.tables["ranking_accuracy"], trial = evaluation(cases, tolerance=ROUGH)
        part.models["rank"] = Ranking(LiveRanker(recipe, train(cases, ROUGH, trial)))
    except InputError as problem:
        progress.note(f"Live ranking was not trained. {problem}")
    return part


def _counted_logs(logs: Logs, activity: Attendance) -> Logs:
    """Staff, and times outside --from and --to, are left out as from every other result."""
    kept = pl.lit(True)
    for rows in (logs.clicks, logs.presence):
        codes = codes_among(rows["visitor"], activity.visitor_ids)
        is_staff = codes.is_in(staff_among(activity, ints(codes.drop_nulls().unique())).implode())
        kept &= ~pl.col("person").is_in(rows["person"].filter(is_staff).unique().implode())
    if activity.calendar.since is not None:
        kept &= pl.col("time") >= activity.calendar.since
    if activity.calendar.until is not None:
        kept &= pl.col("time") < activity.calendar.until
    return logs.where(kept)
