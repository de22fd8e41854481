"""A model as plain JSON, and the checks that make a dict from elsewhere safe to use."""

import sys
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footfall.errors import InputError
from footfall.intent.classifiers.bins import Bins
from footfall.intent.classifiers.model import Model, Table, sortable
from footfall.kernels import Ints

_MOST_ROWS = 2**31 - 1  # so that no sum of counts overflows


def model_json(model: Model) -> dict[str, Any]:
    table = model.table
    return {
        "bins": [{"nominal": bins.nominal, "points": bins.points.tolist()} for bins in model.bins],
        "table": {
            "features": list(table.features),
            "tuples": table.tuples.tolist(),
            "counts": table.counts.tolist(),
        },
        "bayes": {
            "features": list(model.bayes),
            "counts": [counts.tolist() for counts in model.bayes.values()],
        },
    }


def read_model(stored: Any, classes: int) -> Model:
    bins = [_read_bins(each) for each in field(stored, "bins", list)]
    require(len(bins) > 0, "it has no bins")
    table = _read_table(field(stored, "table", dict), bins, classes)
    bayes = _read_bayes(field(stored, "bayes", dict), bins, classes)
    require(bayes.keys().isdisjoint(table.features), "a feature is in both of its parts")
    return Model(bins, table, bayes)


def read_classes(stored: Any) -> NDArray[Any]:
    values = field(stored, "classes", list)
    kinds = set(map(type, values))
    plain = kinds in ({str}, {bool}, {int}, {float}, {int, float})
    require(plain, "its classes are not all text or all numbers")
    classes = np.array(values)
    require(_rising(classes) and (classes == classes).all(), "its classes are out of order")
    return classes


def read_names(stored: Any, features: int) -> NDArray[Any] | None:
    names = field(stored, "feature_names", list, type(None))
    if names is None:
        return None
    require(len(names) == features and _all_of(names, str), "its names do not fit its features")
    return np.array(names, object)


def field(stored: Any, name: str, *kinds: type) -> Any:
    require(isinstance(stored, dict) and name in stored, f"{name!r} is missing")
    require(type(stored[name]) in kinds, f"{name!r} has the wrong type")
    return stored[name]


def require(holds: bool | np.bool_, fault: str) -> None:
    if not holds:
        raise InputError(f"The stored classifier is damaged: {fault}. Train it again.")


def _read_bins(stored: Any) -> Bins:
    values = field(stored, "points", list)
    require(_all_of(values, int, float), "a bin's edge is not a number")
    require(all(abs(value) <= sys.float_info.max for value in values), "a bin's edge is not finite")
    points = np.array(values, np.float64)
    require(_rising(points), "its bins are out of order")
    return Bins(points, field(stored, "nominal", bool))


def _read_table(stored: Any, bins: list[Bins], classes: int) -> Table:
    features = _read_features(stored, len(bins))
    tuples = _read_grid(field(stored, "tuples", list), len(features))
    counts = _read_grid(field(stored, "counts", list), classes)
    require(len(tuples) == len(counts), "its tuples and counts differ in number")
    require((tuples <= [bins[f].size for f in features]).all(), "a tuple has an unknown bin")
    keys = sortable(tuples)
    require(np.array_equal(np.unique(keys), keys), "its tuples are out of order")
    require(counts.any(axis=0).all(), "a class has no rows")
    return Table(features, tuples, counts)


def _read_bayes(stored: Any, bins: list[Bins], classes: int) -> dict[int, Ints]:
    features = _read_features(stored, len(bins))
    counts = [_read_grid(grid, classes) for grid in field(stored, "counts", list)]
    sizes = [bins[feature].size for feature in features]
    require([len(grid) for grid in counts] == sizes, "its counts do not fit its bins")
    return dict(zip(features, counts, strict=True))


def _read_features(stored: Any, count: int) -> list[int]:
    features = field(stored, "features", list)
    require(_all_of(features, int), "a feature is not a whole number")
    require(features == sorted(set(features) & set(range(count))), "its features are wrong")
    return list(features)


def _read_grid(rows: Any, width: int) -> Ints:
    even = type(rows) is list and _all_of(rows, list) and set(map(len, rows)) <= {width}
    require(even, "a list of counts or bins has the wrong shape")
    values = list(chain.from_iterable(rows))
    whole = _all_of(values, int) and min(values, default=0) >= 0
    require(whole and max(values, default=0) <= _MOST_ROWS, "a count or bin is out of range")
    return np.array(values, np.int64).reshape(len(rows), width)


def _all_of(values: list[Any], *kinds: type) -> bool:
    return set(map(type, values)) <= set(kinds)


def _rising(values: NDArray[Any]) -> bool:
    return bool((values[:-1] < values[1:]).all())
