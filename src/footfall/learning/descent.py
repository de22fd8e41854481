"""Training a `Network` on groups of rows, such as the candidates for one choice."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from footfall import progress
from footfall.kernels import Floats, Ints, in_threads, ranges
from footfall.learning.network import LARGEST, WIDTHS, Layers, Network, Scale, network_of
from footfall.learning.splits import sample

_GROUPS_A_STEP = 128
_ENOUGH_STEPS = 1_400
_RATE = 3e-3
_FORGETTING = 4.0  # weight decay over a whole run, so that a short run is held back as much
_PRUNING = 2.0  # likewise for a group lasso, which silences features that a log has no use for
_SAMPLE = 20_000
_ROWS_AT_ONCE = 4_096

# From the scores of some rows, those rows, and where their groups begin: the loss's slope.
Slope = Callable[[Floats, Ints, Ints], Floats]


class Effort(NamedTuple):
    members: int
    passes: int
    most_passes: int  # for a log too small to take _ENOUGH_STEPS in fewer


THOROUGH, QUICK = Effort(2, 14, 20), Effort(1, 12, 12)


class _Inputs(NamedTuple):
    own: Floats  # by row
    shared: Floats  # by group
    edges: Ints


def train(own: Floats, shared: Floats, sizes: Ints, slope: Slope, effort: Effort) -> Network:
    """A row's features are its `own`, and then its group's `shared`. Both are overwritten."""
    members, ended = effort.members, Event()
    scales = _scale_of(own), _scale_of(shared)
    scale = Scale(*map(np.concatenate, zip(*scales, strict=True)))
    used, width = np.isfinite(scale.spread), len(scale.spread)
    edges = np.append(0, sizes.cumsum())
    inputs = _Inputs(_standardised(own, scales[0]), _standardised(shared, scales[1]), edges)
    # The matrices are too small to share between cores, so each member has a core to itself.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(members) as pool:
        try:
            trained = pool.map(partial(_member, inputs, slope, effort, ended), range(members))
            layers = Layers(*map(np.stack, zip(*trained, strict=True)))
        finally:
            ended.set()  # so that Ctrl+C does not wait for the members
    first, direct = np.zeros((members, width, WIDTHS[0])), np.zeros((members, width))
    first[:, used], direct[:, used] = layers.first, layers.direct
    return network_of(scale, layers._replace(first=first, direct=direct))


def _scale_of(features: Floats) -> Scale:
    some = features[sample(np.arange(len(features)), _SAMPLE)].clip(0, LARGEST)
    usual = [column[(column > 0) & (column < LARGEST)] for column in some.T]
    floor = np.array([np.quantile(each, 0.3) if len(each) else 1 for each in usual], np.float32)
    logs = np.log(some + floor, dtype=float)
    # What never varied has taught nothing, so it must count for nothing later.
    spread = np.where(np.ptp(some, axis=0) > 0, logs.std(axis=0) + 0.1, np.inf)
    return Scale(floor, logs.mean(axis=0).astype(np.float32), spread.astype(np.float32))


def _standardised(features: Floats, scale: Scale) -> Floats:
    """The columns that vary, packed into the same memory."""
    columns = np.flatnonzero(np.isfinite(scale.spread))
    packed = features.reshape(-1)[: len(features) * len(columns)].reshape(
        len(features), len(columns)
    )
    for at in range(0, len(features), _ROWS_AT_ONCE):
        packed[at : at + _ROWS_AT_ONCE] = features[at : at + _ROWS_AT_ONCE].take(columns, axis=1)
    floor, mean, spread = (each[columns] for each in scale)

    def rescale(low: int, high: int) -> None:
        packed[low:high] = (np.log(packed[low:high].clip(0, LARGEST) + floor) - mean) / spread

    in_threads(rescale, len(packed), _ROWS_AT_ONCE)
    return packed


def _member(inputs: _Inputs, slope: Slope, effort: Effort, ended: Event, seed: int) -> Layers:
    """AdamW, at a rate that falls to nothing."""
    random, groups = np.random.default_rng(seed), len(inputs.shared)
    batches, batch = -(-groups // _GROUPS_A_STEP), min(groups, _GROUPS_A_STEP)
    steps = min(effort.most_passes * batches, max(_ENOUGH_STEPS, effort.passes * batches))
    order = np.concatenate([random.permutation(groups) for _ in range(2 * effort.most_passes)])
    sizes = (inputs.own.shape[1] + inputs.shared.shape[1], *WIDTHS)
    shapes = [sizes[:2], sizes[1:2], sizes[1:], sizes[2:], sizes[2:], sizes[:1]]
    ends = np.cumsum([np.prod(shape) for shape in shapes])
    weights, mean, square = np.zeros((3, ends[-1]), np.float32)
    layers = Layers(*map(np.reshape, np.split(weights, ends[:-1]), shapes))
    for layer in (layers.first, layers.second):
        layer[:] = random.normal(0, max(1, len(layer)) ** -0.5, layer.shape)
    run = _RATE * max(steps, 1_000)
    for step in range(steps):
        if ended.is_set():
            break
        if seed == 0 and step % 200 == 0:
            progress.step("Training", step, steps)
        slopes = _slopes(layers, inputs, order[step * batch : (step + 1) * batch], slope)
        gradient = np.concatenate([each.ravel() for each in slopes])
        rate = _RATE * min(1, (step + 1) / 20) * (1 - step / steps)
        mean += 0.1 * (gradient - mean)
        square += 0.01 * (gradient * gradient - square)
        size = np.sqrt(square / (1 - 0.99 ** (step + 1))) + 1e-7
        weights -= rate * (mean / size + _FORGETTING / run * weights)
        _prune(layers, rate * _PRUNING / run)
        if step % 50 == 0:
            for each in (weights, mean, square):
                each[np.abs(each) < 1e-20] = 0  # arithmetic on what is nearly zero is very slow
    return layers


def _prune(layers: Layers, amount: float) -> None:
    strength = np.sqrt((layers.first**2).sum(axis=1) + layers.direct**2)
    kept = np.maximum(0, 1 - amount / (strength + 1e-9))
    layers.first[:] *= kept[:, None]
    layers.direct[:] *= kept


def _slopes(layers: Layers, inputs: _Inputs, groups: Ints, slope: Slope) -> Layers:
    group, rows = ranges(inputs.edges[groups], inputs.edges[groups + 1])
    own, shared = inputs.own.take(rows, axis=0), inputs.shared.take(groups, axis=0)
    begins, split = np.searchsorted(group, np.arange(len(groups))), own.shape[1]
    hidden = own @ layers.first[:split]
    hidden += (shared @ layers.first[split:] + layers.first_bias).take(group, axis=0)
    hidden *= hidden > 0
    deeper = hidden @ layers.second + layers.second_bias
    deeper *= deeper > 0
    direct = own @ layers.direct[:split] + (shared @ layers.direct[split:])[group]
    out = (slope(deeper @ layers.last + direct, rows, begins) / len(groups)).astype(np.float32)
    at_deeper = np.outer(out, layers.last) * (deeper > 0)
    at_hidden = at_deeper @ layers.second.T
    at_hidden *= hidden > 0
    by_group = np.add.reduceat(at_hidden, begins)
    return Layers(
        np.concatenate([own.T @ at_hidden, shared.T @ by_group]),
        by_group.sum(axis=0),
        hidden.T @ at_deeper,
        np.ones_like(out) @ at_deeper,
        out @ deeper,
        np.concatenate([out @ own, np.add.reduceat(out, begins) @ shared]),
    )


def softmax_by_group(values: Floats, begins: Ints) -> Floats:
    """
    >>> softmax_by_group(np.array([0.0, 0.0, 7.0]), np.array([0, 2])).tolist()
    [0.5, 0.5, 1.0]
    """
    sizes = np.diff(begins, append=len(values))
    powers = np.exp(values - np.repeat(np.maximum.reduceat(values, begins), sizes))
    return np.asarray(powers / np.repeat(np.add.reduceat(powers, begins), sizes))
