"""The scikit-learn face of the three classifiers, which differ only in how they choose features."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from footfall.errors import InputError
from footfall.intent.classifiers import stored
from footfall.intent.classifiers.bins import Binned, binned
from footfall.intent.classifiers.hybrid_search import hybrid_features
from footfall.intent.classifiers.model import Model, fitted
from footfall.intent.classifiers.table_search import table_features
from footfall.kernels import Floats

_FORMAT, _VERSION = "footfall-classifier", 1
_NUMBERS_OR_NAN = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


class _BinnedClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    def __init__(self, *, categorical: Sequence[int] | None = None) -> None:
        self.categorical = categorical

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        matrix, targets = validate_data(self, X, y, **_NUMBERS_OR_NAN)
        if targets.dtype.kind not in "biu":  # these always pass the check, which is slow
            check_classification_targets(targets)
        self._check_parameters()
        classes, labels = np.unique(targets, return_inverse=True)
        data = binned(matrix, labels, self._nominal())
        return self._adopt(fitted(data, *self._choose(data)), classes)

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self.model_.probabilities(validate_data(self, X, reset=False, **_NUMBERS_OR_NAN))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def to_json(self) -> dict[str, Any]:
        """The fitted classifier as plain lists, dicts, numbers and text."""
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", None)
        return {
            "format": _FORMAT,
            "format_version": _VERSION,
            "classifier": type(self).__name__,
            "parameters": {name: _plain(value) for name, value in self.get_params().items()},
            "classes": _plain(self.classes_),
            "feature_names": _plain(names),
            **stored.model_json(self.model_),
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        """The classifier that `to_json` described. A damaged description is a ValueError."""
        stored.require(stored.field(data, "format", str) == _FORMAT, "its format is unknown")
        version, kind = (
            stored.field(data, "format_version", int),
            stored.field(data, "classifier", str),
        )
        if version > _VERSION:
            raise InputError("The stored classifier is from a later release. Upgrade footfall.")
        stored.require(version > 0, "its version is unknown")
        if kind != cls.__name__:
            raise InputError(f"The stored classifier is a {kind}, and not a {cls.__name__}.")
        parameters = stored.field(data, "parameters", dict)
        stored.require(parameters.keys() == cls().get_params().keys(), "its parameters are wrong")
        classes = stored.read_classes(data)
        model = stored.read_model(data, len(classes))
        classifier = cls(**parameters)._adopt(model, classes)
        classifier._check_parameters()
        nominal = {feature for feature, bins in enumerate(model.bins) if bins.nominal}
        stored.require(nominal == classifier._nominal(), "its bins do not fit its parameters")
        if (names := stored.read_names(data, len(model.bins))) is not None:
            classifier.feature_names_in_ = names
        return classifier

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _choose(self, data: Binned) -> tuple[list[int], list[int]]:
        """The table's features and naive Bayes's."""
        raise NotImplementedError

    def _adopt(self, model: Model, classes: NDArray[Any]) -> Self:
        self.model_, self.classes_, self.n_features_in_ = model, classes, len(model.bins)
        self.table_features_ = list(model.table.features)
        self.bayes_features_ = list(model.bayes)
        self.features_ = sorted(self.table_features_ + self.bayes_features_)
        return self

    def _nominal(self) -> set[int]:
        return set(() if self.categorical is None else self.categorical)

    def _check_parameters(self) -> None:
        given: Any = () if self.categorical is None else self.categorical
        given = given.tolist() if isinstance(given, np.ndarray) else given
        listed = isinstance(given, list | tuple | range)
        if not listed or not all(_whole(i) and 0 <= i < self.n_features_in_ for i in given):
            raise InputError(
                f"categorical must list column numbers from 0 to {self.n_features_in_ - 1}, "
                f"not {self.categorical!r}."
            )


class NaiveBayes(_BinnedClassifier):
    """Naive Bayes over MDL bins. `categorical` lists the nominal columns, and NaN is missing."""

    def _choose(self, data: Binned) -> tuple[list[int], list[int]]:
        return [], [feature for feature, bins in enumerate(data.bins) if bins.size > 1]


class DecisionTable(_BinnedClassifier):
    """Class counts for each tuple of a few binned features, which are `features_` once fitted.

    The search for them ends after `patience` subsets in a row were extended to no gain.
    """

    def __init__(self, *, categorical: Sequence[int] | None = None, patience: int = 5) -> None:
        super().__init__(categorical=categorical)
        self.patience = patience

    def _choose(self, data: Binned) -> tuple[list[int], list[int]]:
        return table_features(data, self.patience), []

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if not _whole(self.patience) or self.patience < 1:
            raise InputError(f"patience must be a whole number above 0, not {self.patience!r}.")


class DTNB(_BinnedClassifier):
    """A decision table over `table_features_` times naive Bayes over `bayes_features_`."""

    def _choose(self, data: Binned) -> tuple[list[int], list[int]]:
        return hybrid_features(data)


def _whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _plain(value: Any) -> Any:
    """Python's own types in place of NumPy's, even inside an array of objects."""
    return np.array(np.array(value).tolist()).tolist()
