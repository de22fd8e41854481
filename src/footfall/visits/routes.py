"""Routes: the stays of a visit that are real moves."""

import numpy as np
import polars as pl

from footfall.kernels import Bools, Ints, ints, kernel
from footfall.venue.tree import Tree, holds
from footfall.venue.venue import Venue


def find_routes(stays: pl.DataFrame, venue: Venue, checkins: bool) -> pl.DataFrame:
    """Leave out corridors, and steps between a zone and a place within it.

    Check-ins are all kept: checking in twice at one place is a step that people take.
    """
    if checkins:
        return stays
    stays = stays.with_columns(place=venue.stands_for[ints(stays["place"])])
    is_passage = venue.is_kind("corridor")
    return stays.filter(_moves(ints(stays["visit"]), ints(stays["place"]), venue.tree, is_passage))


@kernel
def _moves(visit: Ints, place: Ints, tree: Tree, is_passage: Bools) -> Bools:
    kept = np.zeros(len(visit), np.bool_)
    last = -1
    for stay in range(len(visit)):
        continues = last >= 0 and visit[last] == visit[stay]
        if is_passage[place[stay]] or (continues and holds(tree, place[stay], place[last])):
            continue
        if continues and holds(tree, place[last], place[stay]):
            kept[last] = False  # the zone was only the way to the place
        kept[stay], last = True, stay
    return kept
