"""Rows of either log as sightings: a visitor, from when to when, at which place, or outside.

Columns: visitor (code), start, end (equal to start where a row has no end), place (code),
outside, heard (the place that the row itself gives), is_fix. Two values of `place` are no code:
NOWHERE and UNPLACED.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from footfall import progress
from footfall.io.ids import categories, in_natural_order
from footfall.kernels import Bools, Ints, frozen, ints, ranges, run_edges
from footfall.tables import SECOND
from footfall.tracks.stops import detect_stops
from footfall.tracks.tracks import as_tracks
from footfall.venue.locate import Points, in_polygons, nearest, within_outline
from footfall.venue.venue import Venue
from footfall.visits.calendar import Calendar
from footfall.visits.rules import Rules
from footfall.visits.spots import with_spots
from footfall.visits.stays import NOWHERE, UNPLACED

# Noise carries a passer-by's fixes this far through the wall, but not this many in a row.
_WALL_METRES = 5.0
_SURE_STREAK = 5


class Seen(NamedTuple):
    """Those columns as arrays, on which the rules here work: one visitor's rows need no frame."""

    visitor: Ints
    start: Ints
    end: Ints
    place: Ints
    outside: Bools
    heard: Ints
    is_fix: Bools

    @classmethod
    def of(cls, sightings: pl.DataFrame) -> "Seen":
        columns = (sightings[name] for name in cls._fields)
        return cls._make(
            each.to_numpy() if each.dtype == pl.Boolean else ints(each) for each in columns
        )

    def take(self, rows: Ints | Bools | slice) -> "Seen":
        return Seen._make(column[rows] for column in self)


def _framed(seen: Seen, visitor: pl.Series) -> pl.DataFrame:
    return pl.DataFrame(seen._asdict() | {"visitor": visitor})


def logged_places(rows: pl.LazyFrame, venue: Venue, ids: pl.Series | None = None) -> pl.DataFrame:
    """The places that a log names, or those of `ids`, with x and y if its rows have coordinates."""
    projection = venue.projection if "lat" in rows.collect_schema() else None
    medians = [] if projection is None else [pl.col("lat", "lon").median()]
    found = rows.group_by("place").agg(medians).collect(engine="streaming")
    found = found.cast({"place": pl.String})
    ids = in_natural_order(found["place"]) if ids is None else ids
    found = ids.to_frame("place").join(found, on="place", how="left", maintain_order="left")
    if projection is None:
        return found
    x, y = projection.to_metres(found["lat"].to_numpy(), found["lon"].to_numpy())
    known = pl.when(pl.col("x").is_finite()).then(pl.col("x", "y"))
    return found.select("place", x=x, y=y).with_columns(known)


def from_presence(
    rows: pl.DataFrame, venue: Venue, calendar: Calendar
) -> tuple[pl.DataFrame, Venue]:
    logged = pl.DataFrame({"place": categories(rows["place"])})
    if "lat" in rows.columns:
        logged = logged_places(rows.lazy(), venue, logged["place"])
    venue, codes = venue.including(logged)
    place = codes[rows["place"].to_physical().to_numpy()]
    start = ints(rows["time"])
    end = ints(rows["end"].fill_null(rows["time"])) if "end" in rows.columns else start
    seen = at_places(frozen(rows["visitor"]), start, end, place, venue, calendar)
    return _framed(seen, rows["visitor"]), venue


def at_places(
    visitor: Ints, start: Ints, end: Ints, place: Ints, venue: Venue, calendar: Calendar
) -> Seen:
    """`place` has the codes as logged, and is changed to those of the tenants of the day."""
    outside = venue.is_kind("outside")[place]
    if venue.has_tenant_dates.any() and calendar.is_dated:
        let = np.flatnonzero(venue.has_tenant_dates[place])
        place[let] = venue.tenants_on(place[let], calendar.days_of(start[let]))
    # An outside sensor hears people who are indoors too, so only a bare sighting ends a stay.
    placed = place.astype(np.int64)
    placed[outside] = np.where(end[outside] == start[outside], NOWHERE, UNPLACED)
    return Seen(visitor, start, end, placed, outside, place, np.zeros(len(place), bool))


