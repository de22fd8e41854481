"""Fitting the network by binary cross-entropy, until the held-out era stops improving."""

from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from footfall import progress
from footfall.kernels import Ints
from footfall.nextplace.dspr.examples import Drawn, Examples
from footfall.nextplace.dspr.network import log_odds
from footfall.nextplace.dspr.weights import Weights

_STRIPS = 8  # in a batch
_MOST_PASSES, _PATIENCE = 12, 2
_UNCHECKED_PASSES = 3  # of a log too small to hold anything out
_LEAST_BATCHES = 16  # in a pass, which goes round a small log several times
_LONGEST_AVERAGE = 200  # batches
_PLACE_PENALTY = 5e-4  # without it, the vectors of rare places learn their few stays by heart
_OPTIMISER = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(5e-3, weight_decay=0.05))


def train(weights: Weights, examples: Examples) -> Weights:
    """A running average of the weights is what is judged and kept, as it is the steadier."""
    random, state = np.random.default_rng(0), _OPTIMISER.init(weights)
    best = average = weights
    is_checked = len(examples.held_out) > 0
    passes = _MOST_PASSES if is_checked else _UNCHECKED_PASSES
    batches = max(_LEAST_BATCHES, len(examples.taught) // _STRIPS)
    least_loss, best_pass = np.inf, 0
    for number in range(passes):
        order = np.resize(random.permutation(examples.taught), (batches, _STRIPS))
        for done, chosen in enumerate(order, number * batches):
            progress.step("Training dspr", done, passes * batches)
            share = max(1 / _LONGEST_AVERAGE, 8 / (8 + done))
            drawn = examples.draw(chosen, random)
            weights, state, average = _update(weights, state, average, share, drawn)
        loss = held_out_loss(average, examples)
        if loss < least_loss or not is_checked:
            best, least_loss, best_pass = average, loss, number
        elif number - best_pass >= _PATIENCE:
            break
    return {name: np.asarray(values) for name, values in best.items()}


def held_out_loss(weights: Weights, examples: Examples) -> float:
    random = np.random.default_rng(0)  # the same negatives every time
    batches = (examples.draw(chosen, random) for chosen in _in_batches(examples.held_out))
    return sum(float(_loss(weights, drawn)) for drawn in batches)


def _in_batches(strips: Ints) -> Iterator[Ints]:
    yield from np.pad(strips, (0, -len(strips) % _STRIPS), constant_values=-1).reshape(-1, _STRIPS)


@jax.jit
def _loss(weights: Weights, drawn: Drawn) -> Array:
    odds = log_odds(weights, drawn.batch) + drawn.offset
    losses = optax.sigmoid_binary_cross_entropy(odds, jnp.arange(odds.shape[-1]) == 0)
    return jnp.where(drawn.counts, losses, 0).sum(-1).mean()


@jax.jit
def _update(
    weights: Weights, state: Any, average: Weights, share: float, drawn: Drawn
) -> tuple[Weights, Any, Weights]:
    slopes = jax.grad(_loss)(weights, drawn)
    slopes["place"] += _PLACE_PENALTY * weights["place"]
    changes, state = _OPTIMISER.update(slopes, state, weights)
    weights = optax.apply_updates(weights, changes)
    return weights, state, optax.incremental_update(weights, average, share)
