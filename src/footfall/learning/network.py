"""A small neural network over features that are counts, shares, lengths and times."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from footfall.kernels import Floats, Ints, frozen, kernel, ranges

_WIDTHS = (64, 32)
_GROUPS_A_STEP = 128
_FEWEST_PASSES, _MOST_PASSES, _ENOUGH_STEPS = 14, 20, 1_400
_RATE = 3e-3
_FORGETTING = 4.0  # weight decay over a whole run, so that a short run is held back as much
_PRUNING = 2.0  # likewise for a group lasso, which silences features that a log has no use for
_LARGEST = 1e8
_SAMPLE = 50_000

# From the scores of some rows, those rows, and where their groups begin: the loss's slope.
Slope = Callable[[Floats, Ints, Ints], Floats]


class Scale(NamedTuple):
    """A feature is read on a log scale that is linear below its `floor`."""

    floor: Floats
    mean: Floats
    spread: Floats


class Layers(NamedTuple):
    """Two hidden layers, and a direct path. Each array has a first axis for the members."""

    first: Floats
    first_bias: Floats
    second: Floats
    second_bias: Floats
    last: Floats
    direct: Floats


class Network(NamedTuple):
    scale: Scale
    layers: Layers


def standardise(features: Floats) -> Scale:
    """Choose a scale for the features, and put them on it in place."""
    some = features[:: len(features) // _SAMPLE + 1]
    usual = [column[(column > 0) & (column < _LARGEST)] for column in some.T]
    floor = np.array([np.quantile(each, 0.3) if len(each) else 1 for each in usual], np.float32)
    np.clip(features, 0, _LARGEST, out=features)
    features += floor
    np.log(features, out=features)
    # What never varied has taught nothing, so it must count for nothing later.
    spread = np.where(np.ptp(features, axis=0) > 0, some.std(axis=0) + 0.1, np.inf)
    scale = Scale(floor, some.mean(axis=0), spread.astype(np.float32))
    features -= scale.mean
    features /= scale.spread
    return scale


def train_member(inputs: Floats, edges: Ints, slope: Slope, seed: int) -> Layers:
    """AdamW on standardised inputs, with each group of rows kept within one batch."""
    random, groups = np.random.default_rng(seed), len(edges) - 1
    batches = -(-groups // _GROUPS_A_STEP)
    steps = min(_MOST_PASSES * batches, max(_ENOUGH_STEPS, _FEWEST_PASSES * batches))
    order = np.concatenate([random.permutation(groups) for _ in range(-(-steps // batches) + 1)])
    sizes = (inputs.shape[1], *_WIDTHS)
    first, second = (random.normal(0, sizes[n] ** -0.5, sizes[n : n + 2]) for n in (0, 1))
    zeros = [np.zeros(size) for size in sizes]
    start = (first, zeros[1], second, zeros[2], zeros[2], zeros[0])
    layers = Layers(*(each.astype(np.float32) for each in start))
    moments = [(np.zeros_like(each), np.zeros_like(each)) for each in layers]
    run, batch = _RATE * max(steps, 1_000), min(groups, _GROUPS_A_STEP)
    for step in range(steps):
        chosen = order[step * batch : (step + 1) * batch]
        group, rows = ranges(edges[chosen], edges[chosen + 1])
        begins = np.searchsorted(group, np.arange(len(chosen)))
        slopes = _slopes(layers, inputs[rows], lambda out: slope(out, rows, begins) / batch)  # noqa: B023
        rate = _RATE * min(1, (step + 1) / 20) * (1 - step / steps)
        for weights, (mean, square), gradient in zip(layers, moments, slopes, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            size = np.sqrt(square / (1 - 0.99 ** (step + 1))) + 1e-7
            weights -= rate * (mean / size + _FORGETTING / run * weights)
        _prune(layers, rate * _PRUNING / run)
    return layers


def _prune(layers: Layers, amount: float) -> None:
    strength = np.sqrt((layers.first**2).sum(axis=1) + layers.direct**2)
    kept = np.maximum(0, 1 - amount / (strength + 1e-9))
    layers.first[:] *= kept[:, None]
    layers.direct[:] *= kept


def _slopes(layers: Layers, inputs: Floats, slope: Callable[[Floats], Floats]) -> Layers:
    hidden = np.maximum(inputs @ layers.first + layers.first_bias, 0)
    deeper = np.maximum(hidden @ layers.second + layers.second_bias, 0)
    out = slope(deeper @ layers.last + inputs @ layers.direct).astype(np.float32)
    at_deeper = np.outer(out, layers.last) * (deeper > 0)
    at_hidden = (at_deeper @ layers.second.T) * (hidden > 0)
    ones = np.ones_like(out)
    return Layers(
        inputs.T @ at_hidden,
        ones @ at_hidden,
        hidden.T @ at_deeper,
        ones @ at_deeper,
        out @ deeper,
        out @ inputs,
    )


def network_of(scale: Sequence[Floats], members: Sequence[Layers]) -> Network:
    return _sealed(scale, [np.stack(each) for each in zip(*members, strict=True)])


def _sealed(scale: Sequence[Floats], layers: Sequence[Floats]) -> Network:
    arrays = [frozen(np.asarray(each, np.float32)) for each in (*scale, *layers)]
    return Network(Scale(*arrays[: len(scale)]), Layers(*arrays[len(scale) :]))


@kernel
def scores(network: Network, features: Floats) -> Floats:
    """The members' mean for each row. A row's score does not depend on the rows beside it."""
    scale, layers = network
    members, width = layers.direct.shape
    inputs, found = np.empty(width, np.float32), np.zeros(len(features))
    hidden, deeper = np.empty(_WIDTHS[0], np.float32), np.empty(_WIDTHS[1], np.float32)
    seen = np.full(width, np.nan, np.float32)
    for row in range(len(features)):
        for n in range(width):
            if features[row, n] != seen[n]:  # neighbours share most values, and logs are slow
                seen[n] = features[row, n]
                value = min(max(seen[n], np.float32(0)), np.float32(_LARGEST))
                inputs[n] = (np.log(value + scale.floor[n]) - scale.mean[n]) / scale.spread[n]
        for member in range(members):
            for m in range(_WIDTHS[0]):
                hidden[m] = layers.first_bias[member, m]
            for m in range(_WIDTHS[1]):
                deeper[m] = layers.second_bias[member, m]
            first, second, total = layers.first[member], layers.second[member], 0.0
            for n in range(width):
                value = inputs[n]
                total += value * layers.direct[member, n]
                for m in range(_WIDTHS[0]):
                    hidden[m] += value * first[n, m]
            for n in range(_WIDTHS[0]):
                value = max(hidden[n], np.float32(0))
                for m in range(_WIDTHS[1]):
                    deeper[m] += value * second[n, m]
            for n in range(_WIDTHS[1]):
                total += max(deeper[n], 0) * layers.last[member, n]
            found[row] += total / members
    return found


def as_arrays(network: Network) -> dict[str, Floats]:
    return network.scale._asdict() | network.layers._asdict()


def from_arrays(arrays: Mapping[str, Any], width: int) -> Network:
    """Kernels do not check bounds, so what comes from a file is checked here."""
    scale, layers = ([arrays[name] for name in kind._fields] for kind in (Scale, Layers))
    (one, two), members = _WIDTHS, len(layers[0])
    shapes = [
        (members, *shape) for shape in [(width, one), (one,), (one, two), (two,), (two,), (width,)]
    ]
    fits = [each.shape for each in scale + layers] == [(width,)] * 3 + shapes
    if not (fits and members and all(np.isfinite(each).all() for each in layers + scale[:2])):
        raise ValueError("its weights do not fit its features")
    if not ((scale[0] > 0) & (scale[2] > 0)).all():
        raise ValueError("its features have no scale")
    return _sealed(scale, layers)


def softmax_by_group(values: Floats, begins: Ints) -> Floats:
    """
    >>> softmax_by_group(np.array([0.0, 0.0, 7.0]), np.array([0, 2])).tolist()
    [0.5, 0.5, 1.0]
    """
    sizes = np.diff(begins, append=len(values))
    powers = np.exp(values - np.repeat(np.maximum.reduceat(values, begins), sizes))
    return np.asarray(powers / np.repeat(np.add.reduceat(powers, begins), sizes))
