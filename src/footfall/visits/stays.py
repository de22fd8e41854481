"""Stays: each second of a visit goes to one place, and then brief changes are smoothed away."""

from typing import NamedTuple

import numpy as np
import polars as pl

from footfall.kernels import Floats, Ints, in_threads, inner, ints, joined, kernel
from footfall.tables import MINUTE, SECOND
from footfall.venue.tree import Tree, holds
from footfall.visits.runs import visit_of_rows

NOWHERE = -1  # seen, but at no place: this ends a stay
UNPLACED = -2  # tells only that the visit goes on
FRESH = 10 * MINUTE


class Rows(NamedTuple):
    start: Ints
    end: Ints
    place: Ints


class Visits(NamedTuple):
    first: Ints
    stop: Ints
    start: Ints
    end: Ints


def find_stays(
    sightings: pl.DataFrame,
    visits: pl.DataFrame,
    tree: Tree,
    min_stay: float,
    precedence: Ints | None = None,
) -> tuple[pl.DataFrame, Ints]:
    """Stays (visit, place, start, end), and the time that each place claimed and had contested.

    A second goes to the deepest zone that claims it, to a plain place before a roll-up as deep,
    and then by `precedence`, which by default favours the row that ends last. A row's end counts
    only as far as `FRESH` past its start, or a session whose stop was lost would beat all others.
    """
    rows = Rows(*(ints(sightings[name]) for name in Rows._fields))
    runs = Visits(*(ints(visits[name]) for name in Visits._fields))
    columns, claims = stays_of(rows, runs, tree, min_stay, precedence)
    stays = pl.DataFrame(columns, ["visit", "place", "start", "end"], orient="col")
    return stays.with_columns(visit=visits["visit"].gather(stays["visit"])), claims


def stays_of(
    rows: Rows, runs: Visits, tree: Tree, min_stay: float, precedence: Ints | None = None
) -> tuple[list[Ints], Ints]:
    """As `find_stays`, from read-only arrays. A stay's visit is its position in `runs`."""
    order = np.minimum(rows.end, rows.start + FRESH) if precedence is None else precedence
    # NOWHERE is -1, so it reads the last entry: a zone above all others, related to them all.
    rank = np.append(2 * tree.depth + (tree.first == tree.last), -1)
    extra = (-1, -1, -1, len(rank), -1)
    padded = Tree(*(np.append(array, last) for array, last in zip(tree, extra, strict=True)))
    parts = in_threads(
        lambda low, high: _stays(
            rows, order, runs, low, high, padded, rank, round(min_stay * SECOND)
        ),
        len(runs.first),
    )
    claims = np.sum([part[-1].astype(np.int64) for part in parts], axis=0)[:, :-1]
    return joined([part[:-1] for part in parts]), claims


def checkin_stays(sightings: pl.DataFrame, runs: pl.DataFrame) -> pl.DataFrame:
    rows = Rows(*(ints(sightings[name]) for name in Rows._fields))
    columns = checkins_of(rows, visit_of_rows(runs))
    return pl.DataFrame(columns, ["visit", "place", "start", "end"], orient="col")


def checkins_of(rows: Rows, visit: Ints) -> list[Ints]:
    """Each row is a stay, cut short where the next begins."""
    end, followed = rows.end.copy(), np.flatnonzero(visit[1:] == visit[:-1])
    end[followed] = np.minimum(end[followed], rows.start[followed + 1])
    return [column[rows.place >= 0] for column in (visit, rows.place, rows.start, end)]


@kernel
def _stays(
    rows: Rows,
    order: Ints,
    visits: Visits,
    low: int,
    high: int,
    tree: Tree,
    rank: Ints,
    min_stay: int,
) -> tuple[Ints, Ints, Ints, Ints, Floats]:
    longest, total = 0, 0
    for visit in range(low, high):
        longest = max(longest, visits.stop[visit] - visits.first[visit])
        total += visits.stop[visit] - visits.first[visit]
    slices, stays = _empty_rows(2 * longest + 1), _empty_rows(2 * total + 1)
    visit_of = np.empty(2 * total + 1, np.int64)
    ends = np.empty(longest, np.int64)
    scratch = np.zeros((4, len(rank)), np.int64)
    time_claimed = np.zeros((2, len(rank)))
    count = 0
    for visit in range(low, high):
        first, stop = visits.first[visit], visits.stop[visit]
        _fill_ends(rows, first, stop, visits.start[visit], visits.end[visit], ends)
        sliced = _award(rows, order, first, stop, ends, tree, rank, scratch, slices, time_claimed)
        sliced, credit = _add_last_sighting(
            rows, first, stop, visits.end[visit], rank, slices, sliced
        )
        settled = _settle(slices, sliced, credit, min_stay, tree, scratch[3], stays, count)
        for stay in range(count, settled):
            if stays.place[stay] != NOWHERE:
                _put(stays, count, stays.start[stay], stays.end[stay], stays.place[stay])
                visit_of[count] = visit
                count += 1
    return (
        visit_of[:count],
        stays.place[:count],
        stays.start[:count],
        stays.end[:count],
        time_claimed,
    )


@kernel
def _empty_rows(size: int) -> Rows:
    return Rows(np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size, np.int64))


@inner
def _put(rows: Rows, row: int, start: int, end: int, place: int) -> None:
    rows.start[row], rows.end[row], rows.place[row] = start, end, place


