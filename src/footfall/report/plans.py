"""Heat maps of a floor plan."""

from collections.abc import Iterator
from typing import Any

import polars as pl
import shapely

from footfall.report.blocks import Block, Map, Shape, shade
from footfall.report.canvas import MOST_SHAPES, Canvas
from footfall.report.facts import Facts
from footfall.report.privacy import ENOUGH, TOO_FEW
from footfall.traffic.stays import stays_by_place
from footfall.venue.venue import on_floor
from footfall.wording import duration

_MOST_FLOORS = 12
_MOST_PATH_BYTES = 3_000_000
_FEW_POINTS = 300
_LABELS = 14
FLOOR_NUMBER = pl.col("floor").str.replace("^B", "-").str.extract(r"(-?[0-9]+)").cast(pl.Float64)


def has_plan(facts: Facts) -> bool:
    """Whether to draw places themselves: polygons, sensors' cells, or a few points."""
    activity = facts.activity
    if activity.rules.stop_radius is not None:
        return False
    few_points = 0 < activity.venue.places["x"].count() <= _FEW_POINTS
    return few_points or bool(shapely.is_geometry(activity.venue.shapes).any())


def blocks(facts: Facts) -> Iterator[Block]:
    if not has_plan(facts) or (places := _drawable(facts)).is_empty():
        return
    venue = facts.activity.venue
    shapes = [*venue.shapes[places["code"].to_numpy()], *(shape for _, shape in venue.outlines)]
    bounds = shapely.total_bounds([*shapes, *shapely.points(places.select("x", "y").to_numpy())])
    most = max(places.filter("is_heated")["visits"].drop_nulls(), default=0)
    floors = floors_in_order(places)
    what = "sensor’s area" if places["is_sensor"].any() else "place"
    note = f"Visits to each {what}. Grey has {TOO_FEW} visitors or is not shown."
    note += " Entrances are amber." * ("entrance" in places["kind"] and what == "place")
    for floor in floors:
        canvas = Canvas(bounds)
        title = "Visits by place" if floor is None else f"Floor {floor[:40]}"
        plan = canvas.blank_map(title, most, note if floor == floors[0] else "")
        if (outline := venue.outline(floor)) is not None:
            plan.shapes.append(Shape(canvas.polygon(outline), "outline"))
        here = places.filter([on_floor(each, floor) for each in places["floor"]])
        _draw(plan, canvas, here, facts, most, _MOST_PATH_BYTES // len(floors))
        yield plan


def _drawable(facts: Facts) -> pl.DataFrame:
    """Sensors' cells carry the heat if most stays are at sensors, and otherwise places do."""
    venue = facts.activity.venue
    stays = facts.activity.measure(stays_by_place)
    at_sensors = stays.filter(venue.places["is_sensor"].gather(stays["place"]))
    by_sensor = 2 * at_sensors["rows"].sum() > stays["rows"].sum()
    shown = facts.tables["places"].filter(ENOUGH, ~pl.col("sensitive"))
    return (
        venue.places.with_row_index("code")
        .with_columns(
            area=pl.Series(shapely.area(venue.shapes)).fill_nan(None),
            is_heated=pl.col("is_sensor") if by_sensor else pl.col("kind") == "place",
        )
        .join(shown.select("place", "visits", "dwell_median"), on="place", how="left")
        .filter(pl.col("x").is_not_null(), pl.col("kind") != "outside")
        .filter(~pl.col("is_sensor") | by_sensor)
        # A home's dot on a map would say where it is; a blank polygon in a plan says nothing.
        .filter(pl.col("area").is_not_null() | pl.col("visits").is_not_null())
        .sort("visits", "area", "code", descending=True, nulls_last=True)
        .head(MOST_SHAPES)
    )


def floors_in_order(places: pl.DataFrame) -> list[str | None]:
    floors = places.with_columns(pl.col("floor").str.split(";")).explode("floor")
    visited = floors.filter(pl.col("visits") > 0)["floor"].drop_nulls().unique(maintain_order=True)
    return visited.head(_MOST_FLOORS).to_frame().sort(FLOOR_NUMBER, "floor")["floor"].to_list() or [
        None
    ]


def _draw(
    plan: Map, canvas: Canvas, places: pl.DataFrame, facts: Facts, most: float, budget: int
) -> None:
    shapes, over_cells = facts.activity.venue.shapes, places["is_sensor"].any()
    largest_first = places.sort("is_sensor", "area", "code", descending=True, nulls_last=True)
    for place in largest_first.rows(named=True):
        if place["is_heated"]:
            style = "blank" if place["visits"] is None else f"s{shade(place['visits'], most)}"
        else:
            style = "wall" if over_cells else place["kind"]
        if place["area"] is not None:
            path = canvas.polygon(shapes[place["code"]])
        else:
            radius = 5 + 14 * (place["visits"] / most) ** 0.5 if place["is_heated"] else 5
            path = canvas.circle(place["x"], place["y"], radius)
        if (budget := budget - len(path)) >= 0:
            plan.shapes.append(Shape(path, style, _tip(facts, place)))
    is_landmark = pl.col("visits").is_not_null() | (over_cells & pl.col("name").is_not_null())
    named = places.filter(~pl.col("is_sensor"), ~pl.col("sensitive"), is_landmark, kind="place")
    for id_, name, x, y in named.select("place", "name", "x", "y").head(_LABELS).rows():
        # On a map its position tells a branch apart, so the label needs no floor or id.
        canvas.add_label(plan, x, y, facts.labels[id_][: len(name) if name else None])


def _tip(facts: Facts, place: dict[str, Any]) -> str:
    if place["visits"] is None:
        return ""
    dwell = f", typically {duration(place['dwell_median'])}" if place["dwell_median"] else ""
    return f"{facts.labels[place['place']]}: {place['visits']:,} visits{dwell}"
