"""From cases to weights: which items and features get one, the fit, and its calibration."""

from dataclasses import replace

import numpy as np

from footfall import progress
from footfall.errors import InputError
from footfall.kernels import Floats, Ints
from footfall.learning.splits import last_fifth_begins
from footfall.ranking.calibration import calibrate
from footfall.ranking.cases import MAX_ITEMS, Cases
from footfall.ranking.regression import fit_regressions
from footfall.ranking.weights import DECIMALS, Weights
from footfall.tables import MIN_VISITORS

MAX_FEATURES = 2_000
EXACT, ROUGH = 2e-6, 1.5  # how far a logit may still be moving when the fit stops
_HIGHEST_PENALTY = 20


class TooLittleError(InputError):
    """The interactions are too few or too alike to learn from."""


def train(cases: Cases, tolerance: float = EXACT, trial: Weights | None = None) -> Weights:
    """Calibrate on the last fifth what the rest taught, and then learn from all of it.

    `trial` is a model of the first four fifths, if there is one already.
    """
    if not _has_a_choice(cases):
        raise TooLittleError(
            "There is nothing to rank: that needs interactions with two items or more. "
            "Check that --column item names the right column."
        )
    progress.step("Learning to rank")
    is_early = cases.time < last_fifth_begins(cases.time)
    slope = prior_factor = 1.0
    if _has_a_choice(early := cases.where(is_early)):
        trial, late = trial or _fit(early, ROUGH), cases.where(~is_early)
        item = late.positions(trial.items)[late.item]
        logits, prior = logits_of(late, trial)[item >= 0], _log_odds(early, trial.items)
        slope, prior_factor = calibrate(logits, item[item >= 0], prior)
    weights = _fit(cases, tolerance, trial)
    offset = (prior_factor * _log_odds(cases, weights.items)).round(DECIMALS)
    return replace(weights, slope=round(slope, DECIMALS), offset=offset)


def logits_of(cases: Cases, weights: Weights) -> Floats:
    logits: Floats = cases.design(weights.features) @ weights.matrix
    return logits


def penalty(items: int) -> float:
    """1 / C. Balancing multiplies an item's clicks by about items / 2, which needs more of it."""
    return min(items, _HIGHEST_PENALTY)


def _has_a_choice(cases: Cases) -> bool:
    return len(cases) > 0 and bool((cases.item != cases.item[0]).any())


def _fit(cases: Cases, tolerance: float, earlier: Weights | None = None) -> Weights:
    clicks = np.bincount(cases.item, minlength=len(cases.items))
    items, features = _commonest(cases.items, clicks, 1, MAX_ITEMS), _shared_features(cases)
    start: Floats = np.zeros((len(features) + 1, len(items)))
    if earlier is not None:
        padded = np.pad(earlier.matrix, ((1, 0), (1, 0)))
        columns = {item: column for column, item in enumerate(earlier.items, 1)}
        rows = [*(earlier.rows.get(name, -1) + 1 for name in features), -1]
        start = padded[np.ix_(rows, [columns.get(item, 0) for item in items])]
    design, item = cases.design(features), cases.positions(items)[cases.item]
    matrix = fit_regressions(design, item, start, penalty(len(items)), tolerance)
    return Weights(items, features, matrix.round(DECIMALS), 1.0, np.zeros(len(items)))


def _log_odds(cases: Cases, items: list[str]) -> Floats:
    """What balancing takes out of each item's logit."""
    clicks = cases.clicks_on(items)
    log_odds: Floats = np.log(clicks / (len(cases) - clicks))
    return log_odds


def _shared_features(cases: Cases) -> list[str]:
    """A value that only a few visitors have teaches little, and could be someone's name."""
    by_feature = cases.matrix.tocsc()
    person, sizes = cases.person[by_feature.indices], np.diff(by_feature.indptr)
    feature = np.repeat(np.arange(len(sizes)), sizes)
    is_new = (np.diff(person, prepend=-1) != 0) | (np.diff(feature, prepend=-1) != 0)
    visitors = np.bincount(feature[is_new], minlength=len(sizes))
    return sorted(_commonest(cases.features, visitors, MIN_VISITORS, MAX_FEATURES))


def _commonest(names: list[str], counts: Ints, least: int, most: int) -> list[str]:
    enough = sorted((-counts[index], names[index]) for index in np.flatnonzero(counts >= least))
    return [name for _, name in enough[:most]]
