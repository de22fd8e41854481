"""Links from presence rows: how much likelier a visit's rows are as echoes of another's than by chance.

A row at a place, at a time and of a length is either an echo of one of the companion's rows, off by
some jitter, or the visit's own. Strangers also keep step, on a one-way route or in a queue. So
each visit is also scored as if it had come some minutes earlier or later, and a score counts only
as far as those decoys fail to reach it. The jitter is the one that finds the most links.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from footfall.groups.parties.links import Links
from footfall.kernels import Floats, Ints, in_threads, inner, ints, joined, kernel, run_edges
from footfall.tables import HOUR, SECOND

_JITTERS = (4, 12, 36, 100)  # seconds
_REACH = 3.0  # jitters, past which a row is no echo
_OWN_ROWS = 0.5
_OWN_ENDS = 0.25
_DECOY_SHIFTS = (-13, -9, 9, 13)  # jitters
_LEAST_SHIFT = 20 * SECOND
_COMPANIONS = 0.3  # that a visit is expected to have
_TRIAL_ROWS = 200_000
_LOWEST_SCORE = -2.0


class _Log(NamedTuple):
    """Rows by visit; and the same rows by place and start, where `slot` finds each."""

    edges: Ints
    slot: Ints
    place_edges: Ints
    place: Ints
    start: Ints
    end: Ints
    visit: Ints
    arrival: Ints
    departure: Ints
    arrivals_a_second: Floats


def timing_links(rows: pl.DataFrame) -> Links:
    """From rows (visit, place, start, end) in order of visit. Links are between those visits."""
    log, visits = _index(rows)
    count = len(visits)
    trial = np.arange(0, count, 1 + rows.height // _TRIAL_ROWS)
    best = None
    for jitter in _JITTERS:
        scorer = _Scorer(log, jitter * SECOND)
        shifts = (shift * max(scorer.jitter, _LEAST_SHIFT) for shift in _DECOY_SHIFTS)
        decoys = np.concatenate([scorer.scores(trial, shift)[2] for shift in shifts])
        scores = scorer.scores(trial, 0)[2]
        levels, chances = _against_decoys(scores, decoys)
        found = np.maximum(2 * _chance(scores, levels, chances) - 1, 0).sum()
        if best is None or found > best[0]:
            best = found, scorer, levels, chances
    assert best is not None
    _, scorer, levels, chances = best
    first, second, scores = scorer.scores(np.arange(count), 0)
    return Links(visits[first], visits[second], _chance(scores, levels, chances))


def _index(rows: pl.DataFrame) -> tuple[_Log, Ints]:
    edges = run_edges(ints(rows["visit"]))
    start, end, place = (ints(rows[name]) for name in ("start", "end", "place"))
    order = ints(rows.select(pl.arg_sort_by("place", "start")).to_series())
    slot = np.empty_like(order)
    slot[order] = np.arange(len(order))
    visit = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
    arrival, departure = np.minimum.reduceat(start, edges[:-1]), np.maximum.reduceat(end, edges[:-1])
    arrivals = np.sort(arrival)
    within_the_hour = np.searchsorted(arrivals, arrival + HOUR // 2) - np.searchsorted(arrivals, arrival - HOUR // 2)
    place_edges = np.append(0, np.bincount(place).cumsum())
    by_place = (column[order] for column in (place, start, end, visit))
    log = _Log(edges, slot, place_edges, *by_place, arrival, departure, within_the_hour / 3600)
    return log, ints(rows["visit"])[edges[:-1]]


class _Scorer:
    def __init__(self, log: _Log, jitter: int) -> None:
        self._log, self.jitter = log, jitter
        self._lengths = _length_densities(log, jitter)

    def scores(self, visits: Ints, shift: int) -> list[np.ndarray]:
        """Visits, those they may echo, and the log odds, with the visits moved by `shift`."""
        arguments = self._log, self._lengths, self.jitter, shift
        return joined(in_threads(lambda low, high: _scores(*arguments, visits[low:high]), len(visits)))


def _against_decoys(scores: Floats, decoys: Floats) -> tuple[Floats, Floats]:
    """For rising levels of score, the share of real pairs that decoys do not account for."""
    pooled = np.concatenate([scores, decoys])
    order = np.argsort(pooled, kind="stable")
    levels, real = _rising_means(pooled[order], (order < len(scores)).astype(float))
    return levels, 1 - (1 - real) / len(_DECOY_SHIFTS) / np.maximum(real, 1e-9)


def _chance(scores: Floats, levels: Floats, chances: Floats) -> Floats:
    by_model = 1 / (1 + np.exp(-np.minimum(scores, 30)))
    if len(levels) == 0:
        return by_model
    by_decoys = chances[np.maximum(np.searchsorted(levels, scores, "right") - 1, 0)]
    return np.clip(np.minimum(by_model, by_decoys), 0, 1)


@kernel
def _rising_means(keys: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Isotonic regression, by pooling neighbours that are out of order."""
    first, total, size, blocks = np.empty_like(keys), np.empty_like(keys), np.empty_like(keys), 0
    for row in range(len(keys)):
        first[blocks], total[blocks], size[blocks] = keys[row], values[row], 1
        while blocks and total[blocks - 1] * size[blocks] >= total[blocks] * size[blocks - 1]:
            total[blocks - 1] += total[blocks]
            size[blocks - 1] += size[blocks]
            blocks -= 1
        blocks += 1
    return first[:blocks], total[:blocks] / size[:blocks]


