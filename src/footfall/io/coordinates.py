"""Checks on x, y and lat, lon that need no other table."""

import polars as pl

from footfall.io.cells import Cells
from footfall.io.numbers import extremes

_FARTHEST_METRES = 1e8


def checked(rows: pl.DataFrame, cells: Cells) -> pl.DataFrame:
    pairs = [pair for pair in (("x", "y"), ("lat", "lon")) if set(pair) <= set(rows.columns)]
    halves = {"x", "y", "lat", "lon"}.difference(*pairs)
    rows = rows.drop(halves, strict=False)
    if ("lat", "lon") in pairs:
        rows = _checked_degrees(rows, cells)
    for axis in {"x", "y", "z"}.intersection(rows.columns):
        if max(map(abs, extremes(rows[axis]))) > _FARTHEST_METRES:
            far = rows[axis].abs() > _FARTHEST_METRES
            cells.refuse(far, axis, "is farther than any place on earth. Give metres")
    if cells.schema.needs_coordinates:
        located = [
            pl.col(first).is_not_null() & pl.col(second).is_not_null() for first, second in pairs
        ]
        cells.drop(rows.select(~pl.any_horizontal(located)).to_series(), "no coordinates")
    return rows


def _checked_degrees(rows: pl.DataFrame, cells: Cells) -> pl.DataFrame:
    lat, lon = rows["lat"].abs(), rows["lon"].abs()
    past_the_pole = lat > 90
    is_usual = 2 * past_the_pole.sum() > lat.count() and not cells.habits.is_vetted
    if is_usual and (lat <= 180).all() and (lon <= 90).all():
        cells.fail(
            past_the_pole.arg_max() or 0,
            "lat",
            "is out of range for a latitude: lat and lon look swapped. "
            "Swap the headers, or name the columns with --column lat=HEADER --column lon=HEADER",
        )
    in_metres = "If these are metres, name them with --column x=HEADER --column y=HEADER"
    cells.refuse(
        past_the_pole, "lat", f"is out of range for a latitude (-90 to 90), or swapped. {in_metres}"
    )
    cells.refuse(lon > 180, "lon", f"is out of range for a longitude (-180 to 180). {in_metres}")
    # Receivers write 0, 0 when they have no fix; it is a position only among its neighbours.
    no_fix = (lat == 0) & (lon == 0)
    habits = cells.habits_of("lat")
    if "far from 0, 0" not in habits.fixed and (~no_fix).any():
        habits.fix("far from 0, 0", not (lat + lon).is_between(0, 1, closed="right").any())
    if habits.fixed.get("far from 0, 0") and no_fix.any():
        rows = rows.with_columns(pl.when(~no_fix).then(pl.col("lat", "lon")))
    return rows
