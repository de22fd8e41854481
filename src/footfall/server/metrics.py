"""Counters that all workers share, in Prometheus's text format."""

import multiprocessing
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

_BUCKETS = (0.0005, 0.001, 0.002, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5)
_STATUSES = (200, 202, 400, 401, 403, 404, 405, 408, 413, 500, 503)
_STATUS_CELL = {status: cell for cell, status in enumerate(_STATUSES, len(_BUCKETS) + 2)}
_SECONDS_CELL = len(_BUCKETS) + 1
_A_ROUTE = len(_BUCKETS) + 2 + len(_STATUSES)
_MOST_ROUTES = 32
_TOTALS = {
    "events_stored_total": "Events stored.",
    "events_repeated_total": "Events not stored, since their id was known.",
    "records_not_used_total": "Records from Meraki or Mist that gave no event.",
    "analyses_loaded_total": "Times that a worker put an analysis in service.",
    "analyses_refused_total": "Times that a worker found a new analysis broken.",
}
STORED, REPEATED, NOT_USED, LOADED, REFUSED = range(len(_TOTALS))
_A_WORKER = len(_TOTALS) + _MOST_ROUTES * _A_ROUTE


def shared_counters(workers: int) -> Any:
    """A row for each worker, which alone writes to it, so that no lock is needed."""
    return multiprocessing.get_context("spawn").RawArray("d", workers * _A_WORKER)


class Metrics:
    def __init__(self, counters: Any, worker: int) -> None:
        self._all = np.frombuffer(counters).reshape(-1, _A_WORKER)
        self._own: Any = self._all[worker].data  # a plain view is faster to add to

    def count(self, total: int, amount: int = 1) -> None:
        self._own[total] += amount

    def answered(self, route: int, status: int, seconds: float) -> None:
        first, own = len(_TOTALS) + route * _A_ROUTE, self._own
        own[first + bisect_left(_BUCKETS, seconds)] += 1
        own[first + _SECONDS_CELL] += seconds
        own[first + _STATUS_CELL[status]] += 1

    def text(self, routes: Sequence[str]) -> str:
        return "".join(f"{line}\n" for line in self._lines(routes))

    def _lines(self, routes: Sequence[str]) -> Iterator[str]:
        sums = self._all.sum(axis=0)
        for (name, about), value in zip(_TOTALS.items(), sums, strict=False):
            yield from _heading(name, "counter", about)
            yield f"footfall_{name} {value:.0f}"
        by_route = zip(routes, sums[len(_TOTALS) :].reshape(-1, _A_ROUTE), strict=False)
        used = [(f'route="{route}"', cells) for route, cells in by_route if cells.any()]
        yield from _heading("requests_total", "counter", "Requests answered.")
        for label, cells in used:
            for status, cell in _STATUS_CELL.items():
                if cells[cell]:
                    yield f'footfall_requests_total{{{label},status="{status}"}} {cells[cell]:.0f}'
        yield from _heading("request_seconds", "histogram", "Time taken to answer.")
        for label, cells in used:
            counts = cells[:_SECONDS_CELL].cumsum()
            for edge, count in zip((*_BUCKETS, "+Inf"), counts, strict=True):
                yield f'footfall_request_seconds_bucket{{{label},le="{edge}"}} {count:.0f}'
            yield f"footfall_request_seconds_sum{{{label}}} {cells[_SECONDS_CELL]:.6f}"
            yield f"footfall_request_seconds_count{{{label}}} {counts[-1]:.0f}"


def _heading(name: str, kind: str, about: str) -> tuple[str, str]:
    return f"# HELP footfall_{name} {about}", f"# TYPE footfall_{name} {kind}"
