"""From a batch to the log-odds that each candidate comes next.

Axes are named b (strip), t (position), q (query), c (candidate), h (head), a (aspect) and d.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.nn import relu, sigmoid, softmax

from footfall.nextplace.dspr.demand import (
    beside,
    clock,
    columns,
    hours_apart,
    log_of,
    span,
    squared_metres,
    way,
)
from footfall.nextplace.dspr.inputs import Batch, Spots
from footfall.nextplace.dspr.weights import HEADS, KEY, SIZE, Weights

_NEAR = 300.0  # metres
_WEEKEND = 5 * 24


class _Last(NamedTuple):
    """Each query's last step."""

    at: Spots
    came_from: Any
    time: Any
    hour: Any
    state: Any
    vector: Any


def log_odds(weights: Weights, batch: Batch) -> Array:
    aspects = _aspects(weights, batch)
    vectors = aspects.sum(2)
    states = _recur(weights, vectors, batch.begins)
    by_position = batch.at, batch.previous.place, batch.time, batch.hour, states, vectors
    last = _Last(*jax.tree.map(lambda values: _latest(values, batch), by_position))
    ask = _ask(weights, batch, last)
    attention = _over_steps(weights, batch, last, ask, beside(states, vectors))
    decision = _decision(weights, ask, attention.mean(2), aspects, states)
    return _score(weights, batch, last, decision, attention)


def _layer(weights: Weights, name: str, values: Any) -> Array:
    return jnp.asarray(values @ weights[name] + weights[f"{name}_bias"])


def _with_axis(tree: Any, axis: int | tuple[int, int]) -> Any:
    return jax.tree.map(lambda values: jnp.expand_dims(values, axis), tree)


def _latest(values: Array, batch: Batch) -> Array:
    """Blank where there is no past, since that position is then another visitor's."""
    found = values[jnp.arange(len(values))[:, None], batch.high - 1]
    has_past = (batch.high > batch.low).reshape(*found.shape[:2], *[1] * (found.ndim - 2))
    return jnp.where(has_past, found, 0)


def _preference(weights: Weights, layer: str, spots: Spots) -> Array:
    factors = beside(spots.factors, spots.fame[..., None])
    return jnp.asarray(_layer(weights, layer, factors) + weights["place"][spots.name])


def _aspects(weights: Weights, batch: Batch) -> Array:
    """Each step's preference and four kinds of demand: b, t, a, d."""
    interval = beside(span(batch.time - batch.previous_time), columns(batch.follows))
    aspects = [
        _preference(weights, "preference", batch.at),
        _layer(weights, "time", clock(batch.hour)),
        _layer(weights, "interval", interval),
        _layer(weights, "distance", way(batch.previous, batch.at)),
        weights["category"][batch.at.category],
    ]
    return jnp.stack(aspects, 2)


