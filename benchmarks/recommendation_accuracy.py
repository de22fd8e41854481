"""Every method against `implicit`'s ALS, on the hidden halves of real visits.

ALS gets the same rows, the current visit's included. It is tuned as `auto` is: on the training
rows' own last visits. Intervals are 95%, from resampling the cases in pairs.
"""

import itertools
import sys
import warnings

import numpy as np
import polars as pl
from _shared import real
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from footfall.recommend.cases import cases, tested_visits, without_hidden
from footfall.recommend.evaluate import held_out, list_metrics, score_cases
from footfall.recommend.neighbours import top_positions
from footfall.recommend.options import LONG_TERM_ONLY, METHODS, EvaluateOptions
from footfall.recommend.sources import read_log
from footfall.recommend.summary import summarised
from footfall.recommend.training import remember

TOP = 20
GRID = {"factors": (16, 64, 128), "regularization": (3, 10, 50), "alpha": (1, 4, 32)}
GRID |= {"likes": (False, True)}


def als_recalls(memory, tested, factors, regularization, alpha, likes):
    """With `likes`, rows are weighted by liking, and dislikes left out."""
    shelf = memory.visitors
    weight = shelf.weight.clip(0) if likes else np.maximum(shelf.weight, 1)
    shape = (len(shelf.time), len(memory.catalogue))
    matrix = csr_matrix((weight, shelf.item, shelf.edges), shape)[np.argsort(shelf.visitor)]
    matrix.eliminate_zeros()
    matrix.data = 1 + alpha * matrix.data
    model = AlternatingLeastSquares(factors, regularization, iterations=10, random_state=0)
    model.fit(matrix, show_progress=False)
    recalls = []
    for visit, wanted, _, _ in tested:
        scores = model.item_factors @ model.user_factors[visit.own]
        recalls.append(list_metrics(top_positions(scores, visit.allowed, TOP), wanted, TOP)[0])
    return np.array(recalls)


def tuned_als(log, options, memory):
    visits = tested_visits(memory.rows, 3)
    inner = remember(log, without_hidden(memory.rows, visits), options)
    return best_als(inner, list(cases(inner, memory.rows, visits)))


def best_als(memory, tested):
    grid = [dict(zip(GRID, each, strict=True)) for each in itertools.product(*GRID.values())]
    grid = [each for each in grid if each["likes"] or memory.scale]
    return max(grid, key=lambda each: als_recalls(memory, tested, **each).mean())


def ratio(ours, theirs):
    drawn = np.random.default_rng(0).integers(len(ours), size=(2000, len(ours)))
    low, high = np.quantile(ours[drawn].mean(1) / theirs[drawn].mean(1), [0.025, 0.975])
    times = ours.mean() / theirs.mean()
    return f"{theirs.mean():.3f}; auto has {times:.2f}× ({low:.2f} to {high:.2f})"


def compare(title, live, tested, als):
    scores = score_cases(live, iter(tested), METHODS, TOP)
    table = summarised(scores, ["method"], TOP, live.memory.catalogue)
    print(f"\n{title}", table.select("^.*(method|cases|@20|mae|rmse|behind_auto.*)$"), sep="\n")
    recall = {method: scores.filter(method=method)["recall"].to_numpy() for method in METHODS}
    best = max(LONG_TERM_ONLY, key=lambda method: recall[method].mean())
    print(f"Long-term memory alone ({best}): {ratio(recall['auto'], recall[best])}")
    if als:
        print(f"ALS {als}: {ratio(recall['auto'], als_recalls(live.memory, tested, **als))}")


def run(name, source, **keywords):
    log, options = read_log(source, keywords, EvaluateOptions)
    live, tested = held_out(log, options)
    tested, als = list(tested), tuned_als(log, options, live.memory)
    compare(f"{name}; sclt's thresholds {live.tuning.thresholds}", live, tested, als)
    if live.memory.scale:
        best = best_als(live.memory, tested)
        compare(f"{name}, with ALS tuned on the test cases themselves", live, tested, best)
        every = [case._replace(wanted=np.unique(case.hidden)) for case in tested]
        compare(f"{name}, counting hidden dislikes as hits too", live, every, als)
    live, tested = held_out(*read_log(source, keywords | {"past_only": True}, EvaluateOptions))
    compare(f"{name}, --past-only, which hides nothing from ALS", live, list(tested), als)


if __name__ == "__main__":
    pl.Config(tbl_cols=-1, tbl_width_chars=200, float_precision=3, tbl_hide_column_data_types=True)
    warnings.simplefilter("ignore")
    threadpool_limits(1, "blas")
    for name in sys.argv[1:] or ("films", "new-york"):
        if name == "films":
            run(name, real(name))
            live, tested = held_out(*read_log(real(name) / "ratings.csv", {}, EvaluateOptions))
            compare("films, without the items table", live, list(tested), None)
        else:
            run(name, real(name), checkins=True)
