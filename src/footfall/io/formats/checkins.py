"""What the research files of check-ins share: tabs, and no header."""

from collections.abc import Mapping

import polars as pl

from footfall.io.formats.export import ORIGIN, Export

_DEGREES = ("lat", "lon")


def cells(lines: pl.DataFrame, columns: Mapping[str, int]) -> pl.DataFrame:
    """Columns by their place in the line, with how many cells it has in `width`."""
    parts = pl.col("parts")
    rows = lines.with_columns(parts=pl.col("text").str.strip_chars().str.split("\t")).select(
        *ORIGIN,
        "unfinished",
        width=parts.list.len(),
        **{name: parts.list.get(at, null_on_oob=True) for name, at in columns.items()},
    )
    return rows.with_columns(pl.col(_DEGREES).cast(pl.Float64, strict=False))


def checked(rows: pl.DataFrame, export: Export, is_bad: pl.Expr, layout: str) -> pl.DataFrame:
    problem = f"this is no check-in, which has {layout} with tabs between them"
    rows = export.readable(rows, is_bad | pl.col("time").is_null(), problem)
    # The published files have a few such rows. The check-in itself is sound.
    on_earth = (pl.col("lat").abs() <= 90) & (pl.col("lon").abs() <= 180)
    return rows.with_columns(pl.when(on_earth).then(pl.col(_DEGREES))).drop("unfinished", "width")