@kernel
def _length_densities(log: _Log, jitter: int) -> Floats:
    """For each row, how densely others at its place have about its length, per second."""
    density, counts = np.empty(len(log.start)), np.zeros(128)
    band = (3 * np.log2(1 + (log.end - log.start) / (4 * jitter))).astype(np.int64)
    for place in range(len(log.place_edges) - 1):
        low, high = log.place_edges[place], log.place_edges[place + 1]
        counts[:] = 0
        for row in range(low, high):
            counts[band[row]] += 1
        for row in range(low, high):
            width = 4 * jitter / SECOND * (2 ** ((band[row] + 1) / 3) - 2 ** (band[row] / 3))
            # The row and its echo are left out, and ten rows spread over twelve bands put in.
            density[row] = (max(0, counts[band[row]] - 2) + 10 / 12) / (max(0, high - low - 2) + 10) / width
    return density


@inner
def _jittered(difference: int, jitter: int) -> float:
    """A normal density, per second."""
    return float(np.exp(-0.5 * (difference / jitter) ** 2) * 0.4 * SECOND / jitter)


@kernel
def _scores(log: _Log, lengths: Floats, jitter: int, shift: int, visits: Ints) -> tuple[Ints, Ints, Floats]:
    count = len(log.arrival)
    evidence, echo = np.zeros(count), np.zeros(count)
    others, in_row = np.empty(count, np.int64), np.empty(count, np.int64)
    firsts, seconds, scores = [0][:0], [0][:0], [0.0][:0]
    for visit in visits:
        met = _echoes(log, lengths, jitter, shift, visit, evidence, echo, others, in_row)
        rows = log.edges[visit + 1] - log.edges[visit]
        for other in others[:met]:
            score = evidence[other] + rows * np.log(_OWN_ROWS) + _arrival_odds(log, visit, other, jitter, shift)
            evidence[other] = 0.0
            if score > _LOWEST_SCORE:
                firsts.append(visit)
                seconds.append(other)
                scores.append(score)
    return np.array(firsts), np.array(seconds), np.array(scores)


@inner
def _arrival_odds(log: _Log, visit: int, other: int, jitter: int, shift: int) -> float:
    """Log odds before any row is compared: against all who arrive at about that time."""
    apart = abs(log.arrival[visit] + shift - log.arrival[other]) / SECOND
    scale = 2 * jitter / SECOND + 10
    density = 1 / (2 * scale) / (1 + apart / scale) ** 2
    return float(np.log(_COMPANIONS * density / log.arrivals_a_second[visit]))


@inner
def _echoes(
    log: _Log, lengths: Floats, jitter: int, shift: int, visit: int, evidence: Floats, echo: Floats, others: Ints, in_row: Ints
) -> int:
    """Add each row's evidence to the visits it may echo. Those have at least as many rows."""
    rows, met = log.edges[visit + 1] - log.edges[visit], 0
    span = (log.departure[visit] - log.arrival[visit] + 4 * jitter) / SECOND
    for row in log.slot[log.edges[visit] : log.edges[visit + 1]]:
        start, end, place = log.start[row] + shift, log.end[row] + shift, log.place[row]
        low, high = log.place_edges[place], log.place_edges[place + 1]
        popularity = (high - low) / len(log.start)
        near, touched = low + np.searchsorted(log.start[low:high], start - int(_REACH * jitter)), 0
        while near < high and log.start[near] <= start + _REACH * jitter:
            other = log.visit[near]
            other_rows = log.edges[other + 1] - log.edges[other]
            if (other_rows, other) > (rows, visit):
                likeness = _jittered(log.start[near] - start, jitter) / other_rows
                if end > start:
                    likeness *= _OWN_ENDS + (1 - _OWN_ENDS) * _jittered(log.end[near] - end, jitter) / lengths[row]
                if echo[other] == 0:
                    in_row[touched], touched = other, touched + 1
                echo[other] += likeness
            near += 1
        for other in in_row[:touched]:
            if evidence[other] == 0:
                others[met], met = other, met + 1
            evidence[other] += np.log1p((1 / _OWN_ROWS - 1) * echo[other] * span / popularity)
            echo[other] = 0.0
    return met
