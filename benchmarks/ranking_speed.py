"""Fitting and one request, each beside scikit-learn on the same features of a simulated mall."""

import timeit

import numpy as np
from _shared import best_of, mall
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

from footfall.learning.chances import sigmoid
from footfall.ranking.cases import prepare
from footfall.ranking.live import LiveRanker
from footfall.ranking.logs import read_training_logs
from footfall.ranking.replay import after_last_rows
from footfall.ranking.training import logits_of, penalty, train

logs, _ = read_training_logs(mall("ranking", visitors=6000), {})
recipe, cases = prepare(logs, None, None)
ours, weights = best_of(2, lambda: train(cases))
features = cases.design(weights.features)[:, :-1]
item = cases.positions(weights.items)[cases.item]
regression = LogisticRegression(
    C=1 / penalty(len(weights.items)), class_weight="balanced", solver="newton-cg", tol=1e-10
)
theirs, model = best_of(1, lambda: OneVsRestClassifier(regression).fit(features, item))
apart = sigmoid(model.decision_function(features)) - sigmoid(logits_of(cases, weights))
print(f"{len(cases):,} clicks, {len(weights.items)} items, {len(weights.features):,} features")
print(
    f"Fit and calibrate: {ours:.1f} s. scikit-learn's fit takes {theirs / ours:.1f} times as long."
)
print(f"Probabilities differ by at most {np.abs(apart).max():.0e}.")

live, context, row = LiveRanker(recipe, weights), {"device": "ios", "screen": "map"}, features[:1]
visitors = [(visitor, time) for _, time, visitor in after_last_rows(logs, recipe)]
whole, _ = best_of(5, lambda: [live.rank(visitor, context, time, 10) for visitor, time in visitors])
ours = whole / len(visitors)
theirs = min(timeit.repeat(lambda: model.predict_proba(row), number=1, repeat=20))
print(f"One request: {ours * 1e6:.0f} µs. predict_proba takes {theirs / ours:,.0f} times as long.")
