"""How much likelier a visit's rows are as echoes of another visit's than by chance.

A row at a place, at a time and of a length is either an echo of one of the companion's rows, off by
some jitter, or the visit's own. Rare places and unusual lengths therefore weigh most.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from footfall.kernels import Floats, Ints, in_threads, inner, ints, joined, kernel, run_edges
from footfall.tables import HOUR, MINUTE, SECOND

_REACH = 3.0  # jitters, past which a row is no echo
_COMPANIONS = 0.3  # that a visit is expected to have
_LOWEST_SCORE = -2.0
_BANDS = 3  # of length, to each doubling


class Noise(NamedTuple):
    """How a companion's rows differ."""

    jitter: int  # microseconds
    own_rows: float  # the share that echo nothing
    own_ends: float  # the share of echoes that end at another time


class Rows(NamedTuple):
    """Rows in order of place and start. Visit k's are at slot[edges[k]:edges[k + 1]]."""

    edges: Ints
    slot: Ints
    place_edges: Ints
    place: Ints
    start: Ints
    end: Ints
    visit: Ints
    arrival: Ints
    departure: Ints
    rows_meanwhile: Ints  # everyone's, that begin during each visit
    arrivals_a_second: Floats


def index_rows(rows: pl.DataFrame) -> Rows:
    """From visit, place, start and end, in order of visit. Visits are numbered from 0."""
    edges = run_edges(ints(rows["visit"]))
    start, end, place = (ints(rows[name]) for name in ("start", "end", "place"))
    by_start = np.argsort(start)
    order = by_start[ints(pl.Series(place[by_start]).arg_sort())]
    slot = np.empty_like(order)
    slot[order] = np.arange(len(order))
    visit = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
    arrival = np.minimum.reduceat(start, edges[:-1])
    departure = np.maximum.reduceat(end, edges[:-1])
    earlier, later = np.searchsorted(start[by_start], [arrival - MINUTE, departure + MINUTE])
    before, after = np.searchsorted(np.sort(arrival), [arrival - HOUR // 2, arrival + HOUR // 2])
    return Rows(
        edges=edges,
        slot=slot,
        place_edges=np.append(0, np.bincount(place).cumsum()),
        place=place[order],
        start=start[order],
        end=end[order],
        visit=visit[order],
        arrival=arrival,
        departure=departure,
        rows_meanwhile=later - earlier,
        arrivals_a_second=(after - before) / 3600,
    )


def echo_scores(
    rows: Rows, noise: Noise, visits: Ints, shifts: Sequence[Ints]
) -> Iterator[list[np.ndarray]]:
    """Visits, those they may echo, and the log odds of that: for each way of shifting them."""
    lengths = _length_densities(rows, noise.jitter)

    def score(shift: Ints, low: int, high: int) -> tuple[Ints, Ints, Floats]:
        return _scores(rows, lengths, noise, shift[low:high], visits[low:high])

    return (joined(in_threads(partial(score, shift), len(visits))) for shift in shifts)


@inner
def _band(length: int, jitter: int) -> int:
    return min(47, int(_BANDS * np.log2(1 + length / (4 * jitter))))


@kernel
def _length_densities(rows: Rows, jitter: int) -> Floats:
    """For each place and band of length, the share of rows in each second of it."""
    density = np.zeros((len(rows.place_edges) - 1, 48))
    widths = np.empty(48)
    for band in range(48):
        widths[band] = 4 * jitter / SECOND * (2 ** ((band + 1) / _BANDS) - 2 ** (band / _BANDS))
    for place in range(len(density)):
        low, high = rows.place_edges[place], rows.place_edges[place + 1]
        every = 1 + (high - low) // 1000
        for row in range(low, high, every):
            density[place, _band(rows.end[row] - rows.start[row], jitter)] += every
        for band in range(48 if high > low else 0):
            # A row and its echo are left out, and ten rows spread over twelve bands put in.
            others = max(0.0, density[place, band] - 2) + 10 / 12
            density[place, band] = others / (max(0, high - low - 2) + 10) / widths[band]
    return density


@inner
def _jittered(difference: int, jitter: int) -> float:
    """A normal density, per second."""
    return float(np.exp(-0.5 * (difference / jitter) ** 2) * 0.4 * SECOND / jitter)


class _Scratch(NamedTuple):
    """By other visit: the evidence so far, and this row's likeness; and which have any."""

    evidence: Floats
    likeness: Floats
    met: Ints
    met_in_row: Ints


@kernel
def _scores(
    rows: Rows, lengths: Floats, noise: Noise, shifts: Ints, visits: Ints
) -> tuple[Ints, Ints, Floats]:
    count = len(rows.arrival)
    scratch = _Scratch(
        np.zeros(count), np.zeros(count), np.empty(count, np.int64), np.empty(count, np.int64)
    )
    firsts, seconds, scores = [0][:0], [0][:0], [0.0][:0]
    for at in range(len(visits)):
        visit, shift = visits[at], shifts[at]
        all_own = _size(rows, visit) * np.log(noise.own_rows)
        met = scratch.met[: _gather(rows, lengths, noise, shift, visit, scratch)]
        for other in met:
            score = all_own + scratch.evidence[other]
            score += _arrival_odds(rows, visit, other, noise.jitter, shift)
            scratch.evidence[other] = 0.0
            if score > _LOWEST_SCORE:
                firsts.append(visit)
                seconds.append(other)
                scores.append(score)
    return np.array(firsts), np.array(seconds), np.array(scores)


@inner
def _size(rows: Rows, visit: int) -> int:
    return int(rows.edges[visit + 1] - rows.edges[visit])


@inner
def _arrival_odds(rows: Rows, visit: int, other: int, jitter: int, shift: int) -> float:
    """Log odds before any row is compared: against all who arrive at about that time."""
    apart = abs(rows.arrival[visit] + shift - rows.arrival[other]) / SECOND
    scale = 2 * jitter / SECOND + 10
    density = 1 / (2 * scale) / (1 + apart / scale) ** 2
    return float(np.log(_COMPANIONS * density / rows.arrivals_a_second[visit]))


@inner
def _gather(
    rows: Rows, lengths: Floats, noise: Noise, shift: int, visit: int, scratch: _Scratch
) -> int:
    """Add each row's evidence to the visits it may echo: those with at least as many rows."""
    jitter, own_rows, own_ends = noise
    met = 0
    span = (rows.departure[visit] - rows.arrival[visit] + 4 * jitter) / SECOND
    for row in rows.slot[rows.edges[visit] : rows.edges[visit + 1]]:
        start, end, place = rows.start[row] + shift, rows.end[row] + shift, rows.place[row]
        low, high = rows.place_edges[place], rows.place_edges[place + 1]
        reach = int(_REACH * jitter)
        first = low + np.searchsorted(rows.start[low:high], start - reach)
        stop, ending_too, touched = first, 0, 0
        while stop < high and rows.start[stop] <= start + reach:
            stop, ending_too = stop + 1, ending_too + (abs(rows.end[stop] - end) <= reach)
        # When a film begins or ends everyone moves, so chance is at least the others' share.
        pair, seconds = 1 if shift else 2, 2 * reach / SECOND
        in_a_rush = (stop - first - pair) / seconds / rows.rows_meanwhile[visit]
        by_chance = max((high - low) / len(rows.start) / span, in_a_rush)
        usual_length = max(
            lengths[place, _band(end - start, jitter)],
            (ending_too - pair) / seconds / (stop - first + 1),
        )
        for near in range(first, stop):
            other = rows.visit[near]
            if (_size(rows, other), other) > (_size(rows, visit), visit):
                likeness = _jittered(rows.start[near] - start, jitter) / _size(rows, other)
                if end > start:
                    likeness *= (
                        own_ends
                        + (1 - own_ends) * _jittered(rows.end[near] - end, jitter) / usual_length
                    )
                if scratch.likeness[other] == 0:
                    scratch.met_in_row[touched], touched = other, touched + 1
                scratch.likeness[other] += likeness
        for other in scratch.met_in_row[:touched]:
            if scratch.evidence[other] == 0:
                scratch.met[met], met = other, met + 1
            scratch.evidence[other] += np.log1p(
                (1 / own_rows - 1) * scratch.likeness[other] / by_chance
            )
            scratch.likeness[other] = 0.0
    return met
