"""A heat map on a grid, for cities and open areas."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from footfall import traffic
from footfall.report.blocks import Block, Shape, shade
from footfall.report.canvas import MOST_SHAPES, Canvas
from footfall.report.facts import Facts
from footfall.report.plans import has_plan
from footfall.report.privacy import ENOUGH, hidden_note, hidden_share

_TOLERABLE_SHARE = 0.3
_LABELS = 8


def blocks(facts: Facts) -> Iterator[Block]:
    table = facts.tables["density"]
    if has_plan(facts) or table.is_empty():
        return
    for _ in range(3):
        if hidden_share(table, table.filter(ENOUGH)) > _TOLERABLE_SHARE:
            table = traffic.density(facts.activity, 2 * table["size"][0])
    shown = table.filter(ENOUGH)
    if shown.is_empty():
        return
    cells = _without_far_off(shown.sort("visits", "x", "y", descending=True).head(MOST_SHAPES))
    size, most = cells["size"][0], cells["visits"][0]
    west, south = cells.select(pl.col("x", "y").min() - size).row(0)
    east, north = cells.select(pl.col("x", "y").max() + size).row(0)
    note = f"Visits to each square of {size:,g} m. "
    if "lat" in cells.columns:
        lat, lon = cells.select("lat", "lon").row(0)
        note += f"North is up. The busiest square is at latitude {lat:.3f}, longitude {lon:.3f}. "
    canvas = Canvas((west, south, east, north))
    plan = canvas.blank_map("Visits on the map", most, note + hidden_note(table, shown))
    for x, y, visits in cells.select("x", "y", "visits").rows():
        style = f"cell s{shade(visits, most)}"
        plan.shapes.append(Shape(canvas.square(x, y, size), style, f"{visits:,} visits"))
    busiest = facts.tables["places"].filter(ENOUGH, ~pl.col("sensitive")).select("place")
    places = busiest.join(facts.activity.venue.places, on="place", maintain_order="left")
    places = places.filter(pl.col("x").is_between(west, east), pl.col("y").is_between(south, north))
    for place, x, y in places.select("place", "x", "y").head(_LABELS).rows():
        canvas.add_label(plan, x, y, facts.labels[place])
    yield plan


def _without_far_off(cells: pl.DataFrame) -> pl.DataFrame:
    """A few far-off squares would shrink the rest to a dot."""
    points, visits = cells.select("x", "y").to_numpy(), cells["visits"].to_numpy()
    low, high = np.quantile(points, [0.01, 0.99], axis=0, weights=visits, method="inverted_cdf")
    slack = 0.1 * (high - low).max()
    return cells.filter(((low - slack <= points) & (points <= high + slack)).all(axis=1))
