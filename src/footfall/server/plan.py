"""The floors that the live page colours in."""

from typing import NamedTuple

import numpy as np
import polars as pl
import shapely

from footfall.report.blocks import Map, Shape
from footfall.report.canvas import MOST_SHAPES, Canvas
from footfall.report.plans import floors_in_order
from footfall.report.privacy import ENOUGH, shortened
from footfall.venue.venue import Venue, on_floor

_LABELS = 16
_PADDING = 0.2
_MOST_PATH_BYTES = 3_000_000


class Floor(NamedTuple):
    name: str | None
    plan: Map
    places: list[tuple[str, Shape]]  # those that may be coloured in, by id
    view: tuple[float, float, float]  # the page's x and y of the map's origin, and the zoom


def floors(venue: Venue, labels: pl.DataFrame, figures: pl.DataFrame) -> list[Floor]:
    """`labels` has the places that may be named, and `figures` is the analysis's places table."""
    places = (
        venue.places.with_row_index("code")
        .with_columns(area=pl.Series(shapely.area(venue.shapes)).fill_nan(None))
        .with_columns(area=pl.when(~pl.col("is_sensor")).then("area"))
        .join(labels.select("place", "label"), on="place", how="left")
        .join(figures.filter(ENOUGH).select("place", "visits"), on="place", how="left")
        .filter(pl.col("x").is_not_null(), pl.col("kind") != "outside")
        # A home's dot on a map would say where it is; a blank polygon in a plan says nothing.
        .filter(pl.col("area").is_not_null() | (pl.col("visits") > 0) & ~pl.col("sensitive"))
        .sort("visits", "area", "code", descending=True, nulls_last=True)
        .head(MOST_SHAPES)
    )
    if places.is_empty():
        return []
    drawn = places.drop_nulls("area")["code"].to_numpy()
    shapes = [*venue.shapes[drawn], *(shape for _, shape in venue.outlines)]
    bounds = shapely.total_bounds([*shapes, *shapely.points(places.select("x", "y").to_numpy())])
    if len(drawn):
        places = places.filter(~pl.col("is_sensor"))
    else:  # dots at the very edge would leave no room for their names, or for a quieter place
        bounds += _PADDING * (bounds[2:] - bounds[:2]).max() * np.array([-1, -1, 1, 1])
    names = floors_in_order(places.with_columns(pl.col("visits").fill_null(1)))
    return [
        _floor(venue, name, places, Canvas(bounds), _MOST_PATH_BYTES // len(names))
        for name in names
    ]


def _floor(
    venue: Venue, name: str | None, places: pl.DataFrame, canvas: Canvas, budget: int
) -> Floor:
    here = places.filter([on_floor(each, name) for each in places["floor"]])
    plan, named = canvas.blank_map("", 0, ""), []
    if (outline := venue.outline(name)) is not None:
        plan.shapes.append(Shape(canvas.polygon(outline), "outline"))
    for place in here.sort("area", "code", descending=True, nulls_last=True).rows(named=True):
        if place["area"] is None:
            path, style = canvas.circle(place["x"], place["y"], 4), "dot"
        else:
            path, style = canvas.polygon(venue.shapes[place["code"]]), place["kind"]
        if (budget := budget - len(path)) >= 0:
            id_ = "" if place["sensitive"] else place["place"]
            named.append((id_, Shape(path, style, place["label"] or "")))
    landmarks = here.filter(~pl.col("sensitive"), pl.col("visits") > 0, kind="place")
    text = shortened(pl.coalesce("name", "label"))
    for label, x, y in landmarks.select(text, "x", "y").head(_LABELS).rows():
        canvas.add_label(plan, x, y, label)
    left, top = canvas.at(0.0, 0.0)
    return Floor(name, plan, named, (float(left), float(top), canvas.zoom))
