"""The presence log: Wi-Fi associations along the true paths, with a real network's faults."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.random import Generator

from footfall.kernels import Floats, Ints
from footfall.simulate.arrays import Columns, chance, expand, firsts, lasts
from footfall.simulate.clock import MINUTE, Calendar, instants, time_order
from footfall.simulate.paths import Paths
from footfall.simulate.sensors import SENSOR_IDS, cell_at, coverage
from footfall.simulate.silences import draw_silences
from footfall.simulate.world import World

_SCAN_EVERY = 14.0  # metres walked between a device's looks for a better access point
_FADING = 2.0  # metres either way by which the signal misleads it
_RENEWAL = 8 * MINUTE  # a long association is logged in rows of about this length
_FLAP = 50.0  # and one that flaps, in rows of about this length
_MOST_FLAPS = 24  # beyond which a long spell flaps more slowly
_LINGERS, _HEARD_TWICE, _DUPLICATED = 0.35, 0.08, 0.005


@dataclass(frozen=True)
class _Rows(Columns):
    visit: Ints
    start: Floats  # on the tape
    end: Floats
    sensor: Ints
    cell: Ints


def presence_table(rng: Generator, world: World, calendar: Calendar) -> pl.DataFrame:
    rows = _renew_and_flap(rng, _associations(rng, world.paths))
    rows = replace(rows, start=draw_silences(rng, world.paths).next_heard(rows.start))
    rows = _linger(rng, rows.take(rows.start < rows.end - 1e-3))
    duplicates = rows.take(chance(rng, _DUPLICATED, len(rows)))
    rows = _Rows.stack([rows, _echoes(rng, rows), duplicates])

    shift = world.paths.shift[rows.visit]
    start, end = rows.start - shift, np.minimum(rows.end - shift, calendar.length - 1)
    order = time_order(start)
    return pl.DataFrame(
        {
            "visitor": world.visitor(rows.visit[order]),
            "time": instants(start[order]),
            "end": instants(end[order]),
            "place": SENSOR_IDS.gather(rows.sensor[order]),
        }
    )


def _associations(rng: Generator, paths: Paths) -> _Rows:
    """The unbroken spells in which one access point seems the best."""
    seconds, ahead, aside = np.diff(paths.tape), np.diff(paths.along), np.diff(paths.across)
    real = (seconds > 1e-3) & (paths.visit[1:] == paths.visit[:-1])
    scans = (1 + ((np.abs(ahead) + np.abs(aside)) / _SCAN_EVERY).astype(np.int64)) * real
    leg, rank = expand(scans)
    step = 1 / scans[leg]
    midway = (rank + 0.5) * step
    fading = (rng.random((2, len(leg)), dtype=np.float32) - 0.5) * (2 * _FADING)
    cell = cell_at(
        paths.along[leg] + midway * ahead[leg] + fading[0],
        paths.across[leg] + midway * aside[leg] + fading[1],
        paths.floor[leg + (midway > 0.5)].astype(np.int64),
    )
    sensor, visit = coverage().nearest[cell], paths.visit[leg]
    new = np.flatnonzero(firsts(sensor) | firsts(visit))
    leg, visit = leg[new], visit[new]
    start = paths.tape[leg] + rank[new] * step[new] * seconds[leg]
    end = np.where(lasts(visit), paths.ends[visit], np.roll(start, -1))
    # A spell begins at the edge of a sensor's range, so its middle scan says more of where it was.
    middle = (new + np.append(new[1:], len(cell))) // 2
    return _Rows(visit, start, end, sensor[new], cell[middle])


def _renew_and_flap(rng: Generator, spells: _Rows) -> _Rows:
    """Cut spells into rows. Near a border, some go to and fro between two access points."""
    cover, length = coverage(), spells.end - spells.start
    flaps = chance(rng, 0.7 * cover.rivalry[spells.cell] ** 2, len(spells))
    cuts = np.maximum(length / _RENEWAL, flaps * np.minimum(length / _FLAP, _MOST_FLAPS))
    pieces = 1 + cuts.astype(np.int64)
    spell, rank = expand(pieces)
    rows = spells.take(spell)
    cut = (rank + 0.9 * (rng.random(len(rows)) - 0.5)) * (rank > 0)
    start = rows.start + cut * (length / pieces)[spell]
    end = np.where(lasts(spell), rows.end, np.roll(start, -1))
    sensor = np.where(flaps[spell] & (rank & 1 == 1), cover.second[rows.cell], rows.sensor)
    return _Rows(rows.visit, start, end, sensor, rows.cell)


def _linger(rng: Generator, rows: _Rows) -> _Rows:
    """An access point is slow to notice that a device has gone, most of all after its last row."""
    late = np.flatnonzero(chance(rng, _LINGERS, len(rows)))
    delay = rng.exponential(np.where(lasts(rows.visit)[late], 90.0, 25.0))
    rows.end[late] += np.minimum(delay, 5 * MINUTE)
    return rows


def _echoes(rng: Generator, rows: _Rows) -> _Rows:
    """Stretches in which the other of the two nearest access points reports the device too."""
    cover = coverage()
    rows = rows.take(chance(rng, _HEARD_TWICE, len(rows)))
    nearest, second = cover.nearest[rows.cell], cover.second[rows.cell]
    trim = rng.uniform(0, 0.3, (2, len(rows))) * (rows.end - rows.start)
    other = np.where(rows.sensor == nearest, second, nearest)
    return replace(rows, start=rows.start + trim[0], end=rows.end - trim[1], sensor=other)
