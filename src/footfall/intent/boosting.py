"""Gradient boosting, with the interface that the other classifiers have."""

from typing import Any, Self

import lightgbm
import numpy as np

from footfall.kernels import Floats

_SETTINGS = {
    "objective": "cross_entropy",  # which also takes a probability for a label
    "learning_rate": 0.1,
    "num_leaves": 15,
    "min_data_in_leaf": 5,
    "lambda_l2": 5.0,
    "max_bin": 63,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}
_ENOUGH_TO_HOLD_OUT = 100
_THREADED_ROWS = 20_000


def _threads(rows: int) -> int:
    return 0 if rows > _THREADED_ROWS else 1


class Boosting:
    """Stops when the last fifth of its rows no longer gains, so noise yields the base rate.

    Rows come in order of visitor, so that fifth is other visitors'.
    """

    _booster: lightgbm.Booster

    def fit(self, features: Floats, labels: Any) -> Self:
        labels = np.asarray(labels, float)
        settings = _SETTINGS | {"num_threads": _threads(len(labels))}
        rounds = 30
        if len(labels) >= _ENOUGH_TO_HOLD_OUT:
            cut = len(labels) * 4 // 5
            known = lightgbm.Dataset(features[:cut], labels[:cut])
            held_out = [lightgbm.Dataset(features[cut:], labels[cut:], reference=known)]
            patience = lightgbm.early_stopping(15, verbose=False)
            trial = lightgbm.train(settings, known, 200, held_out, callbacks=[patience])
            rounds = max(1, trial.best_iteration)
        self._booster = lightgbm.train(settings, lightgbm.Dataset(features, labels), rounds)
        return self

    def predict_proba(self, features: Floats) -> Floats:
        chance = np.asarray(self._booster.predict(features, num_threads=_threads(len(features))))
        return np.column_stack([1 - chance, chance])

    def to_json(self) -> dict[str, Any]:
        return {"lightgbm": self._booster.model_to_string()}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        model = cls()
        try:
            model._booster = lightgbm.Booster(model_str=saved["lightgbm"])
        except lightgbm.basic.LightGBMError as problem:
            raise ValueError(problem) from None
        return model
