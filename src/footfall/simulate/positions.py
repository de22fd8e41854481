"""The positions log: noisy fixes of the true paths."""

import numpy as np
import polars as pl
from numpy.random import Generator

from footfall.kernels import Bools, Floats, Ints
from footfall.simulate.arrays import chance, expand
from footfall.simulate.clock import MINUTE, instants, time_order
from footfall.simulate.directory import FLOORS
from footfall.simulate.geometry import STREET_WALL, to_metres
from footfall.simulate.silences import draw_silences
from footfall.simulate.world import World

_PERIODS = (24.0, 36.0)  # seconds between fixes; each visit has its own
_JITTER = 4.0
_NOISE, _OUTLIER_NOISE = 1.5, 15.0  # the standard deviation on each axis, in metres
_OUTLIERS, _WRONG_FLOOR = 0.005, 0.002
_DOZES_AFTER, _DOZING_STRIDE = 20 * MINUTE, 4
_FLOOR_NAMES = pl.Series([str(level) for level in range(len(FLOORS))])


def position_table(rng: Generator, world: World) -> pl.DataFrame:
    visit, time = _fix_times(rng, world)
    along, across, floor = world.paths.locate(time + world.paths.shift[visit])
    noise = np.where(chance(rng, _OUTLIERS, len(time)), _OUTLIER_NOISE, _NOISE)
    x, y = (axis + noise * rng.standard_normal(len(time)) for axis in to_metres(along, across))
    misplaced = chance(rng, _WRONG_FLOOR, len(time)) & (across > STREET_WALL)
    floor[misplaced] = np.abs(floor[misplaced] - 1)
    order = time_order(time)
    return pl.DataFrame(
        {
            "visitor": world.visitor(visit[order]),
            "time": instants(time[order]),
            "x": x[order].round(2),
            "y": y[order].round(2),
            "floor": _FLOOR_NAMES.gather(floor[order]),
        }
    )


def _fix_times(rng: Generator, world: World) -> tuple[Ints, Floats]:
    """The visit and clock time of each fix that is heard."""
    paths = world.paths
    period = rng.uniform(*_PERIODS, len(paths.begins))
    first = paths.begins + rng.random(len(period)) * period
    visit, rank = expand(np.ceil((paths.ends - first) / period).astype(np.int64))
    shift = paths.shift[visit]
    tape = first[visit] + rank * period[visit] + rng.uniform(0, _JITTER, len(visit))
    time = np.ceil(tape - shift)
    tape = time + shift
    heard = (tape < paths.ends[visit]) & (draw_silences(rng, paths).next_heard(tape) == tape)
    heard &= (rank % _DOZING_STRIDE == 0) | ~_dozing(world, tape)
    return visit[heard], time[heard]


def _dozing(world: World, tape: Floats) -> Bools:
    """A device that has been at one site for long saves power, and is heard less often."""
    stops = world.stops
    shift = world.paths.shift[stops.owner]
    stop = np.searchsorted(stops.arrive + shift, tape, side="right") - 1
    return (tape > (stops.arrive + shift + _DOZES_AFTER)[stop]) & (
        tape < (stops.leave + shift)[stop]
    )
