"""The floor plan as GeoJSON."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely
from shapely import Polygon, box

from footfall.simulate.clock import Calendar, date_of
from footfall.simulate.directory import FLOORS
from footfall.simulate.geometry import (
    ESCALATOR_RUN,
    ESCALATORS,
    PAVEMENT,
    STREET_WALL,
    to_metres,
)
from footfall.simulate.sites import NEW_SITE, OLD_SITE, SITES, STREET_ENDS, Site

Feature = dict[str, Any]
_WALL = 0.3
_LOBBY_DEPTH = 5.0
_WALKS = (("West walk", -100, 88), ("Atrium", 88, 132), ("East walk", 132, 300))


def floor_plan(calendar: Calendar) -> Feature:
    tenancies = {
        OLD_SITE: {"open_until": date_of(calendar.refit_day - 1).isoformat()},
        NEW_SITE: {"open_from": date_of(calendar.refit_day).isoformat()},
    }
    features = [
        _feature(
            _outline(site),
            site.place,
            site.name,
            site.floor,
            category=site.category,
            **tenancies.get(index, {}),
        )
        for index, site in enumerate(SITES)
        if site.role == "shop"
    ]
    for level in range(len(FLOORS)):
        features += _common_areas(level)
    pavement = box(STREET_ENDS[0] - 5, PAVEMENT - 7, STREET_ENDS[1] + 5, STREET_WALL - _WALL)
    features.append(_feature(pavement, "pavement", "Pavement", 0, kind="outside"))
    return {"type": "FeatureCollection", "features": features}


def _common_areas(level: int) -> Iterator[Feature]:
    units = [site for site in SITES if site.floor == level and site.role in ("shop", "entrance")]
    # The units ring the walk, so the building is their union with its hole filled.
    building = Polygon(shapely.union_all([_outline(site) for site in units]).exterior)
    walls = building.buffer(_WALL, join_style="mitre")
    yield _feature(walls, f"boundary-{level}", f"Floor {level}", level, kind="boundary")

    taken = [_outline(site) for site in units if site.role == "shop"]
    for site in units:
        if site.role == "entrance":
            inner = site.back - np.copysign(_LOBBY_DEPTH, site.back)
            taken.append(box(site.west, site.back, site.east, inner))
            place = f"entrance-{_slug(site.name)}"
            yield _feature(taken[-1], place, f"{site.name} entrance", level, kind="entrance")
    for side, along in zip(("West", "Atrium", "East"), ESCALATORS, strict=True):
        taken.append(box(along - ESCALATOR_RUN / 2, -1, along + ESCALATOR_RUN / 2, 1))
        yield _corridor(taken[-1], f"{side} escalators", level)
    walk = building.difference(shapely.union_all(taken))
    for name, west, east in _WALKS:
        yield _corridor(walk.intersection(box(west, -100, east, 100)), name, level)


def _corridor(shape: Polygon, name: str, level: int) -> Feature:
    place = f"{_slug(name)}-{level}"
    return _feature(shape, place, f"{name}, floor {level}", level, kind="corridor")


def _slug(name: str) -> str:
    return name.lower().replace(" ", "-")


def _outline(site: Site) -> Polygon:
    front = [(site.west, site.front_west), (site.east, site.front_east)]
    return Polygon([*front, (site.east, site.back), (site.west, site.back)])


def _feature(shape: Polygon, place: str, name: str, level: int, **properties: str) -> Feature:
    bent = shapely.transform(
        shape.segmentize(4), lambda points: np.column_stack(to_metres(*points.T)).round(2)
    )
    return {
        "type": "Feature",
        "properties": {"place": place, "name": name, "floor": str(level), **properties},
        "geometry": shapely.geometry.mapping(shapely.orient_polygons(bent)),
    }
