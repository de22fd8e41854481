"""Where people go from each origin, counted in memory that follows the links that are kept."""

from typing import NamedTuple

import numpy as np

from footfall.kernels import Floats, Ints, in_threads, inner, joined, kernel
from footfall.nextplace.steps import Steps
from footfall.tables import SECOND

MOST_LINKS = 150  # from one origin
_ROW = (1 << 32) - 1


class Links(NamedTuple):
    """The strongest links from origin o are rows edges[o] to edges[o + 1]."""

    edges: Ints
    to: Ints
    share: Floats  # of all from that origin
    visitors: Floats
    seconds: Floats  # the typical time between the two arrivals


class Departures(NamedTuple):
    """Origin o was left at the steps rows[edges[o]:edges[o + 1]], which are in order."""

    edges: Ints
    rows: Ints

    @classmethod
    def of(cls, origin: Ints, rows: Ints, origins: int) -> "Departures":
        packed = origin << 32 | rows
        packed.sort()
        return cls(np.searchsorted(packed, np.arange(origins + 1) << 32), packed & _ROW)


def count_links(steps: Steps, departures: Departures, places: int, back: int, on: int) -> Links:
    """To the places up to `back` steps before each departure and `on` after it, in its visit.

    Those that most visitors took come first, and of equals those taken most often.
    """
    columns = steps.visitor, steps.place, steps.time, steps.follows

    def count(low: int, high: int) -> tuple[Ints, Ints, Floats]:
        return _strongest(
            *columns, departures.edges[low : high + 1], departures.rows, places, back, on
        )

    sizes, to, figures = joined(in_threads(count, len(departures.edges) - 1))
    return Links(np.append(0, sizes.cumsum()), to, *figures.T)


@inner
def _is_stronger(visitors: Ints, times: Ints, one: int, other: int) -> bool:
    return (visitors[one], times[one], other) > (visitors[other], times[other], one)


@inner
def _put_best_first(met: Ints, count: int, visitors: Ints, times: Ints) -> int:
    kept = 0
    for each in range(count):
        to, at = met[each], kept
        while at > 0 and _is_stronger(visitors, times, to, met[at - 1]):
            at -= 1
        if at < MOST_LINKS:
            kept = min(kept + 1, MOST_LINKS)
            met[each] = met[kept - 1]  # the one that drops out, which has yet to be cleared
            for later in range(kept - 1, at, -1):
                met[later] = met[later - 1]
            met[at] = to
    return kept


@kernel
def _strongest(
    visitor: Ints,
    place: Ints,
    time: Ints,
    follows: np.ndarray,
    edges: Ints,
    rows: Ints,
    places: int,
    back: int,
    on: int,
) -> tuple[Ints, Ints, Floats]:
    """For each origin how many links; for each link its place, share, visitors and seconds."""
    origins, found = len(edges) - 1, 0
    room = min((edges[-1] - edges[0]) * (back + on), origins * min(places, MOST_LINKS))
    sizes, tos = np.zeros(origins, np.int64), np.empty(room, np.int64)
    figures, lengths = np.empty((room, 3), np.float32), np.zeros(places)
    visitors, times = np.zeros(places, np.int64), np.zeros(places, np.int64)
    latest, met = np.empty(places, np.int64), np.empty(places, np.int64)
    for origin in range(origins):
        count, total = 0, 1
        for since in rows[edges[origin] : edges[origin + 1]]:
            first, last = since, since
            while since - first < back and follows[first]:
                first -= 1
            while last - since < on and last + 1 < len(place) and follows[last + 1]:
                last += 1
            for step in range(first, last + 1):
                if step != since:
                    to = place[step]
                    if times[to] == 0:
                        met[count], count = to, count + 1
                    visitors[to] += times[to] == 0 or latest[to] != visitor[step]
                    latest[to], times[to], total = visitor[step], times[to] + 1, total + 1
                    lengths[to] += np.log1p(abs(time[step] - time[since]) / SECOND)
        sizes[origin] = _put_best_first(met, count, visitors, times)
        for at in range(count):
            to = met[at]
            if at < sizes[origin]:
                tos[found], figures[found, 0] = to, times[to] / total
                figures[found, 1], figures[found, 2] = visitors[to], np.exp(lengths[to] / times[to])
                found += 1
            visitors[to], times[to], lengths[to] = 0, 0, 0.0
    return sizes, tos[:found], figures[:found]
