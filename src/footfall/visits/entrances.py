"""Where each visit came in and went out."""

import numpy as np
import polars as pl

from footfall.kernels import Ints, ints
from footfall.venue.locate import nearest
from footfall.venue.venue import Venue
from footfall.visits.spots import with_spots

_REACH = 40.0  # metres that someone walks before the first fix indoors


def _edge_rows(usable: np.ndarray, edges: Ints) -> tuple[np.ndarray, Ints]:
    """Which runs have a usable row, and the first and then the last such row of those."""
    rows = np.flatnonzero(usable)
    bounds = np.searchsorted(rows, edges)
    low, high = bounds[:-1], bounds[1:]
    has = high > low
    return has, np.concatenate([rows[low[has]], rows[high[has] - 1]])


def _as_columns(has: np.ndarray, codes: Ints) -> pl.DataFrame:
    doors = np.full((2, len(has)), -1)
    doors[:, has] = codes.reshape(2, -1)
    return pl.DataFrame({"entrance": doors[0], "exit": doors[1]}).select(pl.all().replace(-1, None))


def from_places(sightings: pl.DataFrame, runs: pl.DataFrame, venue: Venue) -> pl.DataFrame:
    """The first and last place heard, if it is an entrance or a sensor that covers just one."""
    is_entrance = venue.is_kind("entrance")
    if not is_entrance.any():
        return _as_columns(np.zeros(runs.height, bool), np.empty(0, int))
    door_of = np.where(is_entrance, np.arange(len(venue)), -1)
    doors = venue.coverage.filter(is_entrance[ints(venue.codes(venue.coverage["place"]))])
    doors = doors.filter(pl.col("sensor").is_unique())
    door_of[ints(venue.codes(doors["sensor"]))] = ints(venue.codes(doors["place"]))
    place = sightings["heard"].to_numpy()
    has, rows = _edge_rows(
        (place >= 0) & ~sightings["outside"].to_numpy(), np.append(0, runs["stop"])
    )
    return _as_columns(has, door_of[place[rows]])


def from_fixes(
    fixes: pl.DataFrame, runs: pl.DataFrame, venue: Venue, spot_size: float | None
) -> tuple[pl.DataFrame, Venue]:
    """The entrance nearest the first and last fix inside; in an open area, their spots."""
    edges = np.searchsorted(ints(fixes["visit"]), np.arange(runs.height + 1))
    has, rows = _edge_rows(~fixes["outside"].to_numpy(), edges)
    if spot_size is not None and not venue.is_kind("entrance").any():
        venue, codes = with_spots(venue, fixes[rows], spot_size)
    else:
        codes = nearest(venue, venue.is_kind("entrance"), fixes[rows], _REACH)
    return _as_columns(has, codes), venue
