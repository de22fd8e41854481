"""Sensors as places: each has the Voronoi cell of its floor, and covers the places in it."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
import shapely

from footfall.errors import InputError
from footfall.venue.covered import described
from footfall.venue.venue import COVERAGE, Venue, on_floor, only
from footfall.wording import quoted

_REACH = 10.0  # metres past the outermost sensor or place, on a floor with no outline
_WALL = 1.0  # a sensor this near the outline hangs on its wall
_SLIVER = 1.0  # square metres


def with_sensors(venue: Venue, sensors: pl.DataFrame, origin: str) -> Venue:
    sensors = sensors.with_columns(pl.col(pl.Enum).cast(pl.String)).rename({"sensor": "place"})
    if (twice := sensors.filter(pl.col("place").is_duplicated())).height:
        raise InputError(
            f"{origin}: sensor {quoted(twice['place'][0])} has two positions. Keep one row for it."
        )
    venue, codes = venue.including(sensors)
    # A sensor that shares its id with a drawn place simply is that place.
    sensors, codes = sensors.filter(~venue.drawn[codes]), codes[~venue.drawn[codes]]
    places = venue.places.clone()
    for column in {"x", "y", "floor"}.intersection(sensors.columns):
        places = places.with_columns(places[column].clone().scatter(codes, sensors[column]))
    places = places.with_columns(places["is_sensor"].clone().scatter(codes, True))
    venue = replace(venue, places=places)
    shapes, outside = venue.shapes.copy(), np.zeros(len(venue), bool)
    for floor in places["floor"].gather(codes).unique():
        here = codes[places["floor"].gather(codes).eq_missing(floor).to_numpy()]
        outside[here] = _are_outside(venue, here, floor)
        inside = here[~outside[here]]
        shapes[inside] = _cells(venue, inside, floor)
    kind = pl.when(pl.Series(outside)).then(pl.lit("outside")).otherwise("kind")
    venue = replace(venue, places=places.with_columns(kind=kind), shapes=shapes)
    venue = replace(venue, coverage=_coverage(venue))
    return replace(venue, places=described(venue))


def _points(venue: Venue) -> np.ndarray:
    coordinates = venue.places.select("x", "y").to_numpy()
    known = np.isfinite(coordinates).all(axis=1)
    return only(shapely.points(np.nan_to_num(coordinates)), known)


def _on(venue: Venue, floor: str | None) -> np.ndarray:
    return np.array([on_floor(floors, floor) for floors in venue.places["floor"]], bool)


def _are_outside(venue: Venue, sensors: np.ndarray, floor: str | None) -> np.ndarray:
    points, is_outside = _points(venue)[sensors], venue.is_kind("outside")
    outdoors = shapely.union_all(venue.shapes[is_outside & _on(venue, floor)])
    outside = is_outside[sensors] | shapely.contains(outdoors, points)
    if (outline := venue.outline(floor)) is not None:
        outside |= ~shapely.dwithin(outline, points, _WALL)
    return np.asarray(outside)


def _cells(venue: Venue, sensors: np.ndarray, floor: str | None) -> Any:
    if len(sensors) == 0:
        return []
    limit = venue.outline(floor)
    if limit is None:
        known = np.where(venue.drawn, venue.shapes, _points(venue))
        indoors = known[_on(venue, floor) & ~venue.is_kind("outside")]
        limit = shapely.geometrycollections(indoors).convex_hull.buffer(_REACH)
    # Radios of one access point share its position, and so its cell.
    spots, spot = np.unique(
        venue.places[sensors, ["x", "y"]].to_numpy(), axis=0, return_inverse=True
    )
    if len(spots) == 1:
        return [limit] * len(sensors)
    cells = shapely.voronoi_polygons(shapely.multipoints(spots), extend_to=limit, ordered=True)
    clipped = shapely.intersection(shapely.get_parts(cells), limit)
    return only(clipped, shapely.area(clipped) > 0)[spot.ravel()]


def _coverage(venue: Venue) -> pl.DataFrame:
    """For each sensor the places its cell overlaps: the area, and its share of the place."""
    is_sensor, floors = venue.places["is_sensor"].to_numpy(), venue.places["floor"].to_list()
    targets = np.where(venue.drawn, venue.shapes, _points(venue))
    targets[is_sensor | venue.is_kind("outside")] = None
    cells = only(venue.shapes, is_sensor)
    sensor, place = shapely.STRtree(targets).query(cells, predicate="intersects")
    area = shapely.area(shapely.intersection(cells[sensor], targets[place]))
    whole = shapely.area(targets[place])
    share = np.divide(area, whole, out=np.ones(len(area)), where=whole > 0)
    same_floor = np.array(
        [on_floor(floors[s], floors[p]) for s, p in zip(sensor, place, strict=True)], bool
    )
    ids = venue.places["place"]
    coverage = pl.DataFrame(
        [
            ids.gather(sensor).alias("sensor"),
            ids.gather(place),
            pl.Series("area", area),
            pl.Series("share", share),
        ],
        COVERAGE,
    )
    kept = coverage.filter(same_floor & ((area >= _SLIVER) | (share > 0.5)))
    return kept.sort("sensor", "area", "place", descending=[False, True, False])
