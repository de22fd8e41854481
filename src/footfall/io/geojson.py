"""A GeoJSON plan as a sheet of places, with their shapes in a geometry column."""

from collections import Counter
from typing import Any

import numpy as np
import polars as pl
import shapely

from footfall.errors import InputError
from footfall.io import osm
from footfall.io.columns import property_for
from footfall.io.sheet import Sheet

_OUTLINE_WORDS = {"floor", "level", "boundary", "outline", "footprint", "building", "venue"}
_TEXT_ROLES = ("name", "category", "floor", "parent", "kind", "sensitive")
_DATE_ROLES = ("open_from", "open_until")


def plan_sheet(plan: Any, origin: str) -> Sheet:
    features = plan.get("features") if isinstance(plan, dict) else None
    if not isinstance(features, list) or not all(isinstance(f, dict) for f in features):
        raise InputError(f"{origin} has no list of features. Export it as GeoJSON again.")
    shapes = np.array(
        [shape_of(feature, f"{origin}, feature {n}") for n, feature in enumerate(features, 1)],
        dtype=object,
    )
    tags = [_tags(feature) for feature in features]
    from_osm = 2 * sum(map(osm.is_tagged, tags)) > len(tags)
    rows = [_row(*feature, from_osm) for feature in zip(tags, shapes, strict=True)]
    _choose_outline(rows, shapes)
    _fill_ids(rows, features)
    columns = ("place", *_TEXT_ROLES, *_DATE_ROLES, "irrelevant")
    cells = pl.DataFrame(rows, schema=dict.fromkeys(columns, pl.String))
    irrelevant = cells.drop_in_place("irrelevant")
    cells = cells.with_columns(geometry=pl.Series(shapely.to_wkb(shapes).tolist(), dtype=pl.Binary))
    return Sheet(origin, cells.columns, cells, row_noun="feature", irrelevant=irrelevant)


def shape_of(feature: dict[str, Any], where: str) -> Any:
    if not feature.get("geometry"):
        return None
    try:
        with np.errstate(invalid="raise"):
            shape = shapely.force_2d(shapely.geometry.shape(feature["geometry"]))
        if not np.isfinite(shapely.get_coordinates(shape)).all():
            raise ValueError("a coordinate is not a number")
    except (
        shapely.errors.ShapelyError,
        ArithmeticError,
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
    ) as problem:
        raise InputError(f"{where}: its geometry is broken ({problem}). Redraw it.") from None
    return shapely.make_valid(shape, method="structure", keep_collapsed=False)


def _tags(feature: dict[str, Any]) -> dict[str, str]:
    """Scalar properties as text. Some OpenStreetMap exports nest them under `tags`."""
    properties = feature.get("properties")
    properties = properties if isinstance(properties, dict) else {}
    nested = properties.get("tags")
    return {
        key: str(value)
        for key, value in (properties | (nested if isinstance(nested, dict) else {})).items()
        if isinstance(value, str | int | float) and value != ""
    }


def _row(tags: dict[str, str], shape: Any, from_osm: bool) -> dict[str, Any]:
    row: dict[str, Any] = {role: property_for(role, tags) for role in _TEXT_ROLES + _DATE_ROLES}
    # In OpenStreetMap `place` and `type` are tags with other meanings.
    row["place"] = None if from_osm else property_for("place", tags)
    is_area = shapely.get_dimensions(shape) == 2
    if from_osm:
        row["category"] = tags.get("category") or osm.category(tags)
    if row["kind"] is None and (osm.is_tagged(tags) or (from_osm and not row["category"])):
        row["kind"] = osm.kind(tags, is_area)
        row["category"] = row["category"] or osm.category(tags)
        if row["kind"] is None:
            row["irrelevant"] = "not a place (street, tree or the like)"
    elif row["kind"] is None and is_area and (row["category"] or "").lower() in _OUTLINE_WORDS:
        row["kind"] = "boundary"
    if shapely.get_dimensions(shape) == 1:
        row["irrelevant"] = "a line, not an area or a point"
    return row


def _choose_outline(rows: list[dict[str, Any]], shapes: Any) -> None:
    """Where no feature says it is the outline, it is the building that holds most places."""
    buildings = [n for n, row in enumerate(rows) if row["kind"] == "building"]
    places = shapely.centroid(shapes[[n for n, row in enumerate(rows) if row["kind"] == "place"]])
    has_outline = any(row["kind"] == "boundary" for row in rows)
    if buildings and not has_outline:
        holder, _ = shapely.STRtree(places).query(shapes[buildings], predicate="contains")
        held = np.bincount(holder, minlength=len(buildings))
        if has_outline := 2 * held.max() > len(places):
            rows[buildings.pop(held.argmax())]["kind"] = "boundary"
    for n in buildings:
        # With no outline this is a campus, and its named buildings are the places.
        if has_outline or not rows[n]["name"]:
            rows[n]["irrelevant"] = "another building"
        rows[n]["kind"] = "place"


def _fill_ids(rows: list[dict[str, Any]], features: list[dict[str, Any]]) -> None:
    """Names repeat, so a name stands in for a missing id only where it is unique."""
    names = Counter(row["name"] for row in rows)
    for number, (row, feature) in enumerate(zip(rows, features, strict=True), 1):
        tags = _tags(feature)
        unique_name = row["name"] if names[row["name"]] == 1 else None
        choices = (row["place"], tags.get("@id"), tags.get("id"), feature.get("id"), unique_name)
        row["place"] = next((str(c) for c in choices if c is not None), f"feature-{number}")
