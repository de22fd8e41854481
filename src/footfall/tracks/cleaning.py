"""`tracks`: positions smoothed, simplified, or both."""

from typing import Any

import numpy as np
import polars as pl

from footfall import progress
from footfall.inputs import gather_sources, read_inputs
from footfall.io.folder import LOG, read_settings
from footfall.io.sheet import Source
from footfall.kernels import Bools, frozen
from footfall.options import TrackOptions
from footfall.tables import SECOND
from footfall.tracks.simplifying import simplify
from footfall.tracks.smoothing import likeliest_agility, smooth
from footfall.tracks.tracks import Tracks, as_tracks, choose_max_gap, stretches, usual_step


def clean_tracks(positions: Source, **options: Any) -> pl.DataFrame:
    """The positions in order of visitor and time, in the coordinates they came in."""
    chosen = TrackOptions.of(options, read_settings(positions))
    sources = gather_sources(positions, {}, wanted=(LOG, "positions"))
    inputs = read_inputs(
        {"positions": sources.get("positions", sources.get(LOG, positions))}, chosen
    )
    fixes, projection = inputs.tables["positions"].rows, inputs.venue.projection
    tracks = as_tracks(fixes, None)
    max_gap = (
        choose_max_gap(tracks.edges, tracks.time, chosen.max_gap)
        if chosen.smooth or chosen.simplify is not None
        else 0
    )
    if chosen.smooth:
        tracks = smoothed(tracks, max_gap)
        fixes = fixes.with_columns(x=tracks.x, y=tracks.y)
        if "z" in fixes.columns:
            fixes = fixes.with_columns(
                z=pl.when(pl.col("z").is_not_null()).then(pl.Series(tracks.z))
            )
        if projection is not None:
            lat, lon = projection.to_degrees(tracks.x, tracks.y)
            fixes = fixes.with_columns(lat=lat.round(8), lon=lon.round(8))
    if chosen.simplify is not None:
        fixes = fixes.filter(kept_fixes(as_tracks(fixes, projection), max_gap, chosen))
    order = (
        "visitor",
        "time",
        *(("x", "y") if projection is None else ("lat", "lon")),
        "z",
        "floor",
    )
    fixes = fixes.select(name for name in order if name in fixes.columns)
    return fixes.with_columns(pl.col(pl.Enum).cast(pl.String), inputs.clock.typed(pl.col("time")))


def smoothed(tracks: Tracks, max_gap: float) -> Tracks:
    progress.step("Smoothing")
    edges = stretches(tracks, round(max_gap * SECOND))
    points = np.array([tracks.x, tracks.y, tracks.z][: 2 + bool(tracks.z.any())])
    agility, noise = likeliest_agility(
        edges, tracks.time, points, usual_step(tracks.edges, tracks.time)
    )
    progress.note(f"Smoothing for noise of {noise:.2g} m, which best predicts each next fix.")
    x, y, z, *_ = (*smooth(edges, tracks.time, points, agility), tracks.z)
    return tracks._replace(x=frozen(x), y=frozen(y), z=frozen(z))


def kept_fixes(tracks: Tracks, max_gap: float, options: TrackOptions) -> Bools:
    assert options.simplify is not None
    progress.step("Simplifying")
    edges = stretches(tracks, round(max_gap * SECOND))
    kept = simplify(tracks, edges, options.simplify, options.simplifier)
    progress.note(f"Simplifying keeps {kept.sum():,} of {len(kept):,} fixes.")
    return kept
