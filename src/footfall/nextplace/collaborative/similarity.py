"""Each place's most similar places, by the visits that they share."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from footfall.kernels import Floats, Ints, in_threads, inner, joined, kernel
from footfall.nextplace.steps import Steps, sealed

NEIGHBOURS = 100
LONGEST_VISIT = 50  # steps; a longer one counts as several, since work is the square of its places
_MEASURES = ("jaccard", "cosine", "pearson")
_JACCARD, _PEARSON = _MEASURES.index("jaccard"), _MEASURES.index("pearson")
_ROUNDING = 1e-9


class _Rows(NamedTuple):
    """A sparse table: row r is entries edges[r] to edges[r + 1]."""

    edges: Ints
    column: Ints
    value: Floats


def similar_places(steps: Steps, places: int, measure: str) -> csr_array:
    """A row for each place. Only similarities above 0 are kept, and no place's with itself."""
    table = _dwell_by_visit(steps, places)
    if measure == "jaccard":
        table.data[:] = 1
    by_visit, by_place = (
        sealed(_Rows(each.indptr, each.indices, each.data)) for each in (table, table.tocsc())
    )
    total, squares = table.sum(0), table.power(2).sum(0)
    code = _MEASURES.index(measure)
    sizes, neighbour, similarity = joined(
        in_threads(lambda *span: _nearest(by_place, by_visit, total, squares, code, *span), places)
    )
    return csr_array((similarity, neighbour, np.append(0, sizes.cumsum())), (places, places))


def _dwell_by_visit(steps: Steps, places: int) -> csr_array:
    """A stay lasts at least a second, so a log with no dwell compares numbers of stays."""
    row = np.arange(len(steps.place))
    into_visit = row - np.maximum.accumulate(np.where(steps.follows, 0, row))
    edges = np.append(np.flatnonzero(into_visit % LONGEST_VISIT == 0), len(row))
    entries = np.maximum(steps.dwell, 1.0), steps.place.copy(), edges
    table = csr_array(entries, (len(edges) - 1, places))
    table.sum_duplicates()
    return table


@inner
def _similarity(
    measure: int, shared: float, total: Floats, squares: Floats, one: int, other: int, visits: int
) -> float:
    """From the sum of products over visits. A visit that misses a place has a dwell of 0 there."""
    if measure == _JACCARD:
        return float(shared / (total[one] + total[other] - shared))
    centre = 1 / visits if measure == _PEARSON else 0.0
    spread = squares[one] - centre * total[one] ** 2
    other_spread = squares[other] - centre * total[other] ** 2
    if spread <= _ROUNDING * squares[one] or other_spread <= _ROUNDING * squares[other]:
        return 0.0
    return float((shared - centre * total[one] * total[other]) / np.sqrt(spread * other_spread))


@kernel
def _nearest(
    by_place: _Rows,
    by_visit: _Rows,
    total: Floats,
    squares: Floats,
    measure: int,
    low: int,
    high: int,
) -> tuple[Ints, Ints, Floats]:
    """How many neighbours each of these places has, and then those and their similarities."""
    visits, room = len(by_visit.edges) - 1, (high - low) * NEIGHBOURS
    sizes, kept = np.zeros(high - low, np.int64), 0
    neighbour, similarity = np.empty(room, np.int32), np.empty(room, np.float32)
    shared, met, score = np.zeros(len(total)), np.empty(len(total), np.int64), np.empty(len(total))
    for place in range(low, high):
        count = 0
        for entry in range(by_place.edges[place], by_place.edges[place + 1]):
            visit, dwell = by_place.column[entry], by_place.value[entry]
            for beside in range(by_visit.edges[visit], by_visit.edges[visit + 1]):
                other = by_visit.column[beside]
                if shared[other] == 0:
                    met[count] = other
                    count += 1
                shared[other] += dwell * by_visit.value[beside]
        for at, other in enumerate(met[:count]):
            found = _similarity(measure, shared[other], total, squares, place, other, visits)
            score[at], shared[other] = found * (other != place), 0.0
        for at in _largest(score[:count]):
            neighbour[kept], similarity[kept] = met[at], score[at]
            sizes[place - low] += 1
            kept += 1
    return sizes, neighbour[:kept], similarity[:kept]


@kernel
def _largest(scores: Floats) -> Ints:
    """The positions of the `NEIGHBOURS` largest, of those above 0. Of equals, the first win."""
    least = _ROUNDING
    if len(scores) > NEIGHBOURS:
        least = max(least, np.partition(scores, len(scores) - NEIGHBOURS)[-NEIGHBOURS])
    above = np.flatnonzero(scores > least)
    return np.concatenate((above, np.flatnonzero(scores == least)))[:NEIGHBOURS]
