"""The task that turns one part's rows into its trace, anew or from where an earlier one ends."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from footfall.analysis.roster import Rows, Share
from footfall.analysis.traces import SmallTrace, renumbered, save_rows
from footfall.kernels import Ints, ints
from footfall.tables import SECOND
from footfall.venue.venue import Venue
from footfall.visits.activity import of_visits
from footfall.visits.calendar import Calendar
from footfall.visits.doubts import misfits
from footfall.visits.kinds import with_fixed_devices
from footfall.visits.rules import Rules
from footfall.visits.trace import Trace, find_trace

DROPPED = "dropped from {}: "  # the start of a tally's name, which ends in the reason


@dataclass(frozen=True)
class Terms:
    """What all parts must agree on."""

    described: Venue
    venue: Venue  # with the places that only the log names
    calendar: Calendar
    rules: Rules


class Cached(NamedTuple):
    """An earlier trace of the part, which holds up to a time, and the pieces that it is from."""

    stem: Path
    until: int
    pieces: frozenset[Path]


def trace_part(share: Share, terms: Terms, stem: Path, cached: Cached | None) -> None:
    """Writes the trace, and the rows that it was found from, for parties and models."""
    if cached is None:
        small, trace = _traced(share, share.rows(), terms)
        numbers = np.arange(small.runs.height)
    else:
        small, trace, numbers = _continued(share, terms, cached)
    if trace is not None:
        for name, rows in {"heard": trace.heard, "fixes": trace.fixes}.items():
            if rows is not None:
                rows = rows if cached is None else renumbered(rows, numbers)
                save_rows(stem, name, rows, small.runs)
    runs = with_fixed_devices(small.runs, small.stays, terms.calendar, terms.rules)
    replace(small, runs=runs).save(stem, share.ids)


def _traced(share: Share, rows: list[Rows], terms: Terms) -> tuple[SmallTrace, Trace | None]:
    inputs = share.as_inputs(rows, terms.venue, terms.calendar.clock)
    if not inputs.tables:
        return SmallTrace.empty(), None
    if "presence" in inputs.tables:
        presence = inputs.tables["presence"]
        presence.rows = presence.rows.drop("lat", "lon", strict=False)  # the venue has them
    trace = find_trace(inputs, terms.calendar, terms.rules)
    tallies = misfits(trace, terms.described)
    for log in inputs.logs:
        tallies.update({DROPPED.format(log.name) + k: n for k, n in log.counts.not_used.items()})
    return SmallTrace.of(trace, tallies), trace


def _continued(share: Share, terms: Terms, cached: Cached) -> tuple[SmallTrace, Trace | None, Ints]:
    """The trace, that of its last stretch alone, and the new number of each visit in that."""
    earlier = SmallTrace.load(cached.stem, share.ids)
    gap = round(terms.rules.visit_gap * SECOND)
    is_open = _unfinished(earlier.runs, cached.until, gap)
    since, reopened = np.full(len(share.ids), cached.until), earlier.runs.filter(is_open)
    # A later export may have put a session's start a little before the one that counted.
    np.minimum.at(since, ints(reopened["visitor"]), ints(reopened["first_seen"]) - gap)
    rows = share.rows(since)
    # Sums over places are not kept by visit, so what the stretch added before is taken off.
    before, _ = _traced(share, [each for each in rows if each.piece in cached.pieces], terms)
    after, trace = _traced(share, rows, terms)
    venue = terms.venue if trace is None else trace.venue
    earlier, venue = earlier.on(venue)
    before, venue = before.on(venue)
    claims = np.zeros((len(venue), 2), np.int64)
    for sign, each in ((1, earlier), (-1, before), (1, after)):
        claims[ints(each.places["code"])] += sign * each.places["claimed", "contested"].to_numpy()
    tallies = Counter(earlier.tallies)
    tallies.subtract(before.tallies)
    tallies.update(after.tallies)

    kept, offset = earlier.runs.filter(~is_open), earlier.runs.height
    shifted = pl.col("visit") + offset
    runs = pl.concat([kept, after.runs.with_columns(shifted)]).sort("visitor", "visit")
    numbers = np.full(offset + after.runs.height, -1)
    numbers[ints(runs["visit"])] = np.arange(runs.height)

    def joined(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
        return renumbered(pl.concat([of_visits(old, kept), new.with_columns(shifted)]), numbers)

    places = venue.places.with_columns(
        code=pl.int_range(pl.len()), claimed=claims[:, 0], contested=claims[:, 1]
    )
    whole = SmallTrace(
        runs.with_columns(visit=pl.int_range(pl.len())),
        joined(earlier.stays, after.stays),
        joined(earlier.heard, after.heard),
        joined(earlier.cells, after.cells),
        places,
        tallies,
    )
    return whole, trace, numbers[offset:]


def _unfinished(runs: pl.DataFrame, time: int, gap: int) -> pl.Series:
    """The runs that a row at this time or later could change.

    Nothing reaches across a silence longer than the gap, inside or out.
    """
    is_new_visitor = (pl.col("visitor").diff() != 0).fill_null(True)
    seen_until = pl.col("last_seen").cum_max().over("visitor")
    episode = (is_new_visitor | (pl.col("first_seen") - seen_until.shift() > gap)).cum_sum()
    episodes = runs.select("last_seen", episode=episode)
    return episodes.select(pl.col("last_seen").max().over("episode") + gap >= time).to_series()
