"""Everywhere that a person can stop: shops, benches, doors and the street."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from footfall.kernels import Bools, Floats, Ints
from footfall.simulate.clock import Calendar
from footfall.simulate.directory import CATEGORIES, FLOORS, NEW_TENANT, OLD_TENANT, Floor, Unit
from footfall.simulate.geometry import PAVEMENT, STREET_WALL, half_width

Role = Literal["shop", "entrance", "bench", "street", "bus stop"]
STREET_ENDS = (-30.0, 250.0)
_WALL_CLEARANCE = 2.0


@dataclass(frozen=True)
class Site:
    """A quadrilateral on the plan, with a slanting front, and the door that leads into it."""

    role: Role
    floor: int
    west: float
    east: float
    front_west: float
    front_east: float
    back: float
    door_along: float
    door_across: float
    name: str = ""
    category: str = ""
    place: str = ""

    @property
    def area(self) -> float:
        return (self.east - self.west) * abs(self.back - (self.front_west + self.front_east) / 2)


def _row(level: int, floor: Floor, units: list[Unit], side: int) -> Iterator[Site]:
    widths = np.cumsum([0, *(unit.width for unit in units)])
    walls = (floor.start + widths / widths[-1] * (floor.end - floor.start)).round(1).tolist()
    for unit, west, east in zip(units, walls, walls[1:], strict=False):
        fronts, back = (side * half_width(west), side * half_width(east)), side * unit.depth
        role: Role = "shop" if unit.category else "entrance"
        door = (west + east) / 2, (sum(fronts) / 2 if unit.category else back)
        yield Site(role, level, west, east, *fronts, back, *door, unit.name, unit.category or "")


def _anchor(level: int, unit: Unit, door: float, side: int) -> Site:
    west, east = sorted((door, door + side * unit.width))
    shape = west, east, STREET_WALL, STREET_WALL, unit.depth
    return Site("shop", level, *shape, door, 0, unit.name, unit.category or "")


def _patch(role: Role, level: int, along: float, across: float) -> Site:
    shape = along - 6, along + 6, across - 2.5, across - 2.5, across + 2.5
    return Site(role, level, *shape, along, across, category=role)


def _floor_sites(level: int, floor: Floor) -> list[Site]:
    sites = [
        _anchor(level, floor.west, floor.start, -1),
        *_row(level, floor, floor.street_side, -1),
        *_row(level, floor, floor.park_side, 1),
        _anchor(level, floor.east, floor.end, 1),
        *(_patch("bench", level, along, 0) for along in (76, 124, 156)),
    ]
    sites += [
        replace(site, name=NEW_TENANT[0], category=NEW_TENANT[1])
        for site in sites
        if site.name == OLD_TENANT
    ]
    shops = [site for site in sites if site.role == "shop"]
    numbered = [replace(shop, place=f"shop-{level}{n:02}") for n, shop in enumerate(shops, 1)]
    return numbered + [site for site in sites if site.role != "shop"]


SITES = [
    *(site for level, floor in enumerate(FLOORS) for site in _floor_sites(level, floor)),
    *(_patch("street", 0, along, PAVEMENT) for along in STREET_ENDS),
    _patch("bus stop", 0, 80, PAVEMENT - 2),
]


def column(field: str) -> NDArray[Any]:
    """One field of every site."""
    return np.array([getattr(site, field) for site in SITES])


def with_role(role: Role) -> Ints:
    return np.flatnonzero(column("role") == role)


FLOOR: Ints = column("floor")
DOOR_ALONG: Floats = column("door_along").astype(float)
DOOR_ACROSS: Floats = column("door_across").astype(float)
IS_SHOP: Bools = column("role") == "shop"
IS_OUTSIDE: Bools = np.isin(column("role"), ["street", "bus stop"])
IS_BROWSED: Bools = np.array(
    [s.role == "shop" and not CATEGORIES[s.category].seated for s in SITES]
)
OLD_SITE, NEW_SITE = (column("name").tolist().index(name) for name in (OLD_TENANT, NEW_TENANT[0]))
_SHAPES = [column(field) for field in ("west", "east", "front_west", "front_east", "back")]


def trading(site: Ints, day: Ints, calendar: Calendar) -> Ints:
    """Send those bound for the unit that changes hands to its tenant of that day."""
    tenant = np.where(day < calendar.refit_day, OLD_SITE, NEW_SITE)
    return np.where((site == OLD_SITE) | (site == NEW_SITE), tenant, site)


def spot_in(site: Ints, sideways: Floats, inwards: Floats) -> tuple[Floats, Floats]:
    """The point at these fractions of a site's width and depth, clear of its walls."""
    west, east, front_west, front_east, back = (shape[site] for shape in _SHAPES)
    along = west + _WALL_CLEARANCE + sideways * (east - west - 2 * _WALL_CLEARANCE)
    front = front_west + (front_east - front_west) * (along - west) / (east - west)
    clearance = np.copysign(_WALL_CLEARANCE, back - front)
    return along, front + clearance + inwards * (back - front - 2 * clearance)
