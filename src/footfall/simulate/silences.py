"""The times at which a device is there but is not heard."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from footfall.kernels import Floats
from footfall.simulate.arrays import chance, expand
from footfall.simulate.clock import HOUR, MINUTE
from footfall.simulate.paths import Paths

_DROP_OUTS_AN_HOUR = 0.8
_MEDIAN_DROP_OUT = 2.5 * MINUTE  # about one in 150 lasts over half an hour
_FIRST_CONTACT = 45.0  # seconds without a drop-out, so that every visit leaves a trace


@dataclass(frozen=True)
class Silences:
    start: Floats  # on the tape, sorted
    end: Floats  # the latest end so far

    def next_heard(self, tape: Floats) -> Floats:
        """Each moment itself, or the end of the silence in which it falls."""
        return np.maximum(tape, self.end[np.searchsorted(self.start, tape, side="right") - 1])


def draw_silences(rng: Generator, paths: Paths) -> Silences:
    """A late first detection for every visit, and drop-outs after it."""
    count, length = len(paths.begins), paths.ends - paths.begins
    delay = rng.exponential(np.where(chance(rng, 0.15, count), 4 * MINUTE, 15.0))
    found = paths.begins + np.minimum(delay, length / 2)

    exposed = np.maximum(paths.ends - found - _FIRST_CONTACT, 0)
    visit, _ = expand(rng.poisson(exposed / HOUR * _DROP_OUTS_AN_HOUR))
    lost = paths.ends[visit] - rng.random(len(visit)) * exposed[visit]
    back = np.minimum(lost + _MEDIAN_DROP_OUT * rng.lognormal(0, 1, len(visit)), paths.ends[visit])

    start, end = np.concatenate([paths.begins, lost]), np.concatenate([found, back])
    order = np.argsort(start, kind="stable")
    return Silences(start[order], np.maximum.accumulate(end[order]))
