"""The access points, and which of them hear each square metre best."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from footfall.kernels import Floats, Ints
from footfall.simulate.directory import FLOORS
from footfall.simulate.geometry import PAVEMENT, STREET_WALL, to_metres
from footfall.simulate.sites import NEW_SITE, SITES, spot_in

_CORRIDOR_SPACING = 28.0
_SMALLEST_SERVED = 210.0  # square metres; smaller shops borrow a neighbour's signal
_LARGEST_CELL = 1000.0
_ALONG, _ACROSS = np.arange(-50.0, 270), np.arange(-45.0, 50)  # the grid of square metres


def _mounts() -> Iterator[tuple[float, float, int]]:
    for level, floor in enumerate(FLOORS):
        for along in np.arange(floor.start + 12, floor.end, _CORRIDOR_SPACING):
            yield float(along), 0.0, level
    for index, site in enumerate(SITES):
        if site.role == "entrance":
            yield site.door_along, site.back * 0.85, 0
        elif site.role == "shop" and site.area >= _SMALLEST_SERVED and index != NEW_SITE:
            count = int(np.ceil(site.area / _LARGEST_CELL))
            depths = (np.arange(count) + 0.5) / count
            spots = spot_in(np.full(count, index), np.full(count, 0.5), depths)
            yield from ((along, across, site.floor) for along, across in zip(*spots, strict=True))
    yield from ((along, PAVEMENT, 0) for along in (50.0, 160.0))


_MOUNTS = np.array(sorted(_mounts(), key=lambda mount: (mount[2], mount[0])))
_X, _Y = to_metres(_MOUNTS[:, 0], _MOUNTS[:, 1])
_FLOOR = _MOUNTS[:, 2].astype(int)
SENSOR_IDS = pl.Series([f"ap-{number:03}" for number in range(1, len(_MOUNTS) + 1)])


def sensor_table() -> pl.DataFrame:
    floors = _FLOOR.astype(str)
    return pl.DataFrame({"sensor": SENSOR_IDS, "x": _X.round(2), "y": _Y.round(2), "floor": floors})


@dataclass(frozen=True)
class Coverage:
    """For each cell of the grid, the two nearest sensors and how evenly they are matched."""

    nearest: Ints
    second: Ints
    rivalry: Floats  # the ratio of their distances: 1 on the border between them


def cell_at(along: Floats, across: Floats, floor: Ints) -> Ints:
    row, step = (along - _ALONG[0]).astype(np.int64), (across - _ACROSS[0]).astype(np.int64)
    cell: Ints = (floor * len(_ALONG) + row) * len(_ACROSS) + step
    return cell


@cache
def coverage() -> Coverage:
    """Signals cross neither floors nor the street wall."""
    along, across = (axis.ravel() + 0.5 for axis in np.meshgrid(_ALONG, _ACROSS, indexing="ij"))
    x, y = to_metres(along, across)
    best, ranges = [], []
    for level in range(len(FLOORS)):
        sensors = np.flatnonzero(level == _FLOOR)
        walled = (across < STREET_WALL)[:, None] != (_MOUNTS[sensors, 1] < STREET_WALL)
        squares = (x[:, None] - _X[sensors]) ** 2 + (y[:, None] - _Y[sensors]) ** 2 + 1e9 * walled
        order = np.argsort(squares, axis=1)[:, :2]
        best.append(sensors[order])
        ranges.append(np.sqrt(np.take_along_axis(squares, order, axis=1)))
    nearest, second = np.concatenate(best).T.astype(np.int16, order="C")
    near, far = np.concatenate(ranges).T
    return Coverage(nearest, second, near / far)