@inner
def _fill_ends(rows: Rows, first: int, stop: int, start: int, end: int, ends: Ints) -> None:
    """A row with no end lasts until the next later row of the visit."""
    following = rows.start[stop - 1]
    for row in range(stop - 1, first - 1, -1):
        if (
            row + 1 < stop
            and rows.start[row + 1] > rows.start[row]
            and rows.place[row + 1] != UNPLACED
        ):
            following = rows.start[row + 1]
        if rows.place[row] == UNPLACED or rows.start[row] < start:
            ends[row - first] = rows.start[row]
        else:
            ends[row - first] = min(
                end, rows.end[row] if rows.end[row] > rows.start[row] else following
            )


@inner
def _award(
    rows: Rows,
    order: Ints,
    first: int,
    stop: int,
    ends: Ints,
    tree: Tree,
    rank: Ints,
    scratch: Ints,
    slices: Rows,
    time_claimed: Floats,
) -> int:
    """Sweep a visit, giving each moment to the best place that claims it. Returns the slices."""
    claimants, until, latest = scratch[0], scratch[1], scratch[2]
    count, active, row, now = 0, 0, first, 0
    while row < stop or active:
        if not active:
            now = rows.start[row]
        while row < stop and rows.start[row] <= now:
            place, end = rows.place[row], ends[row - first]
            if end > now:
                slot = 0
                while slot < active and claimants[slot] != place:
                    slot += 1
                until[place] = end if slot == active else max(until[place], end)
                latest[place] = order[row] if slot == active else max(latest[place], order[row])
                claimants[slot] = place
                active = max(active, slot + 1)
            row += 1
        if not active:
            continue
        winner = claimants[0]
        upto = min(until[winner], rows.start[row]) if row < stop else until[winner]
        leftmost_end, rightmost_start = tree.last[winner], tree.first[winner]
        for slot in range(1, active):
            place = claimants[slot]
            upto = min(upto, until[place])
            leftmost_end = min(leftmost_end, tree.last[place])
            rightmost_start = max(rightmost_start, tree.first[place])
            if (rank[place], latest[place], -place) > (rank[winner], latest[winner], -winner):
                winner = place
        if count and slices.place[count - 1] == winner and slices.end[count - 1] == now:
            slices.end[count - 1] = upto
        else:
            _put(slices, count, now, upto, winner)
            count += 1
        kept = 0
        for slot in range(active):
            place = claimants[slot]
            time_claimed[0, place] += upto - now
            # Contested means claimed by a place that is neither within this one nor round it.
            if leftmost_end < tree.first[place] or rightmost_start > tree.last[place]:
                time_claimed[1, place] += upto - now
            if until[place] > upto:
                claimants[kept] = place
                kept += 1
        active, now = kept, upto
    return count


@inner
def _add_last_sighting(
    rows: Rows, first: int, stop: int, end: int, rank: Ints, slices: Rows, count: int
) -> tuple[int, int]:
    """A visit that ends on a row with no end gets a slice of no length.

    How long it lasted is unknown, so it is credited with the step before it.
    """
    place, row = UNPLACED, stop - 1
    while row >= first and rows.start[row] >= end:
        seen = rows.place[row]
        if rows.start[row] == end and seen >= 0 and (place < 0 or rank[seen] > rank[place]):
            place = seen
        row -= 1
    if place == UNPLACED:
        return count, 0
    _put(slices, count, end, end, place)
    return count + 1, end - rows.start[row] if row >= first else 0


@inner
def _settle(
    slices: Rows,
    sliced: int,
    credit: int,
    min_stay: int,
    tree: Tree,
    held: Ints,
    stays: Rows,
    base: int,
) -> int:
    """A place takes over once it has held `min_stay` since the current place last had a slice.

    Writes the visit's stays from row `base` on, and returns the row after them.
    """
    count, pending = base, 0
    for now in range(sliced):
        place, length = slices.place[now], slices.end[now] - slices.start[now]
        held[place] += length if length else credit
        is_current = count > base and stays.place[count - 1] == place
        if not is_current and held[place] < min_stay:
            continue
        if not is_current:
            arrival = pending
            while slices.place[arrival] != place:
                arrival += 1
            left = _extend(slices, pending, arrival, stays, count - 1) if count > base else pending
            while arrival > left and slices.end[arrival - 1] >= slices.start[arrival]:
                arrival -= 1
            if count - base >= 2 and _is_flap(stays, count - 1, place, min_stay, tree):
                count -= 1
            else:
                _put(stays, count, slices.start[arrival], 0, place)
                count += 1
        stays.end[count - 1] = slices.end[now]
        for passed in range(pending, now + 1):
            held[slices.place[passed]] = 0
        pending = now + 1
    if count > base:
        _extend(slices, pending, sliced, stays, count - 1)
    elif sliced:
        # Too brief for any move: the visit is one stay, where it spent longest.
        best = slices.place[0]
        for now in range(sliced):
            best = slices.place[now] if held[slices.place[now]] > held[best] else best
        _put(stays, count, slices.start[0], slices.end[sliced - 1], best)
        count += 1
    for passed in range(pending, sliced):
        held[slices.place[passed]] = 0
    return count


@inner
def _extend(slices: Rows, first: int, stop: int, stays: Rows, stay: int) -> int:
    """Give a stay the brief slices that directly follow it. Returns the first one left."""
    while first < stop and slices.start[first] <= stays.end[stay]:
        stays.end[stay] = slices.end[first]
        first += 1
    return first


@inner
def _is_flap(stays: Rows, away: int, place: int, min_stay: int, tree: Tree) -> bool:
    """There and straight back needs twice the time, unless it went into a part of the place."""
    brief = stays.end[away] - stays.start[away] <= 2 * min_stay
    return bool(
        stays.place[away - 1] == place and brief and not holds(tree, place, stays.place[away])
    )
