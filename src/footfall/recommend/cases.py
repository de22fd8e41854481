"""Visits with their second half hidden, for validation and for testing."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from footfall.kernels import Bools, Floats, Ints, ranges
from footfall.learning.splits import sample
from footfall.recommend.memory import Memory
from footfall.recommend.rows import Rows
from footfall.recommend.scale import liking
from footfall.recommend.visit import Visit
from footfall.tables import SECOND

_LATEST = 4  # visits of one visitor that validate, so that no regular decides for everyone
_MOST_HIDDEN = 0.25  # of all visits: a log of one short hour would have none left
_LONG, _ENOUGH = 5, 100


class Case(NamedTuple):
    visit: Visit
    wanted: Ints  # the hidden items that are liked, and that could be suggested again
    hidden: Ints
    hidden_ratings: Floats


def validation_visits(rows: Rows, most: int) -> Ints:
    """Visitors' latest visits of two rows or more: a sample, if there are over `most`."""
    visits = _latest(rows, np.diff(rows.visit_edges) >= 2, _LATEST)
    return sample(visits, most)


def tested_visits(rows: Rows, fewest_rows: int | None) -> Ints:
    """Each visitor's last visit that is long enough and not their first.

    Where that leaves few, shorter visits will do, and then first visits. Half of all visits
    stay whole, or nothing could be learned of how one ends.
    """
    sizes, is_later = np.diff(rows.visit_edges), np.ones(len(rows.visit_start), bool)
    is_later[rows.visitor_edges[:-1]] = False
    choices = [(sizes >= (fewest_rows or least)) & is_later for least in (_LONG, 2)]
    for eligible in [*choices, sizes >= (fewest_rows or 2)]:
        if len(visits := _latest(rows, eligible, 1)) >= _ENOUGH:
            break
    return sample(visits, max(1, int((sizes >= 2).sum()) // 2))


def split_visits(rows: Rows, most_validated: int, most_tested: int) -> tuple[Ints, Ints]:
    """Visits to tune on, and other visitors' visits to test on."""
    tested, visitor = tested_visits(rows, None), rows.visitor_of_visits
    tested = sample(tested, most_tested)
    validation = validation_visits(rows, most_validated + _LATEST * len(tested))
    return sample(
        validation[~np.isin(visitor[validation], visitor[tested])], most_validated
    ), tested


def _latest(rows: Rows, eligible: Bools, count: int) -> Ints:
    visits = np.flatnonzero(eligible)
    visitor = rows.visitor_of_visits[visits]
    return np.asarray(visits[np.append(visitor, np.full(count, -1))[count:] != visitor])


def _middles(rows: Rows, visits: Ints) -> Ints:
    return (rows.visit_edges[visits] + rows.visit_edges[visits + 1] + 1) // 2


def without_hidden(rows: Rows, visits: Ints) -> Rows:
    """Less each tested visit's second half, and all that its visitor did afterwards."""
    ends = rows.visit_edges[rows.visitor_edges[rows.visitor_of_visits[visits] + 1]]
    kept = np.ones(len(rows.item), bool)
    kept[ranges(_middles(rows, visits), ends)[1]] = False
    return rows.only(kept)


def _hidden(memory: Memory, start: int, past_only: bool) -> tuple[int, int] | None:
    """A companion's visit would give the answer away, and in real use is not yet learned."""
    time, gap = memory.visits.time, round(memory.settings.visit_gap * SECOND)
    if past_only:
        return start - gap, np.iinfo(np.int64).max
    low, high = np.searchsorted(time, [start - gap, start + gap])
    return (start - gap, start + gap) if high - low < _MOST_HIDDEN * len(time) else None


def cases(memory: Memory, rows: Rows, visits: Ints, past_only: bool = False) -> Iterator[Case]:
    """`rows` has the same visitors as the memory. Visits with nothing to find are passed over."""
    visitors = np.searchsorted(rows.visitor_edges, visits, "right") - 1
    for last, middle, own in zip(visits, _middles(rows, visits), visitors.tolist(), strict=True):
        seen = rows.of_visits(rows.visitor_edges[own], last + 1, middle)
        start = int(rows.visit_start[last])
        visit = Visit(memory, seen, own, start, _hidden(memory, start, past_only))
        later = slice(middle, rows.visit_edges[last + 1])
        hidden, ratings = rows.item[later], rows.rating[later]
        wanted = np.unique(hidden[liking(ratings, memory.scale) > 0])
        if len(wanted := wanted if memory.settings.repeats else np.setdiff1d(wanted, seen.item)):
            yield Case(visit, wanted, hidden, ratings)
