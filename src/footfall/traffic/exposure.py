"""How much of the log each place was there for: with its tenant, and with its sensor working."""

import numpy as np

from footfall.kernels import Floats, Ints, ints, kernel
from footfall.traffic.coverage import SILENT, coded_flags
from footfall.traffic.shared import all_days
from footfall.traffic.volume import daily
from footfall.visits.attendance import Attendance
from footfall.visits.counts import count_of


class Exposure:
    """Each place's absences, as spans of the log's days that do not overlap."""

    def __init__(self, activity: Attendance) -> None:
        codes = np.arange(len(activity.venue))
        self._volume = np.array([count_of(activity)])
        place = first = stop = codes[:0]
        if activity.calendar.is_dated:
            self._volume = ints(daily(activity)["visits"])
            origin, days = ints(all_days(activity))[0], len(self._volume)
            opens, closes = activity.venue.tenancies
            silent = coded_flags(activity).filter(flag=SILENT)
            always = np.full(len(codes), origin)
            place = np.concatenate([codes, codes, ints(silent["place"])])
            first = np.concatenate([always, closes + 1, ints(silent["first_day"])])
            stop = np.concatenate([opens, always + days, ints(silent["last_day"]) + 1])
            first, stop = (np.clip(edge - origin, 0, days) for edge in (first, stop))
        order = np.argsort(place, kind="stable")
        order = order[stop[order] > first[order]]
        self._edges = np.searchsorted(place[order], np.arange(len(codes) + 1))
        self._first, self._stop = first[order], stop[order]

    def visits(self, places: Ints, others: Ints | None = None) -> Floats:
        """The venue's visits while each place, or each pair of places, was there."""
        return self._present(self._volume, places, places if others is None else others)

    def days(self, places: Ints) -> Floats:
        """The days with any visit to the venue on which each place was there."""
        return self._present(self._volume > 0, places, places)

    def _present(self, by_day: np.ndarray, places: Ints, others: Ints) -> Floats:
        running = np.append(0.0, by_day.cumsum())
        spans = self._edges, running[self._first], running[self._stop]
        return np.asarray(running[-1] - _either_absent(*spans, places.copy(), others.copy()))


@kernel
def _either_absent(edges: Ints, start: Floats, end: Floats, places: Ints, others: Ints) -> Floats:
    absent = np.zeros(len(places))
    for pair in range(len(places)):
        a, b = places[pair], others[pair]
        for j in range(edges[b], edges[b + 1]):
            absent[pair] += end[j] - start[j]
        for i in range(edges[a], edges[a + 1]):
            absent[pair] += end[i] - start[i]
            for j in range(edges[b], edges[b + 1]):
                absent[pair] -= max(0.0, min(end[i], end[j]) - max(start[i], start[j]))
    return absent
