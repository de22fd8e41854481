"""Visitors' rows as arrays: their order and their visits."""

import zlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from footfall.kernels import Bools, Floats, Ints, frozen, kernel, run_edges


class Rows(NamedTuple):
    """In order of visitor and time. A visitor is known only by their position."""

    item: Ints
    rating: Floats  # NaN where there is none
    visit_edges: Ints  # into the rows
    visit_start: Ints  # microseconds
    visitor_edges: Ints  # into the visits

    @property
    def visitor_of_visits(self) -> Ints:
        return owners(self.visitor_edges)

    def of_visitor(self, visitor: int) -> "Rows":
        """A position past the last is someone with no rows."""
        edges = self.visitor_edges[visitor : visitor + 2].tolist()
        return self.of_visits(*edges) if len(edges) == 2 else self.of_visits(0, 0)

    def of_visits(self, first: int, stop: int, until_row: int | None = None) -> "Rows":
        """Consecutive visits of one visitor, the last perhaps cut short."""
        edges = self.visit_edges[first : stop + 1].copy()
        edges[-1] = edges[-1] if until_row is None else until_row
        own, starts = slice(edges[0], edges[-1]), self.visit_start[first:stop]
        visitors = np.array([0, stop - first])
        return Rows(self.item[own], self.rating[own], edges - edges[0], starts, visitors)

    def only(self, kept: Bools) -> "Rows":
        """Some of the rows, less the visits and visitors that this empties."""
        visit = owners(self.visit_edges)[kept]
        edges = run_edges(visit)
        visits = visit[edges[:-1]]
        visitors = run_edges(self.visitor_of_visits[visits])
        return Rows(self.item[kept], self.rating[kept], edges, self.visit_start[visits], visitors)


def owners(edges: Ints) -> Ints:
    """
    >>> owners(np.array([0, 2, 2, 3])).tolist()
    [0, 0, 2]
    """
    return np.repeat(np.arange(len(edges) - 1, dtype=np.int32), edges[1:] - edges[:-1])


def shuffle_keys(ids: Iterable[str]) -> Ints:
    return np.array([zlib.crc32(name.encode(errors="replace")) for name in ids], np.int64)


def tie_breaks(time: Ints, keys: Ints) -> Ints:
    """An order for rows at one time that owes nothing to the file, and differs at each time.

    Files list such rows by item, and a model would learn that the next id comes next.
    """
    mixed = (keys ^ time).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    return np.asarray(mixed.view(np.int64))


def as_rows(visitor: Ints, time: Ints, end: Ints, item: Ints, rating: Floats, gap: int) -> Rows:
    """Cut sorted rows into visits, at each silence of over `gap` microseconds."""
    edges = _visit_edges(frozen(visitor), frozen(time), frozen(end), gap)
    item, rating = np.array(item, np.int32), np.array(rating, np.float32)
    firsts = edges[:-1]
    if (item < 0).any():
        # Training saw no doors or corridors, so a visit begins with its first known item.
        known = np.flatnonzero(np.append(item, 0) >= 0)
        firsts = np.minimum(known[np.searchsorted(known, firsts)], edges[1:] - 1)
    return Rows(item, rating, edges, time[firsts], run_edges(visitor[firsts]))


@kernel
def _visit_edges(visitor: Ints, time: Ints, end: Ints, gap: int) -> Ints:
    edges = np.empty(len(time) + 1, np.int64)
    count = latest = 0
    for row in range(len(time)):
        if row == 0 or visitor[row] != visitor[row - 1] or time[row] - latest > gap:
            edges[count], latest = row, time[row]
            count += 1
        latest = max(latest, time[row], end[row])
    edges[count] = len(time)
    return edges[: count + 1].copy()