def from_polygons(
    fixes: pl.DataFrame, venue: Venue, rules: Rules, calendar: Calendar
) -> pl.DataFrame:
    visitor, time = frozen(fixes["visitor"]), ints(fixes["time"])
    seen = at_points(visitor, time, Points.of(fixes), venue, rules, calendar)
    return _framed(seen, fixes["visitor"])


def at_points(
    visitor: Ints, time: Ints, points: Points, venue: Venue, rules: Rules, calendar: Calendar
) -> Seen:
    dated = venue.has_tenant_dates.any() and calendar.is_dated
    place = in_polygons(venue, points, calendar.days_of(time) if dated else None)
    return _of_fixes(visitor, time, points, place, venue, rules)


def from_stops(fixes: pl.DataFrame, venue: Venue, rules: Rules) -> tuple[pl.DataFrame, Venue]:
    """A stop is at the nearest place in reach, or else at its spot on a grid."""
    assert rules.stop_radius and rules.spot_size and rules.stop_time is not None
    progress.step("Detecting stops")
    tracks = as_tracks(fixes, venue.projection)
    stops = detect_stops(tracks, rules.stop_radius, rules.stop_time, rules.visit_gap)
    stop, rows = ranges(ints(stops["first"]), ints(stops["last"]) + 1)
    centres = (
        fixes[rows]
        .group_by(stop=pl.Series(stop), maintain_order=True)
        .agg(pl.col("x", "y").mean(), pl.selectors.by_name("floor", require_all=False).first())
    )
    places = ~venue.places["is_sensor"].to_numpy() & ~venue.is_kind("spot")
    at = nearest(venue, places, centres, 2 * rules.stop_radius)
    venue, at[at < 0] = with_spots(venue, centres.filter(at < 0), rules.spot_size)
    place = in_polygons(venue, fixes) if venue.drawn.any() else np.full(fixes.height, NOWHERE)
    place[rows] = np.where(place[rows] < 0, at[stop], place[rows])
    visitor, time = frozen(fixes["visitor"]), ints(fixes["time"])
    seen = _of_fixes(visitor, time, Points.of(fixes), place, venue, rules)
    return _framed(seen, fixes["visitor"]), venue


def _of_fixes(
    visitor: Ints, time: Ints, points: Points, place: Ints, venue: Venue, rules: Rules
) -> Seen:
    outside = np.append(venue.is_kind("outside"), False)[place]
    unplaced = np.flatnonzero(place < 0)
    outside[unplaced] = ~within_outline(venue, points.take(unplaced))
    if outside.any():
        outside |= _only_noise_inside(visitor, time, points, outside, venue, rules)
    placed = np.where(outside, NOWHERE, place)
    return Seen(visitor, time, time, placed, outside, place, np.ones(len(place), bool))


def _only_noise_inside(
    visitor: Ints, time: Ints, points: Points, outside: Bools, venue: Venue, rules: Rules
) -> Bools:
    """The fixes of runs that are mostly outside, and never clearly in."""
    breaks = (np.diff(visitor) != 0) | (np.diff(time) > rules.visit_gap * SECOND)
    run = np.concatenate([[0], np.cumsum(breaks)])
    doubtful = 2 * np.bincount(run, outside) >= np.bincount(run)
    streaks = run_edges(2 * run + outside)
    sure = streaks[:-1][(np.diff(streaks) >= _SURE_STREAK) & ~outside[streaks[:-1]]]
    doubtful[run[sure]] = False
    rows = np.flatnonzero(doubtful[run] & ~outside)
    doubted = points.take(rows)
    deep = within_outline(venue, doubted, _WALL_METRES)
    deep &= nearest(venue, venue.is_kind("outside") & venue.drawn, doubted, _WALL_METRES) < 0
    doubtful[run[rows[deep]]] = False
    return np.asarray(doubtful[run])
