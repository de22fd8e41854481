"""Heat maps: of a floor plan where there is one, and otherwise of a grid."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
import shapely

from footfall import traffic
from footfall.report.blocks import Block, Map, Shape, shade
from footfall.report.canvas import Canvas
from footfall.report.facts import Facts
from footfall.report.privacy import ENOUGH, TOO_FEW, hidden_note, hidden_share
from footfall.venue.venue import on_floor
from footfall.wording import duration

_MOST_FLOORS = 12
_MOST_SHAPES = 6_000
_MOST_PATH_BYTES = 3_000_000
_FEW_POINTS = 300
_LABELS = 14


def blocks(facts: Facts) -> Iterator[Block]:
    venue = facts.activity.venue
    located = venue.places["x"].count()
    has_plan = shapely.is_geometry(venue.shapes).any() and facts.activity.rules.stop_radius is None
    if has_plan or (0 < located <= _FEW_POINTS and facts.activity.fixes is None):
        yield from _plans(facts)
    elif facts.tables["density"].height:
        yield from _grid(facts)


def _plans(facts: Facts) -> Iterator[Block]:
    venue, table = facts.activity.venue, facts.tables["places"]
    shown = table.filter(ENOUGH, ~pl.col("sensitive")).select("place", "visits", "dwell_median")
    places = venue.places.with_row_index("code").join(
        shown, on="place", how="left", maintain_order="left"
    )
    at_sensors = venue.places["is_sensor"].gather(facts.activity.counted_stays["place"])
    by_sensor = 2 * at_sensors.sum() > len(at_sensors)
    area = pl.Series(shapely.area(venue.shapes)).fill_nan(None)
    places = places.with_columns(
        area=area, is_heated=(pl.col("is_sensor") == by_sensor) & (pl.col("kind") == "place")
    ).filter(pl.col("x").is_not_null(), ~pl.col("is_sensor") | by_sensor)
    # A home's dot on a map would say where it is; a blank polygon in a plan says nothing.
    places = places.filter(pl.col("area").is_not_null() | (pl.col("visits").is_not_null()))
    inside = places.filter(pl.col("kind") != "outside").sort(
        "visits", descending=True, nulls_last=True
    )
    inside = inside.head(_MOST_SHAPES)
    if inside.is_empty():
        return
    drawn = [*venue.shapes[inside["code"].to_numpy()], *(shape for _, shape in venue.outlines)]
    canvas_bounds = shapely.total_bounds(
        [*drawn, *shapely.points(inside.select("x", "y").to_numpy())]
    )
    most = inside.filter("is_heated")["visits"].to_numpy(allow_copy=True)
    most = np.nan_to_num(most).max(initial=0)
    floors = _floors_in_order(inside)
    for floor in floors:
        here = inside.filter(
            pl.Series([on_floor(each, floor) for each in inside["floor"]], dtype=pl.Boolean)
        )
        canvas = Canvas(canvas_bounds)
        title = "Visits by place" if floor is None else f"Floor {floor[:40]}"
        note = f"Visits to each {'sensor’s area' if by_sensor else 'place'}. Grey has {TOO_FEW} visitors, or is not shown."
        plan = Map(
            title=title,
            height=canvas.height,
            scale=canvas.scale,
            most=f"{most:,.0f}",
            note=note * (floor == floors[-1]),
            wide=True,
        )
        if (outline := venue.outline(floor)) is not None:
            plan.shapes.append(Shape(canvas.polygon(outline), "outline"))
        _draw_places(plan, canvas, here, facts, most, _MOST_PATH_BYTES // len(floors))
        yield plan


def _floors_in_order(places: pl.DataFrame) -> list[str | None]:
    floors = (
        places.select(pl.col("floor").str.split(";"), "visits").explode("floor").drop_nulls("floor")
    )
    busiest = floors.group_by("floor").agg(pl.col("visits").sum()).sort("visits", "floor").reverse()
    busiest = busiest.filter((pl.col("visits") > 0) | (pl.int_range(pl.len()) == 0))
    number = pl.col("floor").str.replace("^B", "-").str.extract(r"(-?\d+)").cast(pl.Float64)
    return busiest.head(_MOST_FLOORS).sort(number, "floor")["floor"].to_list() or [None]


def _tip(facts: Facts, place: dict[str, Any]) -> str:
    if place["visits"] is None:
        return ""
    dwell = f", typically {duration(place['dwell_median'])}" if place["dwell_median"] else ""
    return f"{facts.labels[place['place']]}: {place['visits']:,} visits{dwell}"


def _draw_places(
    plan: Map, canvas: Canvas, places: pl.DataFrame, facts: Facts, most: float, budget: int
) -> None:
    shapes, over_cells = facts.activity.venue.shapes, places["is_sensor"].any()
    for place in places.sort("is_sensor", "area", descending=True, nulls_last=True).rows(
        named=True
    ):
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
    named = places.filter(~pl.col("is_sensor"), ~pl.col("sensitive"), kind="place")
    named = named.filter(
        pl.col("visits").is_not_null() | (over_cells & pl.col("name").is_not_null())
    )
    _add_labels(
        plan, canvas, facts, named.sort("visits", "area", descending=True, nulls_last=True), 12
    )


def _add_labels(plan: Map, canvas: Canvas, facts: Facts, places: pl.DataFrame, size: float) -> None:
    for place, name, x, y in places.select("place", "name", "x", "y").head(_LABELS).rows():
        text = facts.labels[place]
        text = text[: len(name)] if name else text  # on a map, its position tells branches apart
        if label := canvas.label(x, y, text if len(text) <= 24 else text[:23] + "…", size):
            plan.labels.append(label)


def _grid(facts: Facts) -> Iterator[Block]:
    table = facts.tables["density"]
    for _ in range(3):
        if hidden_share(table, table.filter(ENOUGH)) <= 0.25:
            break
        table = traffic.density(facts.activity, 2 * table["size"][0])
    cells = table.filter(ENOUGH).sort("visits", "x", "y", descending=True).head(_MOST_SHAPES)
    if cells.is_empty():
        return
    size, points = cells["size"][0], cells.select("x", "y").to_numpy()
    # A few far-off squares would shrink the rest to a dot.
    low, high = np.quantile(
        points, [0.01, 0.99], axis=0, weights=cells["visits"].to_numpy(), method="inverted_cdf"
    )
    slack = 0.1 * (high - low).max()
    cells = cells.filter(((low - slack <= points) & (points <= high + slack)).all(axis=1))
    points = cells.select("x", "y").to_numpy()
    canvas, most = (
        Canvas([*(points.min(axis=0) - size), *(points.max(axis=0) + size)]),
        cells["visits"][0],
    )
    where = ""
    if "lat" in cells.columns:
        lat, lon = cells.select("lat", "lon").row(0)
        where = (
            f" North is up, and the busiest square is at latitude {lat:.3f}, longitude {lon:.3f}."
        )
    note = (
        f"Visits to each square of {size:,g} m.{where} {hidden_note(table, table.filter(ENOUGH))}"
    )
    plan = Map(
        title="Visits on the map",
        height=canvas.height,
        scale=canvas.scale,
        most=f"{most:,}",
        note=note,
        wide=True,
    )
    for x, y, visits in cells.select("x", "y", "visits").rows():
        plan.shapes.append(
            Shape(canvas.square(x, y, size), f"cell s{shade(visits, most)}", f"{visits:,} visits")
        )
    busiest = facts.tables["places"].filter(ENOUGH, ~pl.col("sensitive")).select("place")
    places = busiest.join(facts.activity.venue.places, on="place", maintain_order="left")
    west, south, east, north = *points.min(axis=0), *points.max(axis=0)
    places = places.filter(pl.col("x").is_between(west, east), pl.col("y").is_between(south, north))
    _add_labels(plan, canvas, facts, places.head(8), 13)
    yield plan
