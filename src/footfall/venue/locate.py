"""Which place a position is in."""

from collections.abc import Iterator
from functools import lru_cache
from threading import get_ident
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import shapely

from footfall import progress
from footfall.errors import InputError
from footfall.io.ids import categories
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


class Points(NamedTuple):
    """Positions as arrays. `floor` is a position in `floors`, which may hold None."""

    x: Floats
    y: Floats
    floor: Ints
    floors: list[str | None]

    @classmethod
    def of(cls, rows: "pl.DataFrame | Points") -> "Points":
        if isinstance(rows, Points):
            return rows
        x, y = rows["x"].to_numpy(), rows["y"].to_numpy()
        if "floor" not in rows.columns:
            return cls(x, y, np.zeros(len(x), np.uint8), [None])
        floor = rows["floor"]
        if not isinstance(floor.dtype, pl.Enum):
            floor = floor.cast(pl.Enum(floor.drop_nulls().unique().cast(pl.String)))
        names, codes = categories(floor).to_list(), floor.to_physical()
        codes = codes.cast(pl.Int32).fill_null(len(names)) if codes.has_nulls() else codes
        return cls(x, y, codes.to_numpy(), [*names, None])

    def take(self, rows: Ints) -> "Points":
        return Points(self.x[rows], self.y[rows], self.floor[rows], self.floors)

    def by_floor(self) -> Iterator[tuple[str | None, Ints]]:
        """Each floor with the rows that are on it."""
        for code, name in enumerate(self.floors):
            if len(rows := np.flatnonzero(self.floor == code)):
                yield name, rows


@lru_cache(64)
def _polygons_on(venue: Venue, floor: str | None) -> tuple[Ints, Floats]:
    """Their codes in order of precedence, and their bounds."""
    floors, areas = venue.places["floor"].to_list(), shapely.area(venue.shapes)
    here = (place for place in np.flatnonzero(venue.drawn) if on_floor(floors[place], floor))
    polygons = np.array(sorted(here, key=lambda p: (floors[p] is None, areas[p])), int)
    return polygons, shapely.bounds(venue.shapes[polygons]).T


# Prepared shapes build their index as they are used, so each thread has its own.
@lru_cache(1024)
def _shape(venue: Venue, place: int, thread: int) -> Any:
    return shapely.from_wkb(venue.shapes[place].wkb)


@lru_cache(64)
def _outline(venue: Venue, floor: str | None, margin: float, thread: int) -> Any:
    return venue.outline(floor).buffer(-margin)


def in_polygons(venue: Venue, fixes: pl.DataFrame | Points, days: Ints | None = None) -> Ints:
    """The code of the smallest polygon that holds each fix, or -1.

    Polygons known to be on the fix's floor come before those with no floor.
    """
    points, (first, last) = Points.of(fixes), venue.tenancies
    found = np.full(len(points.x), -1)

    def locate(rows: Ints, floor: str | None) -> None:
        rows = rows[np.argsort(points.x[rows])]
        xs, ys, places = points.x[rows], points.y[rows], found[rows]
        polygons, (west, south, east, north) = _polygons_on(venue, floor)
        lows, highs = np.searchsorted(xs, west), np.searchsorted(xs, east, "right")
        for n in np.flatnonzero(lows < highs).tolist():
            place, strip = polygons[n], slice(lows[n], highs[n])
            free = (places[strip] < 0) & (ys[strip] >= south[n]) & (ys[strip] <= north[n])
            near = strip.start + free.nonzero()[0]
            if days is not None and venue.has_tenant_dates[place]:
                near = near[(first[place] <= days[rows[near]]) & (days[rows[near]] <= last[place])]
            if len(near):
                shape = _shape(venue, place, get_ident())
                places[near[shapely.intersects_xy(shape, xs[near], ys[near])]] = place
        found[rows] = places

    done = 0
    for floor, rows in points.by_floor():
        progress.step("Finding each position's place", done, len(found))
        in_threads(lambda low, high: locate(rows[low:high], floor), len(rows))  # noqa: B023
        done += len(rows)
    return found


def within_outline(venue: Venue, fixes: pl.DataFrame | Points, margin: float = 0.0) -> Bools:
    """Whether each fix is at least `margin` metres inside the boundary. All are, with none."""
    points = Points.of(fixes)
    inside = np.ones(len(points.x), bool)
    for floor, rows in points.by_floor() if venue.outlines else ():
        outline = _outline(venue, floor, margin, get_ident())
        inside[rows] = shapely.intersects_xy(outline, points.x[rows], points.y[rows])
    return inside


def nearest(venue: Venue, among: Bools, rows: pl.DataFrame | Points, reach: float) -> Ints:
    """The code of the nearest of some places on each point's floor, or -1 if none is in reach."""
    points = Points.of(rows)
    found = np.full(len(points.x), -1)
    if not (among.any() and len(found)):
        return found
    coordinates: Floats = venue.places.select("x", "y").to_numpy()
    among = among & np.isfinite(coordinates).all(axis=1)
    for floor, own in points.by_floor():
        here = np.array(
            [p for p in np.flatnonzero(among) if on_floor(venue.places["floor"][int(p)], floor)],
            int,
        )
        targets = np.where(venue.drawn[here], venue.shapes[here], shapely.points(coordinates[here]))
        point, target = shapely.STRtree(targets).query_nearest(
            shapely.points(points.x[own], points.y[own]), reach, all_matches=False
        )
        found[own[point]] = here[target]
    return found
