"""The tick model: time as a regular grid, on which each fix lasts one tick."""

import numpy as np
import polars as pl

from footfall import progress
from footfall.groups.pieces import Pieces
from footfall.kernels import Ints, frozen, kernel
from footfall.tables import SECOND
from footfall.tracks.tracks import Tracks


def choose_tick(time: Ints, edges: Ints, origin: int, given: float | None) -> int:
    """By default the smallest step between any two of the log's times."""
    if given is not None:
        return max(1, round(given * SECOND))
    tick = _own_tick(time, edges, origin)
    if tick == 0:
        steps = np.diff(np.unique(time))
        tick = int(steps.min()) if len(steps) else SECOND
    progress.note(f"Tick: {tick / SECOND:g} s (the smallest time step). Set it with --tick.")
    return tick


@kernel
def _own_tick(time: Ints, edges: Ints, origin: int) -> int:
    """The smallest step within a track if all times lie on its grid, which spares a sort; or 0."""
    tick = 0
    for fix in range(1, edges[min(len(edges) - 1, 100)]):
        step = time[fix] - time[fix - 1]
        tick = step if step > 0 and (tick == 0 or step < tick) else tick
    return tick if tick and _are_on_grid(time, origin, tick) else 0


@kernel
def _are_on_grid(time: Ints, origin: int, tick: int) -> bool:
    for fix in range(len(time)):
        follows = fix > 0 and time[fix] - time[fix - 1] == tick  # spares most divisions
        if not follows and (time[fix] - origin) % tick:
            return False
    return True


def tracks_on_ticks(tracks: Tracks, origin: int, tick: int) -> Pieces:
    """A fix goes to its nearest tick. Of several in one tick, the first counts."""
    edges, time, x, y, z, floor = tracks
    if not _are_on_grid(time, origin, tick):
        time = origin + (time - origin + tick // 2) // tick * tick
        is_first = np.append(True, np.diff(time) != 0)
        is_first[edges[:-1]] = True
        rows = np.flatnonzero(is_first)
        edges = frozen(np.searchsorted(rows, edges))
        time, x, y, z, floor = (frozen(column[rows]) for column in (time, x, y, z, floor))
    return Pieces(edges, time, frozen(time + tick), x, y, z, floor, floor, False)


def spans_on_ticks(stays: pl.DataFrame, origin: int, tick: int) -> pl.DataFrame:
    """A stay holds the ticks from its start to its end; one with no length, its nearest tick.

    A tick that two stays claim goes to the later.
    """
    start, end = pl.col("start") - origin, pl.col("end") - origin
    nearest, is_moment = (start + tick // 2) // tick, start == end
    first = pl.when(is_moment).then(nearest).otherwise(-(-start // tick))
    last = pl.when(is_moment).then(nearest).otherwise(end // tick)
    is_held = pl.col("end") > pl.col("start")
    ticked = stays.with_columns(start=origin + first * tick, end=origin + (last + 1) * tick).filter(
        is_held
    )
    taken = pl.col("start").cum_min(reverse=True).shift(-1).over("visitor")
    return ticked.with_columns(end=pl.min_horizontal("end", taken)).filter(is_held)
