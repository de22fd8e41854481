"""An IMDF venue: units and kiosks under their occupants' names, levels, and main entrances."""

import codecs
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from itertools import pairwise
from pathlib import Path
from typing import Any

import polars as pl
import shapely

from footfall.errors import InputError
from footfall.io.formats.documents import Record, decoded
from footfall.io.formats.export import Export, Tables
from footfall.io.formats.imdf_archive import members
from footfall.io.geojson import shape_of
from footfall.wording import quoted

_TYPES = ("level", "unit", "kiosk", "anchor", "occupant", "opening")
_CATEGORIES = {
    "corridor": "walkway movingwalkway footbridge ramp stairs steps escalator elevator",
    "outside": "road parking",
    "fabric": "brick column concrete drywall glass opentobelow structure vegetation wood",
}
_KINDS = {word: kind for kind, words in _CATEGORIES.items() for word in words.split()}
_MAIN_DOORS = ("pedestrian.principal", "pedestrian.transit")
_TEXTS = dict.fromkeys(("place", "name", "category", "floor", "kind", "parent"), pl.String)
_SCHEMA = _TEXTS | {"open_from": pl.Date, "open_until": pl.Date, "geometry": pl.Binary}
_REMEDY = "Export the archive again"


class _Validity(Record):
    start: datetime | None = None
    end: datetime | None = None


class _Properties(Record):
    name: dict[str, str | None] | str | None = None
    category: str | None = None
    ordinal: int | None = None
    outdoor: bool | None = None
    level_id: str | None = None
    unit_id: str | None = None
    anchor_id: str | None = None
    validity: _Validity | None = None


class _Feature(Record):
    id: str
    properties: _Properties
    geometry: dict[str, Any] | None = None


class _Collection(Record):
    features: list[_Feature]


class _Manifest(Record):
    language: str = "en"


def read(export: Export) -> Tables:
    parts = [
        pl.DataFrame(list(_Venue(path, export).rows()), _SCHEMA)
        .with_row_index("row", 1)
        .with_columns(file=pl.lit(number, pl.UInt32))
        for number, path in export.each_file()
    ]
    return {"places": pl.concat(parts)}


class _Venue:
    def __init__(self, path: Path, export: Export) -> None:
        found = members(path, ["manifest.json", *(f"{each}.geojson" for each in _TYPES)])
        if missing := [name for name in ("level.geojson", "unit.geojson") if name not in found]:
            raise InputError(f"{path} has no {missing[0]}, so it is no IMDF archive. {_REMEDY}.")

        def member(name: str, shape: Any) -> Any:
            data = found.get(name, b'{"features": []}').removeprefix(codecs.BOM_UTF8)
            return decoded(data, shape, f"{path}, {name}", _REMEDY)

        self._path, self._not_used = path, export.not_used
        self._language = member("manifest.json", _Manifest).language
        self._all: dict[str, dict[str, _Feature]] = {
            each: {it.id: it for it in member(f"{each}.geojson", _Collection).features}
            for each in _TYPES
        }

    def rows(self) -> Iterator[dict[str, Any]]:
        tenants = self._tenants()
        spaces = self._all["unit"] | self._all["kiosk"]
        let = {spaces[space].properties.level_id for space in tenants}
        levels = self._all["level"].values()
        has_indoors = not all(level.properties.outdoor for level in levels)
        for level in levels:
            if level.properties.outdoor and has_indoors and level.id not in let:
                self._not_used["an outdoor level"] += 1
            else:
                yield self._row(level, level.id) | {"kind": "boundary", "category": None}
        for space in spaces.values():
            kind = _KINDS.get((space.properties.category or "").partition(".")[0])
            if kind == "fabric" and space.id not in tenants:
                self._not_used["not a place (wall, void or the like)"] += 1
            else:
                row = self._row(space, space.properties.level_id)
                yield from self._occupied(row | {"kind": kind}, tenants.get(space.id, []))
        for door in self._all["opening"].values():
            if door.properties.category in _MAIN_DOORS:
                row = self._row(door, door.properties.level_id, as_point=True)
                yield row | {"kind": "entrance", "category": None}
            else:
                self._not_used["not a main entrance"] += 1

    def _tenants(self) -> dict[str, list[_Feature]]:
        """By kiosk, or else by the unit that the occupant's anchor is in."""
        anchors, units = self._all["anchor"], self._all["unit"]
        space_of = {id: it.properties.unit_id for id, it in anchors.items()}
        space_of = {id: unit for id, unit in space_of.items() if unit in units}
        space_of |= {it.properties.anchor_id or "": id for id, it in self._all["kiosk"].items()}
        tenants = defaultdict(list)
        for occupant in self._all["occupant"].values():
            if (anchor := occupant.properties.anchor_id) and (space := space_of.get(anchor)):
                tenants[space].append(occupant)
            else:
                self._not_used["an occupant with no unit"] += 1
        return dict(tenants)

    def _occupied(self, space: dict[str, Any], tenants: list[_Feature]) -> list[dict[str, Any]]:
        """Successive tenants each are the space. Those who share it are places within it."""
        tenants = sorted(tenants, key=lambda it: _day(it, "start") or date.min)
        rows: list[dict[str, Any]] = [
            self._described(it) | {"open_from": _day(it, "start"), "open_until": _day(it, "end")}
            for it in tenants
        ]
        for first, then in pairwise(rows):
            # The day of a handover is the newcomer's.
            if then["open_from"] and first["open_until"] == then["open_from"] != first["open_from"]:
                first["open_until"] -= timedelta(days=1)
        is_shared = any(
            (first["open_until"] or date.max) >= (then["open_from"] or date.min)
            for first, then in pairwise(rows)
        )
        if not is_shared and space["kind"] != "corridor":
            return [space | row | {"kind": None} for row in rows] or [space]
        within = {"parent": space["place"], "floor": space["floor"]}
        return [space] + [
            row | within | {"place": it.id, "geometry": self._anchor_of(it)}
            for row, it in zip(rows, tenants, strict=True)
        ]

    def _anchor_of(self, occupant: _Feature) -> bytes | None:
        anchor = self._all["anchor"].get(occupant.properties.anchor_id or "")
        return self._drawn(anchor, as_point=True) if anchor else None

    def _row(self, it: _Feature, level_id: str | None, as_point: bool = False) -> dict[str, Any]:
        level = self._all["level"].get(level_id or "")
        if level is None or level.properties.ordinal is None:
            raise InputError(f"{self._where(it)}: it is on no level with an ordinal. {_REMEDY}.")
        floor, geometry = str(level.properties.ordinal), self._drawn(it, as_point)
        return {"place": it.id, "floor": floor, "geometry": geometry, **self._described(it)}

    def _described(self, it: _Feature) -> dict[str, Any]:
        name, category = it.properties.name, it.properties.category
        if isinstance(name, dict):
            spoken = name.get(self._language) or name.get(self._language.partition("-")[0])
            name = spoken or next(iter(name.values()), None)
        return {"name": name, "category": None if category in ("room", "unspecified") else category}

    def _drawn(self, it: _Feature, as_point: bool) -> bytes | None:
        shape = shape_of({"geometry": it.geometry}, self._where(it))
        drawn: bytes | None = shapely.to_wkb(shapely.centroid(shape) if as_point else shape)
        return drawn

    def _where(self, it: _Feature) -> str:
        return f"{self._path}, feature {quoted(it.id)}"


def _day(occupant: _Feature, edge: str) -> date | None:
    moment: datetime | None = getattr(occupant.properties.validity, edge, None)
    return moment.date() if moment else None
