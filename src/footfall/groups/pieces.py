"""Tracks as pieces of straight motion: the one form that positions and stays are mined in."""

from typing import NamedTuple

import numpy as np
import polars as pl

from footfall.kernels import Floats, Ints, frozen, inner, ints, run_edges
from footfall.tracks.tracks import Tracks, stretches
from footfall.venue.tree import Tree


class Pieces(NamedTuple):
    """Track k has pieces edges[k] to edges[k + 1]. A piece lasts from its start until its end.

    If `moving`, it runs from its own point to the next piece's; otherwise it stands still.
    Two pieces can be close only in one `area`: a floor, or a place. An area holds those up to
    its `area_end`, and two that hold neither each other are far apart.
    """

    edges: Ints
    start: Ints
    end: Ints
    x: Floats
    y: Floats
    z: Floats
    area: Ints
    area_end: Ints
    moving: bool


def along_tracks(tracks: Tracks, max_gap: int) -> Pieces:
    """Straight lines between the fixes of each unbroken stretch."""
    edges, time, x, y, z, floor = tracks
    end, last = np.roll(time, -1), stretches(tracks, max_gap)[1:] - 1
    end[last] = time[last]
    return Pieces(edges, time, frozen(end), x, y, z, floor, floor, True)


def at_places(stays: pl.DataFrame, tree: Tree, by: str) -> Pieces:
    place, nowhere = ints(stays["place"]), np.zeros(stays.height)
    columns = (run_edges(ints(stays[by])), stays["start"], stays["end"], nowhere, nowhere, nowhere)
    edges, start, end, x, y, z = map(frozen, columns)
    return Pieces(
        edges, start, end, x, y, z, frozen(tree.first[place]), frozen(tree.last[place]), False
    )


@inner
def point_at(pieces: Pieces, piece: int, time: int) -> tuple[float, float, float]:
    x, y, z = pieces.x[piece], pieces.y[piece], pieces.z[piece]
    if not pieces.moving or time == pieces.start[piece]:
        return x, y, z
    along = (time - pieces.start[piece]) / (pieces.end[piece] - pieces.start[piece])
    return (
        x + along * (pieces.x[piece + 1] - x),
        y + along * (pieces.y[piece + 1] - y),
        z + along * (pieces.z[piece + 1] - z),
    )


@inner
def first_ending_after(pieces: Pieces, piece: int, stop: int, time: int) -> int:
    """Skip ahead by doubling, so that long absences cost little."""
    stride = 1
    while piece + stride < stop and pieces.end[piece + stride] <= time:
        piece += stride
        stride *= 2
    return piece + 1
