"""From a CobWeb tree to flat classes, their number chosen by cross-validation."""

from collections.abc import Iterator

import numpy as np

from footfall.kernels import Floats, Ints
from footfall.recommend.cobweb import Tree, as_moments, grow

ACUITY, CUTOFF = 0.15, 0.002
_MOST = 32
_FOLDS = 3
_FEWEST_POINTS = 10  # in a class
_WORTH_HAVING = 0.02  # nats a point: less is no reason for more classes


def means_and_variances(classes: Floats) -> tuple[Floats, Floats]:
    means, squares = np.hsplit(classes[:, 1:] / classes[:, :1], 2)
    return means, np.maximum(squares - means**2, ACUITY**2)


def log_chances(classes: Floats, points: Floats) -> Floats:
    """Of each point and class together, with each class a normal distribution."""
    means, variances = means_and_variances(classes)
    level = np.log(classes[:, 0] / classes[:, 0].sum())
    level -= (means**2 / variances + np.log(variances)).sum(axis=1) / 2
    return np.asarray(level + points @ (means / variances).T - points**2 @ (0.5 / variances).T)


def assign(classes: Floats, points: Floats) -> Ints:
    return np.asarray(log_chances(classes, points).argmax(axis=1))


def find_classes(points: Floats) -> Floats:
    """Each class's moments, the largest first."""
    points = np.random.default_rng(0).permutation(points)  # CobWeb suffers from sorted input
    count = _best_count(points) if len(points) >= 2 * _FOLDS * _FEWEST_POINTS else 1
    classes = next(each for each in _partitions(points) if len(each) <= count)
    classes = _settled(classes, points)
    return classes[np.argsort(-classes[:, 0], kind="stable")]


def _best_count(points: Floats) -> int:
    """The fewest classes that foresee held-out points about as well as any number does."""
    fold, fits = np.arange(len(points)) % _FOLDS, np.zeros((_MOST, len(points)))
    for held_out in range(_FOLDS):
        is_held = fold == held_out
        for classes in _partitions(points[~is_held]):
            chances = log_chances(classes, points[is_held])
            peak = chances.max(axis=1)
            fit = peak + np.log(np.exp(chances - peak[:, None]).sum(axis=1))
            # A tree with few leaves gives its finest partition for all larger numbers.
            stop = len(classes) if fits[-1, is_held].any() else _MOST
            fits[len(classes) - 1 : stop, is_held] = fit
    shortfall = fits[fits.mean(axis=1).argmax()] - fits
    error = shortfall.std(axis=1) / np.sqrt(len(points))
    return 1 + int(np.argmax(shortfall.mean(axis=1) <= np.maximum(error, _WORTH_HAVING)))


def _partitions(points: Floats) -> Iterator[Floats]:
    """A fine cut through the tree, then one class fewer each time, merging where least is lost."""
    classes = _settled(_cut(grow(points, ACUITY, CUTOFF)), points)
    while len(classes) > 1:
        if len(classes) <= _MOST:
            yield classes
        first, second = np.triu_indices(len(classes), 1)
        merged, own = classes[first] + classes[second], _misfit(classes)
        best = (_misfit(merged) - own[first] - own[second]).argmin()
        classes = np.vstack([np.delete(classes, [first[best], second[best]], 0), merged[best]])
    yield classes


def _misfit(classes: Floats) -> Floats:
    """Minus the log likelihood of each class's own points, give or take a constant a point."""
    means, variances = means_and_variances(classes)
    actual = classes[:, 1 + means.shape[1] :] / classes[:, :1] - means**2
    each = (np.log(variances) + actual / variances).sum(axis=1) / 2
    return np.asarray(classes[:, 0] * each)


def _cut(tree: Tree) -> Floats:
    """Open the largest node until there are enough."""
    nodes = [0]
    while len(nodes) < _MOST and (parents := [node for node in nodes if tree.child[node] >= 0]):
        largest = max(parents, key=lambda node: tree.moments[node, 0])
        nodes = [node for node in nodes if node != largest] + tree.children(largest)
    return tree.moments[nodes]


def _settled(classes: Floats, points: Floats) -> Floats:
    """Early points were placed before the classes had formed, so all are placed again."""
    moments = as_moments(points)
    for _ in range(2):
        is_kept = classes[:, 0] >= min(_FEWEST_POINTS, classes[:, 0].max())
        labels = assign(classes[is_kept], points)
        classes = np.column_stack([np.bincount(labels, column) for column in moments.T])
    return classes[classes[:, 0] > 0]
