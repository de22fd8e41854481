"""Squares of a grid that stand in for places where a log has none."""

import polars as pl

from footfall.kernels import Ints
from footfall.venue.venue import Venue


def with_spots(venue: Venue, points: pl.DataFrame, size: float) -> tuple[Venue, Ints]:
    """The venue with the spots that the points lie in, and each point's spot."""
    floor = (
        pl.col("floor").cast(pl.String) if "floor" in points.columns else pl.lit(None, pl.String)
    )
    cells = points.select(((pl.col("x", "y") / size).floor() + 0.5) * size, floor=floor)
    spots = cells.unique().sort("floor", "x", "y")
    if venue.projection is None:
        names = [f"spot ({x:.10g}, {y:.10g})" for x, y in spots.select("x", "y").rows()]
    else:
        digits = 3 if size >= 500 else 4 if size >= 50 else 6
        lat, lon = venue.projection.to_degrees(spots["x"].to_numpy(), spots["y"].to_numpy())
        names = [
            f"{_degrees(north, 'NS', digits)} {_degrees(east, 'EW', digits)}"
            for north, east in zip(lat, lon, strict=True)
        ]
    name = pl.lit(pl.Series(names, dtype=pl.String))
    spots = spots.with_columns(
        place=pl.concat_str(
            name, pl.format("floor {}", "floor"), separator=", ", ignore_nulls=True
        ),
        kind=pl.lit("spot"),
    )
    venue, codes = venue.including(spots)
    coded = cells.join(
        spots.with_columns(code=codes), on=cells.columns, nulls_equal=True, maintain_order="left"
    )
    return venue, coded["code"].to_numpy()


def _degrees(angle: float, sides: str, digits: int) -> str:
    return f"{abs(angle):.{digits}f}°{sides[1] if angle < 0 else sides[0]}"
