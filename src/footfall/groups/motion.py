"""A log, read for mining: as pieces under the chosen model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from footfall.errors import InputError
from footfall.groups.pieces import Pieces, along_tracks, at_places
from footfall.groups.ticks import choose_tick, spans_on_ticks, tracks_on_ticks
from footfall.inputs import Inputs, gather_sources, read_inputs
from footfall.io.clock import Clock
from footfall.io.folder import LOG, read_settings
from footfall.io.ids import categories
from footfall.io.sheet import Source
from footfall.kernels import Ints, frozen, ints, run_edges
from footfall.options import GroupOptions
from footfall.tables import LOGS, SECOND
from footfall.tracks.cleaning import kept_fixes, smoothed
from footfall.tracks.tracks import Tracks, as_tracks, choose_max_gap
from footfall.visits.calendar import Calendar
from footfall.visits.observe import observe
from footfall.visits.rules import USUAL_GAP, Rules, is_regular
from footfall.visits.trace import runs_and_stays

_ANY_GAP = 4e9  # seconds, and more than a log may span


@dataclass
class Motion:
    pieces: Pieces
    ids: pl.Series  # of each track
    clock: Clock
    span: tuple[int, int]  # of the log; under the tick model, to the end of its last tick
    tick: int  # 0 under the trajectory model
    tracks: Tracks | None  # None for a presence log


def read_motion(
    log: Source, places: Source | None, given: Mapping[str, Any], needs_zone: bool = False
) -> tuple[Motion, GroupOptions]:
    options = GroupOptions.of(given, read_settings(log))
    sources = gather_sources(log, {"places": places}, wanted=(LOG, *LOGS, "places"))
    if "positions" in sources:
        sources.pop("presence", None)  # positions say more
    inputs = read_inputs(sources, options, needs_zone=needs_zone)
    make = _from_positions if "positions" in inputs.tables else _from_presence
    return make(inputs, options), options


def _ids(rows: pl.DataFrame, edges: Ints) -> pl.Series:
    return rows["visitor"].gather(edges[:-1]).cast(pl.String)


def _from_positions(inputs: Inputs, options: GroupOptions) -> Motion:
    fixes = inputs.tables["positions"].rows
    tracks = as_tracks(fixes, inputs.venue.projection)
    ids, edges = _ids(fixes, tracks.edges), tracks.edges
    first, last = int(tracks.time[edges[:-1]].min()), int(tracks.time[edges[1:] - 1].max())
    max_gap = _ANY_GAP
    if (options.model == "trajectory" and options.gaps != "linear") or options.smooth:
        max_gap = choose_max_gap(edges, tracks.time, options.max_gap)
    if options.smooth:
        tracks = smoothed(tracks, max_gap)
    if options.model == "ticks":
        tick = choose_tick(tracks.time, edges, first, options.tick)
        pieces = tracks_on_ticks(tracks, first, tick)
        return Motion(
            pieces,
            ids,
            inputs.clock,
            (first, int(pieces.end[pieces.edges[1:] - 1].max())),
            tick,
            tracks,
        )
    max_gap = _ANY_GAP if options.gaps == "linear" else max_gap
    pieces = along_tracks(tracks, round(max_gap * SECOND))
    if options.simplify is not None:
        pieces = _simplified(pieces, kept_fixes(tracks, max_gap, options))
    return Motion(pieces, ids, inputs.clock, (first, last), 0, tracks)


def _simplified(pieces: Pieces, kept: np.ndarray) -> Pieces:
    """What was traced stays traced, however far apart the kept fixes now are."""
    rows = np.flatnonzero(kept)
    start = pieces.start[rows]
    end = np.where(pieces.end[rows] > start, np.roll(start, -1), start)
    x, y, z, floor = (
        frozen(column[rows]) for column in (pieces.x, pieces.y, pieces.z, pieces.area)
    )
    edges = frozen(np.searchsorted(rows, pieces.edges))
    return Pieces(edges, frozen(start), frozen(end), x, y, z, floor, floor, True)


def _from_presence(inputs: Inputs, options: GroupOptions) -> Motion:
    """Overlapping rows are settled as for stays, but nothing brief is smoothed away."""
    if options.smooth or options.simplify is not None:
        raise InputError("--smooth and --simplify need positions, and this is a presence log.")
    rows = inputs.tables["presence"].rows
    time, edges = ints(rows["time"]), run_edges(ints(rows["visitor"]))
    has_ends = "end" in rows.columns and 2 * rows["end"].count() > rows.height
    first, last = (
        int(time.min()),
        int(max(time.max(), ints(rows["end"]).max() if has_ends else time.max())),
    )
    tick = choose_tick(time, edges, first, options.tick) if options.model == "ticks" else 0
    max_gap = _ANY_GAP if options.gaps == "linear" else options.max_gap or 0.0
    if not has_ends and not tick and options.gaps != "linear":
        # Rows that come on no beat are check-ins, and nobody stays until their next one.
        most = np.inf if is_regular(np.diff(time)[np.diff(time) > 0]) else USUAL_GAP
        max_gap = choose_max_gap(edges, time, options.max_gap, most)
    rules = Rules(
        checkins=bool(tick) and not has_ends, visit_gap=max_gap, min_stay=0, staff_hours=0
    )
    observed = observe(inputs, Calendar(inputs.clock), rules)
    runs, stays, _ = runs_and_stays(observed)
    stays = stays.with_columns(visitor=runs["visitor"].gather(stays["visit"]))
    if tick:
        stays = spans_on_ticks(stays, first, tick)
        last = int(ints(stays["end"]).max(initial=first + tick))
    pieces = at_places(stays, observed.venue.tree, by="visitor")
    ids = categories(rows["visitor"]).gather(stays["visitor"].gather(pieces.edges[:-1]))
    return Motion(pieces, ids, inputs.clock, (first, last), tick, None)
