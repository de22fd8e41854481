"""A venue as arrays that kernels can read: where places are, and which may be offered."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from footfall.kernels import Bools, Floats, Ints, inner, ints
from footfall.nextplace.steps import sealed
from footfall.venue.tree import Tree, holds
from footfall.venue.venue import FLOOR_METRES, Venue

_MOST_CATEGORIES = 500  # counts of moves between them are a square table


class Ground(NamedTuple):
    """By place code."""

    x: Floats  # NaN where unknown
    y: Floats
    floor: Ints  # 0 where unknown
    category: Ints  # from 1; 0 where there is none
    is_destination: Bools  # no corridor, pavement, or sensor that stands for a shop
    sensitive: Bools
    first_day: Ints
    last_day: Ints
    tree: Tree
    may_repeat: bool
    wanted: Ints  # the places that an answer is limited to, if any: worth a closer look


def main_categories(venue: Venue) -> list[str]:
    """The names of a `Ground`'s categories, from code 1 on."""
    counts = _categories(venue).drop_nulls().value_counts(name="places")
    most = counts.sort("places", "category", descending=[True, False]).head(_MOST_CATEGORIES)
    return most["category"].to_list()


def as_ground(venue: Venue, categories: Sequence[str], may_repeat: bool) -> Ground:
    places = venue.places
    return sealed(
        Ground(
            places["x"].to_numpy(),
            places["y"].to_numpy(),
            ints(places["floor"].rank("dense").fill_null(0)),
            ints(_categories(venue).cast(pl.Enum(categories), strict=False)) + 1,
            ~venue.is_kind("corridor", "outside") & ~venue.is_part_of_a_place,
            places["sensitive"].to_numpy(),
            *venue.tenancies,
            sealed(venue.tree),
            may_repeat,
            np.empty(0, np.int64),
        )
    )


def _categories(venue: Venue) -> pl.Series:
    """A sensor with none takes that of the place it covers most of."""
    public = venue.places.filter(~pl.col("sensitive")).select("place", covered="category")
    covered = venue.coverage.join(public.drop_nulls(), on="place").sort("area", "place")
    largest = covered.unique("sensor", keep="last").select("covered", place="sensor")
    places = venue.places.join(largest, on="place", how="left", maintain_order="left")
    return places["category"].fill_null(places["covered"])


@inner
def metres(ground: Ground, one: int, other: int) -> float:
    """The straight line, and more to another floor. NaN if either has no coordinates."""
    across, along = ground.x[one] - ground.x[other], ground.y[one] - ground.y[other]
    floors = (
        ground.floor[one] != ground.floor[other] and ground.floor[one] * ground.floor[other] > 0
    )
    return float(np.sqrt(across * across + along * along) + FLOOR_METRES * floors)


@inner
def is_possible(ground: Ground, place: int, here: int, day: int, has_been: bool) -> bool:
    """Whether a place may come next. `here` is -1 at the start of a visit."""
    if ground.sensitive[place] and not has_been:
        return False
    if day >= 0 and not ground.first_day[place] <= day <= ground.last_day[place]:
        return False
    if ground.may_repeat or here < 0:
        return True
    return not holds(ground.tree, place, here)  # staying put is no move, nor is going to its zone
