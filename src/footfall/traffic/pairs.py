"""Places that are visited together."""

import numpy as np
import polars as pl

from footfall.kernels import Ints, ints, kernel, run_edges
from footfall.traffic.exposure import Exposure
from footfall.traffic.shared import per_visit
from footfall.visits.activity import Activity
from footfall.visits.attendance import Attendance, Question

# A visit to more places than this is a patrol, and would pair everything with everything.
MOST_PLACES = 200


def together(activity: Attendance) -> pl.DataFrame:
    """Pairs of places seen in one visit, each pair once.

    `lift` is how many times more visits had both than if the two were independent, on the
    days that both were there.
    """
    count, pairs = len(activity.venue), activity.measure(_pair_counts)
    is_alone = pl.col("place") == pl.col("other")
    alone, table = pairs.filter(is_alone), pairs.filter(~is_alone)
    first, second, both = (ints(table[name]) for name in ("place", "other", "visits"))
    visits_to = np.bincount(ints(alone["place"]), ints(alone["visits"]), count)
    exposure = Exposure(activity)
    share = visits_to / np.maximum(exposure.visits(np.arange(count)), 1)
    lift = both / (share[first] * share[second] * np.maximum(exposure.visits(first, second), 1))
    table = table.with_columns(lift=lift)
    tree = activity.venue.tree
    apart = (tree.last[first] < tree.first[second]) | (tree.last[second] < tree.first[first])
    return activity.decoded(
        table.filter(apart).sort("visits", "place", "other", descending=[True, False, False])
    )


def _pair_counts(activity: Activity) -> pl.DataFrame:
    """A place is paired with itself too, which gives its own visits."""
    routes, count = activity.routes, len(activity.venue)
    rows = per_visit(routes, ints(routes["place"]), np.full(count, -1))
    sizes = np.diff(run_edges(ints(rows["visit"])))
    rows = rows.filter(np.repeat(sizes <= MOST_PLACES, sizes))
    place, edges = ints(rows["key"]), run_edges(ints(rows["visit"]))
    visit_of = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
    by_place = visit_of[ints(rows["key"].arg_sort())]
    place_edges = np.append(0, np.bincount(place, minlength=count).cumsum())
    pairs = _pairs(by_place, place_edges, edges, place, ints(rows["visitor"]))
    return pl.DataFrame(pairs, ["place", "other", "visits", "visitors"], orient="row")


MEASURES: list[Question] = [(_pair_counts,)]


@kernel
def _pairs(by_place: Ints, place_edges: Ints, edges: Ints, place: Ints, visitor: Ints) -> Ints:
    """One place at a time, so that nothing is sized places × places."""
    count = len(place_edges) - 1
    both, visitors, last_visitor, touched = np.zeros((4, count), np.int64)
    pairs, found = np.empty((count + 1, 4), np.int64), 0
    for first in range(count):
        others = 0
        for visit in by_place[place_edges[first] : place_edges[first + 1]]:
            for row in range(edges[visit], edges[visit + 1]):
                second = place[row]
                if second >= first:
                    if both[second] == 0:
                        touched[others], visitors[second], last_visitor[second] = second, 0, -1
                        others += 1
                    both[second] += 1
                    visitors[second] += last_visitor[second] != visitor[row]
                    last_visitor[second] = visitor[row]
        if found + others > len(pairs):
            pairs = np.concatenate((pairs, pairs))
        for second in touched[:others]:
            pairs[found, 0], pairs[found, 1] = first, second
            pairs[found, 2], pairs[found, 3] = both[second], visitors[second]
            both[second] = 0
            found += 1
    return pairs[:found]
