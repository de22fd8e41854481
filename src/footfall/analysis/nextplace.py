"""The part of an analysis that foresees the next place."""

from dataclasses import replace
from typing import TYPE_CHECKING

from footfall import progress
from footfall.analysis.results import Results
from footfall.nextplace.answers import Answerer
from footfall.nextplace.cases import NoCasesError, choose_cases
from footfall.nextplace.evaluate import USUAL_METHODS, accuracy_table
from footfall.nextplace.method import method_named
from footfall.nextplace.model import NextPlace
from footfall.nextplace.options import NextPlaceOptions
from footfall.nextplace.ranker.method import Ranker
from footfall.nextplace.setting import Clues, Setting
from footfall.nextplace.steps import before
from footfall.options import AnalysisOptions
from footfall.visits.activity import Activity

if TYPE_CHECKING:
    from footfall.semantics.matcher import Matcher

_CASES = 10_000  # a tenth of what `next train` takes, since an analysis should not keep one waiting


def analyse_next_place(
    activity: Activity, clues: Clues, options: AnalysisOptions, matcher: "Matcher | None"
) -> Results:
    """The networks that were tested are the ones kept, with statistics from the whole log."""
    if activity.routes.is_empty():
        return Results()
    setting, steps = Setting.with_steps(activity, clues, options, matcher)
    chosen = NextPlaceOptions(max_cases=_CASES)
    whole = setting.lesson(steps, chosen)
    try:
        cases = choose_cases(activity, steps, chosen)
    except NoCasesError:
        progress.note("Next place was not tested: the log has too few moves between places.")
        return Results(
            models={"next": NextPlace.of("ranker", setting, Ranker.learn(whole, quickly=True))}
        )
    lesson = replace(whole, steps=before(steps, cases.split))
    ranker = Ranker.learn(lesson, quickly=True)
    progress.step("Testing next place")
    methods = {n: ranker if n == "ranker" else method_named(n).learn(lesson) for n in USUAL_METHODS}
    ranks = {
        name: Answerer(method, setting.ground).ranks(cases.steps, cases.queries)
        for name, method in methods.items()
    }
    return Results(
        tables={"next_place_accuracy": accuracy_table(ranks, cases)},
        models={"next": NextPlace.of("ranker", setting, ranker.recounted(whole))},
    )
