"""Routes: the stays of a visit that are real moves."""

import numpy as np
import polars as pl

from footfall.kernels import Bools, Ints, frozen, ints, kernel
from footfall.venue.tree import Tree, holds
from footfall.venue.venue import Venue


def find_routes(
    stays: pl.DataFrame, venue: Venue, checkins: bool, ways: bool = False
) -> pl.DataFrame:
    """Leave out corridors, and steps between a zone and a place within it.

    Check-ins are all kept: checking in twice at one place is a step that people take. With
    `ways`, so is a zone that proves to be the way to a place within it, as was not known then.
    """
    if checkins:
        return stays
    place, is_move = moves_of(ints(stays["visit"]), ints(stays["place"]), venue, ways)
    return stays.with_columns(place=place).filter(is_move)


def moves_of(visit: Ints, place: Ints, venue: Venue, ways: bool) -> tuple[Ints, Bools]:
    """The place that each stay stands for, and whether it is a move."""
    place = venue.stands_for[place]
    return place, _moves(frozen(visit), frozen(place), venue.tree, venue.is_kind("corridor"), ways)


@kernel
def _moves(visit: Ints, place: Ints, tree: Tree, is_passage: Bools, ways: bool) -> Bools:
    kept = np.zeros(len(visit), np.bool_)
    last = -1
    for stay in range(len(visit)):
        continues = last >= 0 and visit[last] == visit[stay]
        if is_passage[place[stay]] or (continues and holds(tree, place[stay], place[last])):
            continue
        if continues and not ways and holds(tree, place[last], place[stay]):
            kept[last] = False  # the zone was only the way to the place
        kept[stay], last = True, stay
    return kept
