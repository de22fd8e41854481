"""Hours, intervals and distances as numbers of moderate size, fit for a mall and for a city."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from footfall.nextplace.dspr.inputs import Spots

_SECONDS = np.array([60, 900, 4 * 3_600, 86_400, 7 * 86_400], np.float32)
_METRES = np.array([10, 50, 250, 1_500, 8_000], np.float32)


def columns(*values: Any) -> Array:
    """Side by side along a new last axis."""
    return jnp.stack(jnp.broadcast_arrays(*values), -1, dtype=jnp.float32)


def beside(*blocks: Any) -> Array:
    return jnp.concatenate(blocks, -1)


def clock(hour: Any) -> Array:
    """Four harmonics of the day, and the weekday."""
    angle = hour[..., None] * np.arange(1, 5, dtype=np.float32) * (2 * np.pi / 24)
    return beside(jnp.sin(angle), jnp.cos(angle), hour[..., None] // 24 == np.arange(7))


def span(seconds: Any) -> Array:
    seconds = jnp.maximum(seconds, 0)[..., None]
    return beside(_SECONDS / (_SECONDS + seconds), log_of(seconds))


def log_of(amount: Any) -> Array:
    return jnp.log1p(jnp.maximum(amount, 0).astype(jnp.float32)) / 5


def squared_metres(one: Any, other: Any) -> Array:
    """Between points. Huge where either is unknown."""
    squared = (one[..., 0] - other[..., 0]) ** 2 + (one[..., 1] - other[..., 1]) ** 2
    return jnp.where(jnp.isnan(squared), 1e12, squared)


def way(one: Spots, other: Spots) -> Array:
    metres = jnp.sqrt(squared_metres(one.point, other.point))
    is_known = ~jnp.isnan(one.point[..., 0] + other.point[..., 0])
    changes_floor = (one.floor != other.floor) & (one.floor * other.floor > 0)
    rest = columns(log_of(metres) * is_known, is_known, changes_floor)
    return beside(_METRES / (_METRES + metres[..., None]), rest)


def hours_apart(one: Any, other: Any) -> Array:
    """On the day's clock: from 0 to 12."""
    apart = (one - other) / 24
    return jnp.abs(apart - jnp.round(apart)) * 24
