"""A constant-velocity Kalman filter with Rauch-Tung-Striebel smoothing."""

import numpy as np

from footfall.kernels import Floats, Ints, in_threads, inner, kernel
from footfall.tables import SECOND

_TRIAL_FIXES = 10_000
_UNKNOWN_SPEED = 1e8  # variance of a track's first velocity, in units of the noise's a step


def smooth(edges: Ints, time: Ints, points: Floats, agility: float) -> Floats:
    """Smoothed copies of `points`, which has a row for each axis. Stretches are smoothed apart.

    `agility` is the variance of velocity gained in a second over the variance of the noise. The
    result depends on that ratio alone.
    """
    smoothed = np.empty_like(points)
    in_threads(
        lambda a, b: _smooth(edges[a : b + 1], time, points, agility, smoothed), len(edges) - 1
    )
    return smoothed


def likeliest_agility(edges: Ints, time: Ints, points: Floats, step: float) -> tuple[float, float]:
    """The agility that best predicts some of the fixes, and the metres of noise that it implies."""
    every = 1 + len(time) // _TRIAL_FIXES
    firsts = edges[:-1:every]
    stops = np.minimum(edges[1::every], firsts + _TRIAL_FIXES)

    def cost(power: float) -> tuple[float, float, float]:
        agility = 10.0**power / max(step, 1e-3) ** 3
        squares, log_spread, count = _surprise(firsts, stops, time, points[:2], agility)
        variance = squares / max(1, count) + 1e-18
        return count * np.log(variance) + log_spread, agility, float(np.sqrt(variance))

    best = min(range(-6, 5, 2), key=cost)
    return min(cost(best + offset) for offset in (-1, -0.5, 0, 0.5, 1))[1:]


@inner
def _predict(
    a: float, b: float, c: float, seconds: float, agility: float
) -> tuple[float, float, float]:
    """The covariance [[a, b], [b, c]] of position and velocity, some seconds on."""
    return (
        a + seconds * (2 * b + seconds * (c + agility * seconds / 3)),
        b + seconds * (c + agility * seconds / 2),
        c + agility * seconds,
    )


@inner
def _filter(
    first: int, stop: int, time: Ints, values: Floats, agility: float, states: Floats
) -> tuple[float, float]:
    """Fill `states` with position, velocity and covariance after each fix, for one axis.

    Returns the sums of squared standardised surprises and of their log variances.
    """
    position, velocity, a, b, c = values[first], 0.0, 1.0, 0.0, 0.0
    squares, log_spread = 0.0, 0.0
    for fix in range(first, stop):
        if fix > first:
            seconds = (time[fix] - time[fix - 1]) / SECOND
            a, b, c = _predict(a, b, c, seconds, agility)
            surprise, spread = values[fix] - position - seconds * velocity, a + 1
            position = values[fix] - surprise / spread
            velocity += b / spread * surprise
            a, b, c = a / spread, b / spread, c - b * b / spread
            if fix > first + 1:
                squares, log_spread = squares + surprise**2 / spread, log_spread + np.log(spread)
        elif stop > first + 1:
            c = _UNKNOWN_SPEED / ((time[fix + 1] - time[fix]) / SECOND) ** 2
        state = states[fix - first]
        state[0], state[1], state[2], state[3], state[4] = position, velocity, a, b, c
    return squares, log_spread


@kernel
def _surprise(
    firsts: Ints, stops: Ints, time: Ints, points: Floats, agility: float
) -> tuple[float, float, int]:
    states = np.empty((_TRIAL_FIXES, 5))
    squares, log_spread, count = 0.0, 0.0, 0
    for track in range(len(firsts)):
        for values in points:
            own = _filter(firsts[track], stops[track], time, values, agility, states)
            squares, log_spread = squares + own[0], log_spread + own[1]
            count += max(0, stops[track] - firsts[track] - 2)
    return squares, log_spread, count


@kernel
def _smooth(edges: Ints, time: Ints, points: Floats, agility: float, smoothed: Floats) -> None:
    longest = 0
    for track in range(len(edges) - 1):
        longest = max(longest, edges[track + 1] - edges[track])
    states = np.empty((longest, 5))
    for track in range(len(edges) - 1):
        for axis in range(len(points)):
            _filter(edges[track], edges[track + 1], time, points[axis], agility, states)
            _look_back(edges[track], edges[track + 1], time, agility, states, smoothed[axis])


@inner
def _look_back(
    first: int, stop: int, time: Ints, agility: float, states: Floats, smoothed: Floats
) -> None:
    position, velocity = states[stop - 1 - first, 0], states[stop - 1 - first, 1]
    smoothed[stop - 1] = position
    for fix in range(stop - 2, first - 1, -1):
        state, seconds = states[fix - first], (time[fix + 1] - time[fix]) / SECOND
        a, b, c = state[2], state[3], state[4]
        next_a, next_b, next_c = _predict(a, b, c, seconds, agility)
        off, off_speed = position - state[0] - seconds * state[1], velocity - state[1]
        determinant = next_a * next_c - next_b * next_b
        pull = (next_c * off - next_b * off_speed) / determinant
        push = (next_a * off_speed - next_b * off) / determinant
        position = state[0] + (a + seconds * b) * pull + b * push
        velocity = state[1] + (b + seconds * c) * pull + c * push
        smoothed[fix] = position
