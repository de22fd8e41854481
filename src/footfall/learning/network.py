"""A small neural network over features that are counts, shares, lengths and times."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from footfall.kernels import Floats, frozen, inner, kernel

WIDTHS = (64, 32)
LARGEST = 1e8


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


def network_of(scale: Sequence[Floats], layers: Sequence[Floats]) -> Network:
    arrays = [frozen(np.asarray(each, np.float32)) for each in (*scale, *layers)]
    return Network(Scale(*arrays[: len(scale)]), Layers(*arrays[len(scale) :]))


@kernel
def scores(network: Network, features: Floats) -> Floats:
    """The members' mean for each row. A row's score does not depend on the rows beside it."""
    scale, layers = network
    members, width = layers.direct.shape
    inputs, found = np.empty(width, np.float32), np.zeros(len(features))
    hidden, deeper = np.empty(WIDTHS[0], np.float32), np.empty(WIDTHS[1], np.float32)
    seen, used = np.full(width, np.nan, np.float32), np.empty(max(width, WIDTHS[0]), np.uint32)
    for row in range(len(features)):
        for n in range(width):
            if features[row, n] != seen[n]:  # neighbours share most values, and logs are slow
                seen[n] = features[row, n]
                value = min(max(seen[n], np.float32(0)), np.float32(LARGEST))
                inputs[n] = (np.log(value + scale.floor[n]) - scale.mean[n]) / scale.spread[n]
        for member in range(members):
            _layer(inputs, layers.first[member], layers.first_bias[member], used, hidden)
            _layer(hidden, layers.second[member], layers.second_bias[member], used, deeper)
            total = 0.0
            for n in range(width):
                total += inputs[n] * layers.direct[member, n]
            for n in range(WIDTHS[1]):
                total += deeper[n] * layers.last[member, n]
            found[row] += total / members
    return found


@inner
def _layer(inputs: Floats, weights: Floats, bias: Floats, used: Any, outputs: Floats) -> None:
    """Inputs that are not zero are taken four at a time, which spares most of the stores."""
    count = 0
    for n in range(len(inputs)):
        used[count] = n
        count += inputs[n] != 0
    for m in range(len(outputs)):
        outputs[m] = bias[m]
    for at in range(0, count - 3, 4):
        a, b, c, d = used[at], used[at + 1], used[at + 2], used[at + 3]
        of_a, of_b, of_c, of_d = inputs[a], inputs[b], inputs[c], inputs[d]
        for m in range(len(outputs)):
            first_two = of_a * weights[a, m] + of_b * weights[b, m]
            outputs[m] += first_two + (of_c * weights[c, m] + of_d * weights[d, m])
    for n in used[count - count % 4 : count]:
        for m in range(len(outputs)):
            outputs[m] += inputs[n] * weights[n, m]
    for m in range(len(outputs)):
        outputs[m] = max(outputs[m], np.float32(0))


def as_arrays(network: Network) -> dict[str, Floats]:
    return network.scale._asdict() | network.layers._asdict()


def from_arrays(arrays: Mapping[str, Any], width: int) -> Network:
    """Kernels do not check bounds, so what comes from a file is checked here."""
    scale, layers = ([arrays[name] for name in kind._fields] for kind in (Scale, Layers))
    (one, two), members = WIDTHS, len(layers[0])
    shapes = [
        (members, *shape) for shape in [(width, one), (one,), (one, two), (two,), (two,), (width,)]
    ]
    fits = [each.shape for each in scale + layers] == [(width,)] * 3 + shapes
    if not (fits and members and all(np.isfinite(each).all() for each in layers + scale[:2])):
        raise ValueError("its weights do not fit its features")
    if not ((scale[0] > 0) & (scale[2] > 0)).all():
        raise ValueError("its features have no scale")
    return network_of(scale, layers)
