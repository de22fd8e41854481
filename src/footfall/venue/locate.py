"""Which place a position is in."""

from collections.abc import Iterator

import numpy as np
import polars as pl
import shapely

from footfall import progress
from footfall.errors import InputError
from footfall.kernels import Bools, Floats, Ints, in_threads
from footfall.venue.venue import Venue, on_floor
from footfall.wording import listed, quoted


def check_floors(venue: Venue, rows: pl.DataFrame, what: str) -> None:
    """Floors named one way in the plan and another elsewhere would match nothing, silently."""
    if "floor" not in rows.columns or venue.places["floor"].has_nulls():
        return
    named = rows["floor"].unique().drop_nulls().cast(pl.String).sort().to_list()
    plan = venue.places["floor"].unique().sort().to_list()
    if named and plan and not on_floor(";".join(plan), ";".join(named)):
        raise InputError(
            f"The {what} are on floors {listed(map(quoted, named))}, but the places on "
            f"{listed(map(quoted, plan))}. Name the floors alike in both."
        )


def _floors(fixes: pl.DataFrame) -> Iterator[tuple[str | None, Ints]]:
    """Each floor with the rows that are on it."""
    if "floor" not in fixes.columns:
        yield None, np.arange(fixes.height)
        return
    floors = fixes["floor"].unique().cast(pl.String).sort().to_list()
    for floor in floors:
        yield floor, fixes["floor"].eq_missing(floor).arg_true().to_numpy().astype(np.int64)


def in_polygons(venue: Venue, fixes: pl.DataFrame, days: Ints | None = None) -> Ints:
    """The code of the smallest polygon that holds each fix, or -1.

    Polygons known to be on the fix's floor come before those with no floor.
    """
    x, y = fixes["x"].to_numpy(), fixes["y"].to_numpy()
    floors, (first, last) = venue.places["floor"].to_list(), venue.tenancies
    areas = shapely.area(venue.shapes)
    by_size = sorted(np.flatnonzero(venue.drawn), key=lambda p: (floors[p] is None, areas[p]))
    found = np.full(len(x), -1)

    def locate(rows: Ints, polygons: list[int]) -> None:
        rows = rows[np.argsort(x[rows])]
        xs, ys, places = x[rows], y[rows], found[rows]
        west, souths, east, norths = shapely.bounds(venue.shapes[polygons]).T
        lows, highs = np.searchsorted(xs, west), np.searchsorted(xs, east, "right")
        for n in np.flatnonzero(lows < highs):
            place, south, north, strip = polygons[n], souths[n], norths[n], slice(lows[n], highs[n])
            free = (places[strip] < 0) & (ys[strip] >= south) & (ys[strip] <= north)
            near = strip.start + np.flatnonzero(free)
            if days is not None:
                near = near[(first[place] <= days[rows[near]]) & (days[rows[near]] <= last[place])]
            if len(near):
                # Prepared shapes build their index as they are used, so each thread has its own.
                shape = shapely.from_wkb(venue.shapes[place].wkb)
                places[near[shapely.intersects_xy(shape, xs[near], ys[near])]] = place
        found[rows] = places

    done = 0
    for floor, rows in _floors(fixes):
        progress.step("Finding each position's place", done, len(x))
        here = [int(place) for place in by_size if on_floor(floors[place], floor)]
        in_threads(lambda low, high: locate(rows[low:high], here), len(rows))  # noqa: B023
        done += len(rows)
    return found


def within_outline(venue: Venue, fixes: pl.DataFrame, margin: float = 0.0) -> Bools:
    """Whether each fix is at least `margin` metres inside the boundary. All are, with none."""
    inside = np.ones(fixes.height, bool)
    if venue.outlines and fixes.height:
        x, y = fixes["x"].to_numpy(), fixes["y"].to_numpy()
        for floor, rows in _floors(fixes):
            outline = venue.outline(floor).buffer(-margin)
            inside[rows] = shapely.intersects_xy(outline, x[rows], y[rows])
    return inside


def nearest(venue: Venue, among: Bools, points: pl.DataFrame, reach: float) -> Ints:
    """The code of the nearest of some places on each point's floor, or -1 if none is in reach."""
    found = np.full(points.height, -1)
    coordinates: Floats = venue.places.select("x", "y").to_numpy()
    among = among & np.isfinite(coordinates).all(axis=1)
    if not (among.any() and points.height):
        return found
    for floor, rows in _floors(points):
        here = np.array(
            [p for p in np.flatnonzero(among) if on_floor(venue.places["floor"][int(p)], floor)],
            int,
        )
        targets = np.where(venue.drawn[here], venue.shapes[here], shapely.points(coordinates[here]))
        point, target = shapely.STRtree(targets).query_nearest(
            shapely.points(points[rows, ["x", "y"]].to_numpy()), reach, all_matches=False
        )
        found[rows[point]] = here[target]
    return found
