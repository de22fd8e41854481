"""Testing every method on visits whose second half is hidden."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from footfall import progress
from footfall.io.sheet import Source
from footfall.kernels import Ints
from footfall.learning.splits import sample
from footfall.options import parsed, whole_number
from footfall.recommend.cases import Case, cases, tested_visits, without_hidden
from footfall.recommend.live import Live
from footfall.recommend.methods import LENGTHS, THRESHOLDS, length_band
from footfall.recommend.options import METHODS, EvaluateOptions
from footfall.recommend.sources import Log, NothingToLearnError, read_log
from footfall.recommend.summary import summarised
from footfall.recommend.training import remember, train
from footfall.recommend.tuning import sweep
from footfall.visits.activity import Activity

_MOST_CASES = 5_000
_BANDS = pl.Enum(
    [
        *(f"{low}-{high - 1}" for low, high in pairwise(LENGTHS)),
        f"{LENGTHS[-1]}+",
    ]
)
_SCORES = pl.Schema(
    {
        "method": pl.Enum(METHODS),
        "threshold": pl.Float64(),
        "visitor": pl.Int64(),
        "length": _BANDS,
        "recall": pl.Float64(),
        "precision": pl.Float64(),
        "ndcg": pl.Float64(),
        "mae": pl.Float64(),
        "mse": pl.Float64(),
        "items": pl.List(pl.Int64()),
    }
)


def evaluate_recommendations(
    source: Source | Activity, *, top: int = 20, **keywords: Any
) -> pl.DataFrame:
    """Recall, precision, NDCG, coverage and rating error of each method, with 95% intervals.

    It hides the second half of each visitor's last visit, and trains on the rest.
    """
    top = parsed("top", top, whole_number)
    log, options = read_log(source, keywords, EvaluateOptions)
    live, tested = held_out(log, options)
    scores = score_cases(live, tested, METHODS, top, is_sweep=options.by == "threshold")
    if options.by != "case":
        keys = {"method": ["method"], "length": ["method", "length"]}
        by = keys.get(options.by, ["method", "length", "threshold"])
        return summarised(scores, by, top, live.memory.catalogue)
    visitors = log.visitor_ids
    named = [pl.col(name).alias(f"{name}@{top}") for name in ("recall", "precision", "ndcg")]
    errors = ["mae"] * (live.memory.scale is not None)
    scores = scores.with_columns(
        pl.col(pl.Enum).cast(pl.String), visitor=visitors.gather(scores["visitor"])
    )
    return scores.select("visitor", "method", "length", *named, *errors)


def brief_test(live: Live, visits: Ints) -> pl.DataFrame:
    """For the report: four methods at five suggestions, on visits that tuning did not use.

    A case sees none of its visitor's rows in the model, so no second model is needed.
    """
    tested = cases(live.memory, live.memory.rows, visits)
    scores = score_cases(live, tested, ("auto", "sto", "sflt0", "popular"), top=5)
    return summarised(scores, ["method"], 5, live.memory.catalogue).with_columns(visitors="cases")


def held_out(log: Log, options: EvaluateOptions) -> tuple[Live, Iterator[Case]]:
    """A model that has not seen the cases' hidden halves, and those cases."""
    rows = log.rows()
    visits = sample(tested_visits(rows, options.min_visit), _MOST_CASES)
    memory = remember(log, without_hidden(rows, visits), options)
    return train(log, memory, "auto"), cases(memory, rows, visits, options.past_only)


def score_cases(
    live: Live, tested: Iterator[Case], methods: Sequence[str], top: int, is_sweep: bool = False
) -> pl.DataFrame:
    """A row for each case and method, or for each case and threshold of sclt."""
    rows: list[tuple[Any, ...]] = []
    for case in tested:
        progress.step("Testing suggestions")
        visit = case.visit
        about = visit.own, _BANDS.categories[length_band(visit)]
        if is_sweep:
            for threshold, item in zip(THRESHOLDS, sweep(visit, top), strict=True):
                hits = list_metrics(item, case.wanted, top)
                rows.append(("sclt", threshold, *about, *hits, None, None, item.tolist()))
            continue
        for method in methods:
            item = live.tuning.best(visit, method, top)
            measures = *list_metrics(item, case.wanted, top), *_errors(live, case, method)
            rows.append((method, None, *about, *measures, item.tolist()))
    if not rows:
        raise NothingToLearnError(
            "No visit can be tested: none is long enough and has a liked item in its second half. "
            "Lengthen visits with --visit-gap, or lower --min-visit."
        )
    return pl.DataFrame(rows, _SCORES, orient="row")


def list_metrics(suggested: Ints, wanted: Ints, top: int) -> tuple[float, float, float]:
    """Recall, precision and NDCG.

    >>> [round(each, 3) for each in list_metrics(np.array([7, 1, 9, 8]), np.array([1, 2]), 4)]
    [0.5, 0.25, 0.387]
    """
    ranks = np.flatnonzero((suggested[:, None] == wanted).any(axis=1))
    best = (1 / np.log2(np.arange(min(top, len(wanted))) + 2)).sum()
    return len(ranks) / len(wanted), len(ranks) / top, float((1 / np.log2(ranks + 2)).sum() / best)


def _errors(live: Live, case: Case, method: str) -> tuple[float | None, float | None]:
    is_rated = ~np.isnan(case.hidden_ratings)
    predicted = live.rate(case.visit, method, case.hidden[is_rated])
    if predicted is None or len(predicted) == 0:
        return None, None
    errors = predicted - case.hidden_ratings[is_rated]
    return float(np.abs(errors).mean()), float((errors**2).mean())