def _recur(weights: Weights, vectors: Array, begins: Array) -> Array:
    """A gated recurrent unit's state after each step."""

    def advance(state: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
        given, afresh = step
        state = jnp.where(afresh[:, None], 0, state)
        recalled = _layer(weights, "memory", state)
        reset, keep = jnp.split(sigmoid(given[:, SIZE:] + recalled[:, SIZE:]), 2, 1)
        state = keep * state + (1 - keep) * jnp.tanh(given[:, :SIZE] + reset * recalled[:, :SIZE])
        return state, state

    in_turn = _layer(weights, "gates", vectors).swapaxes(0, 1), begins.T
    start = jnp.zeros((len(vectors), SIZE), jnp.float32)
    return jax.lax.scan(advance, start, in_turn)[1].swapaxes(0, 1)


def _ask(weights: Weights, batch: Batch, last: _Last) -> Array:
    """The visitor's situation, which steers both kinds of attention."""
    has_past = batch.high > batch.low
    flags = columns(batch.is_timed, batch.would_follow, log_of(batch.high - batch.low))
    waited = span((batch.now - last.time) * has_past)
    given = beside(last.state, last.vector, batch.taste, clock(batch.now_hour), waited, flags)
    return relu(_layer(weights, "ask", given))


def _relations(batch: Batch, last: _Last) -> Array:
    """How each step stands to each query, and the step before it to the last one: b, q, t, 16."""
    at, previous = _with_axis((batch.at, batch.previous), 1)
    here, now_hour = _with_axis(last.at, 2), batch.now_hour[..., None]
    ago = jnp.maximum(1, batch.high[..., None] - jnp.arange(batch.time.shape[1]))
    age = jnp.maximum(0, batch.now[..., None] - batch.time[:, None])
    hour = batch.hour[:, None]
    apart = hours_apart(hour, now_hour)
    return columns(
        log_of(ago),
        1 / ago,
        log_of(age) - 2,
        43_200 / (43_200.0 + age),
        apart / 6 - 1,
        1 / (1 + apart**2),
        1 / (1 + hours_apart(hour, now_hour + 3) ** 2 / 4),
        1 / (1 + hours_apart(batch.previous_hour[:, None], last.hour[..., None]) ** 2 / 4),
        (hour >= _WEEKEND) == (now_hour >= _WEEKEND),
        hour // 24 == now_hour // 24,
        batch.follows[:, None],
        previous.place == here.place,
        previous.category == here.category,
        at.place == here.place,
        _nearness(previous.point, here.point),
        _nearness(at.point, here.point),
    )


def _nearness(one: Array, other: Array) -> Array:
    return _NEAR**2 / (_NEAR**2 + squared_metres(one, other))


def _over_steps(weights: Weights, batch: Batch, last: _Last, ask: Array, steps: Array) -> Array:
    """Each head's attention to the steps in each query's window: b, q, h, t."""
    query = _layer(weights, "query", ask).reshape(*ask.shape[:2], HEADS, KEY)
    key = _layer(weights, "key", steps).reshape(*steps.shape[:2], HEADS, KEY)
    regard = _layer(weights, "regard", ask).reshape(*ask.shape[:2], HEADS, -1)
    relation = relu(_layer(weights, "relation", _relations(batch, last)))
    fit = jnp.einsum("bqhd,bthd->bqht", query, key) / KEY
    fit += jnp.einsum("bqhd,bqtd->bqht", regard, relation)
    position = jnp.arange(steps.shape[1])
    is_past = ((batch.low[..., None] <= position) & (position < batch.high[..., None]))[:, :, None]
    return jnp.where(is_past, softmax(jnp.where(is_past, fit, -1e9)), 0)


def _decision(weights: Weights, ask: Array, heed: Array, aspects: Array, states: Array) -> Array:
    """The attended steps' aspects are weighed against each other, and join their states."""
    attended = jnp.einsum("bqt,btad->bqad", heed, aspects)
    share = softmax((_layer(weights, "aspect", ask)[:, :, None] * jnp.tanh(attended)).sum(-1))
    blend = (share[..., None] * attended).sum(2)
    return _layer(weights, "decision", beside(ask, blend, heed @ states))


def _matches(batch: Batch, attention: Array) -> Array:
    """How much attention fell on each candidate's place, category and surroundings."""
    candidate, step = _with_axis(batch.candidate, 3), _with_axis(batch.at, (1, 2))
    alike = [
        candidate.place == step.place,
        candidate.category == step.category,
        _nearness(candidate.point, step.point),
    ]
    shares = [jnp.einsum("bqct,bqht->bqch", a.astype(jnp.float32), attention) for a in alike]
    return jnp.log(beside(*shares) + 1e-3) / 3 + 1


def _score(weights: Weights, batch: Batch, last: _Last, decision: Array, attention: Array) -> Array:
    candidate, here = batch.candidate, _with_axis(last.at, 2)
    has_past, has_been = (batch.high > batch.low)[..., None], batch.steps_back > 0
    vector = _preference(weights, "candidate", candidate) + weights["category"][candidate.category]
    wanted, mood = jnp.split(decision[:, :, None], [SIZE], -1)
    agreement: Array = wanted * vector
    facts = columns(
        (batch.taste[:, :, None] * candidate.factors).sum(-1),
        candidate.fame / 2,
        log_of(batch.own_stays) * 3,
        has_been,
        log_of(batch.steps_back),
        batch.steps_back == 1,
        (candidate.place == last.came_from[..., None]) & has_past,
    )
    given = beside(
        agreement,
        span(batch.now[..., None] - batch.last_there) * has_been[..., None],
        way(here, candidate) * has_past[..., None],
        _matches(batch, attention),
        facts,
    )
    hidden = relu(_layer(weights, "second", relu(_layer(weights, "first", given) + mood)))
    return _layer(weights, "score", hidden)[..., 0] + agreement.sum(-1) / jnp.sqrt(SIZE)
