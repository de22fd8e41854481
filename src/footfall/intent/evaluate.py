"""Classifiers against feature sets, cross-validated by visitor."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.intent.evidence import Evidence, read_evidence
from footfall.intent.features import FEATURE_SETS, MOVEMENT, main_categories, matrix, visit_features
from footfall.intent.judge import has_enough, labels_of, require_enough, thinned
from footfall.intent.learners import METHODS, chances, learner
from footfall.io.sheet import Source
from footfall.kernels import Floats, ints
from footfall.learning.metrics import binary_metrics
from footfall.learning.splits import folds_by_group

_FOLDS = 5
MAJORITY, NO_LABELS = "majority", "no labels"


def evaluate_intent(source: Source, **keywords: Any) -> pl.DataFrame:
    """classifier, features, accuracy, precision, recall, f1, auc, visits, visitors.

    With no labels, searches stand in for them, and only movement is tested.
    """
    return evaluation(read_evidence(source, keywords))


def evaluation(evidence: Evidence) -> pl.DataFrame:
    if evidence.has_labels:
        require_enough(labels_of(evidence))
    table = cross_validate(evidence, METHODS, tuple(FEATURE_SETS), evidence.has_labels)
    if table is None:
        raise InputError(
            "Too few visitors have labels or searches to test on. "
            "Label some visits: see footfall intent sheet."
        )
    return table


def cross_validate(
    evidence: Evidence, methods: Sequence[str], feature_sets: Sequence[str], use_labels: bool
) -> pl.DataFrame | None:
    wanted = evidence.best_search["wanted"]
    labels = labels_of(evidence) if use_labels else wanted >= 0.5
    rows = thinned(labels.is_not_null().arg_true().to_numpy())
    visitor = ints(evidence.visits["visitor"])[rows]
    if not has_enough(labels) or len(np.unique(visitor)) < _FOLDS:
        return None
    if not use_labels:
        progress.note("With no labels, a visit counts as intentful if its searches say so.")
        feature_sets = [
            name for name in feature_sets if {*FEATURE_SETS[name]} <= {*FEATURE_SETS[MOVEMENT]}
        ]
    features = visit_features(evidence, main_categories(evidence))[rows]
    answers, fold = labels[rows].to_numpy(), folds_by_group(visitor, _FOLDS)
    found = {(MAJORITY, "none"): np.full(len(answers), float(answers.mean() > 0.5))}
    if use_labels and wanted.count():
        found[NO_LABELS, "searches"] = wanted[rows].fill_null(0).to_numpy()
    for method in methods:
        for name in feature_sets:
            progress.step("Cross-validating", len(found), len(methods) * len(feature_sets) + 2)
            found[method, name] = _held_out(method, matrix(features, name), answers, fold)
    sizes = {"visits": len(rows), "visitors": len(np.unique(visitor))}
    return pl.DataFrame(
        {"classifier": method, "features": name, **binary_metrics(answers, chance), **sizes}
        for (method, name), chance in found.items()
    )


def _held_out(method: str, features: Floats, answers: np.ndarray, fold: np.ndarray) -> Floats:
    chance = np.empty(len(answers))
    for each in range(_FOLDS):
        model = learner(method)().fit(features[fold != each], answers[fold != each])
        chance[fold == each] = chances(model, features[fold == each])
    return chance
