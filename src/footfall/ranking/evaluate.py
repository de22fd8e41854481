"""The model against two plain orders, on clicks later than any it learned from."""

from typing import Any

import numpy as np
import polars as pl

from footfall.io.sheet import Source
from footfall.kernels import Floats, Ints
from footfall.learning.metrics import ranking_metrics
from footfall.learning.splits import last_fifth_begins
from footfall.options import moment
from footfall.ranking.cases import Cases, prepare
from footfall.ranking.logs import read_training_logs
from footfall.ranking.training import EXACT, TooLittleError, logits_of, train
from footfall.ranking.weights import Weights
from footfall.visits.calendar import parse_moment

_SCHEMA = dict.fromkeys(("method", "clicks", "item"), pl.String) | {
    **dict.fromkeys(("cases", "visitors"), pl.Int64),
    **dict.fromkeys(("f1", "log_loss", "mrr"), pl.Float64),
}


def evaluate_ranking(source: Source, *, test_from: Any = None, **keywords: Any) -> pl.DataFrame:
    """method, clicks, item, cases, visitors, f1, log_loss, mrr, from `test_from` on.

    `clicks` says which a row is about: `all`, those that `switch` from the visit's last item, the
    `first` of a visit, or those on one `item`. The default test period is the last fifth.
    """
    logs, options = read_training_logs(source, keywords)
    if test_from is not None:
        test_from = parse_moment("test_from", moment(test_from), options, logs.clock)
    _, cases = prepare(logs, options.context, options.visit_gap)
    return evaluation(cases, test_from)[0]


def evaluation(
    cases: Cases, test_from: int | None = None, tolerance: float = EXACT
) -> tuple[pl.DataFrame, Weights]:
    """The table, and the model that it tested."""
    if test_from is None:
        test_from = last_fifth_begins(cases.time) if len(cases) else 0
    is_test = cases.time >= test_from
    if is_test.all() or not is_test.any():
        raise TooLittleError(
            f"No interactions lie {'before' if is_test.all() else 'in'} the test period. "
            "Give --test-from a time that has some on either side."
        )
    earlier, test = cases.where(~is_test), cases.where(is_test)
    weights = train(earlier, tolerance)
    position = cases.positions(weights.items)
    clicks = earlier.clicks_on(weights.items)
    static = np.broadcast_to(clicks / clicks.sum(), (len(test), len(clicks)))
    methods = {
        "ranker": weights.calibrated(logits_of(test, weights)),
        "last click": _last_click(static, position[test.last], _repeat_rate(earlier)),
        "static": static,
    }
    scored = [
        _rows(method, chances, test, position[test.item], weights.items)
        for method, chances in methods.items()
    ]
    rows = [row for same_clicks in zip(*scored, strict=True) for row in same_clicks]
    return pl.DataFrame(rows, _SCHEMA, orient="row"), weights


def _repeat_rate(cases: Cases) -> float:
    return float(((cases.last == cases.item).sum() + 1) / ((cases.last >= 0).sum() + 2))


def _last_click(static: Floats, last: Ints, repeat_rate: float) -> Floats:
    """The last item, as likely as a repeat was in training; the rest in the static order."""
    chances, case = static.copy(), np.flatnonzero(last >= 0)
    chances[case] *= (1 - repeat_rate) / (1 - static[case, last[case], None])
    chances[case, last[case]] = repeat_rate
    return chances


def _rows(
    method: str, chances: Floats, test: Cases, item: Ints, items: list[str]
) -> list[tuple[Any, ...]]:
    """An item that is not ranked is a miss, and has no log loss."""
    case, order = np.arange(len(test)), chances
    if method == "last click":  # first, even where repeats are rare
        order = chances + (np.arange(len(items)) == test.positions(items)[test.last, None])
    own = order[case, item, None]
    ahead = (order > own) | ((order == own) & (np.arange(len(items)) < item[:, None]))
    ranks = np.where(item >= 0, 1 + ahead.sum(axis=1), 0)
    losses, guess = -np.log(np.maximum(chances[case, item], 1e-15)), order.argmax(axis=1)

    def counts(codes: Ints) -> Ints:
        return np.bincount(codes + 1, minlength=len(items) + 1)[1:]

    tries = counts(item) + counts(guess)
    f1 = 2 * counts(item[guess == item]) / np.maximum(1, tries)
    groups = [
        ("all", None, item == item, f1[tries > 0].mean()),
        ("switch", None, (test.last >= 0) & (test.last != test.item), None),
        ("first", None, test.last < 0, None),
        *(("item", name, item == index, f1[index]) for index, name in enumerate(items)),
    ]
    rows = []
    for clicks, name, among, score in groups:
        if len(chosen := np.flatnonzero(among)):
            ranked = losses[chosen[item[chosen] >= 0]]
            sizes = (len(chosen), len(np.unique(test.person[chosen])))
            loss, mrr = (
                ranked.mean() if len(ranked) else None,
                ranking_metrics(ranks[chosen])["mrr"],
            )
            rows.append((method, clicks, name, *sizes, score, loss, mrr))
    return rows
