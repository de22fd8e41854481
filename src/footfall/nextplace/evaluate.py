"""How often each method is right about the end of a log, having learned from its beginning."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from footfall import progress
from footfall.io.sheet import Source
from footfall.kernels import Bools, Ints
from footfall.learning.metrics import margin_of_mean, ranking_metrics, reciprocal
from footfall.nextplace.answers import Answerer
from footfall.nextplace.cases import Cases, are_returns, choose_cases, with_short_history
from footfall.nextplace.method import method_named
from footfall.nextplace.options import METHODS, some_of
from footfall.nextplace.reading import read_log
from footfall.nextplace.setting import Setting
from footfall.nextplace.steps import before
from footfall.options import parsed
from footfall.visits.activity import Activity

USUAL_METHODS = ("ranker", "markov", "frequent", "popular")


def evaluate_next_place(
    presence: Source | Activity,
    *,
    method: str | Sequence[str] | None = None,
    test_from: Any = None,
    scored: Source | None = None,
    time_known: bool = False,
    short_history: bool = False,
    breakdown: bool = False,
    **keywords: Any,
) -> pl.DataFrame:
    """method, cases, acc@1, acc@5, acc@10, mrr, and how far to trust them.

    The test period begins at `test_from`, or is the last fifth of the stays. `scored` (visitor,
    time, and perhaps place) limits the cases. `breakdown` gives a row for each kind of case. The
    other keywords are those of `NextPlace.fit`.
    """
    names = USUAL_METHODS if method is None else parsed("method", method, some_of(*METHODS))
    kinds = {name: method_named(name) for name in names}
    activity, clues, options = read_log(presence, keywords)
    setting, steps = Setting.with_steps(activity, clues, options)
    cases = choose_cases(activity, steps, options, test_from, scored, time_known)
    lesson = replace(setting.lesson(before(steps, cases.split), options), time_known=(time_known,))
    seen = with_short_history(cases, activity) if short_history else cases
    ranks = {}
    for name, kind in kinds.items():
        progress.step(f"Testing {name}")
        ranks[name] = Answerer(kind.learn(lesson), setting.ground).ranks(seen.steps, seen.queries)
    return by_kind_of_case(ranks, cases) if breakdown else accuracy_table(ranks, cases)


def accuracy_table(ranks: Mapping[str, Ints], cases: Cases) -> pl.DataFrame:
    returns, visitor = are_returns(cases), cases.visitor
    split = {"returns": returns, "first_visits": ~returns}
    rows = [
        {
            "method": name,
            **_figures(found, visitor),
            "returns": int(returns.sum()),
            **{
                f"{measure}_{kind}": ranking_metrics(found[rows])[measure] if rows.any() else None
                for kind, rows in split.items()
                for measure in ("acc@1", "mrr")
            },
            "left_out": cases.left_out,
        }
        for name, found in ranks.items()
    ]
    return pl.DataFrame(rows).cast({pl.Null: pl.Float64})


def by_kind_of_case(ranks: Mapping[str, Ints], cases: Cases) -> pl.DataFrame:
    returns, popular = are_returns(cases), are_popular(cases)
    kinds = {
        "all": np.ones(len(returns), bool),
        "returns": returns,
        "first visits": ~returns,
        "popular places": popular,
        "less popular places": ~popular,
    }
    return pl.DataFrame(
        {"method": name, "among": kind, **_figures(found[rows], cases.visitor[rows])}
        for kind, rows in kinds.items()
        if rows.any()
        for name, found in ranks.items()
    )


def _figures(ranks: Ints, visitor: Ints) -> dict[str, Any]:
    return {
        "cases": len(ranks),
        **ranking_metrics(ranks),
        "visitors": len(np.unique(visitor)),
        "acc@1_margin": margin_of_mean(ranks == 1, visitor),
        "mrr_margin": margin_of_mean(reciprocal(ranks), visitor),
    }


def are_popular(cases: Cases) -> Bools:
    """Whether each case's place is among the busiest fifth of those seen before the test."""
    steps = cases.steps
    stays = np.bincount(steps.place[steps.time < cases.split], minlength=steps.place.max() + 1)
    return np.asarray(stays[cases.place] >= np.quantile(stays[stays > 0], 0.8))
