"""The classifiers by name. Their libraries are slow to import, so each comes when asked for."""

from typing import Any

import numpy as np

from footfall.kernels import Floats

METHODS = ("boosting", "bayes", "table", "dtnb")


def learner(method: str) -> Any:
    """A class with fit, predict_proba, to_json and from_json."""
    if method == "boosting":
        from footfall.intent.boosting import Boosting

        return Boosting
    from footfall.intent import classifiers

    return {
        "bayes": classifiers.NaiveBayes,
        "table": classifiers.DecisionTable,
        "dtnb": classifiers.DTNB,
    }[method]


def chances(model: Any, features: Floats) -> Floats:
    """The probability of being intentful. A model that saw one class has one column."""
    if len(features) == 0:
        return np.empty(0)
    if len(classes := getattr(model, "classes_", (False, True))) == 1:
        return np.full(len(features), float(classes[0]))
    return np.asarray(model.predict_proba(features)[:, 1])
