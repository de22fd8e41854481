"""What is particular to a door counter's table."""

import polars as pl

from footfall.io.cells import Cells
from footfall.tables import DAY

_RISING_READINGS = 6


def checked_counts(rows: pl.DataFrame, cells: Cells) -> pl.DataFrame:
    """Files that disagree about one time are different doors, not overlapping exports."""
    door = [name for name in rows.columns if name not in ("time", "entries")]
    numbers = {origin: number for number, origin in enumerate(cells.origins)}
    files = rows.with_columns(file_=cells.per_row([numbers[it.sheet.origin] for it in cells.parts]))
    differ = (pl.col("entries").n_unique() > 1) & (pl.col("file_").n_unique() > 1)
    if files.filter(cells.in_use).group_by("time", *door).agg(differ)["entries"].any():
        rows = files
    totals = rows.filter(cells.in_use).group_by("time").agg(pl.col("entries").sum()).sort("time")
    change = pl.col("entries").diff().over(pl.col("time") // DAY).drop_nulls()
    rises, falls, days = totals.select(
        rises=(change > 0).sum(), falls=(change < 0).sum(), days=(pl.col("time") // DAY).n_unique()
    ).row(0)
    # A running total falls only when it is reset, at most once a day.
    if (
        days > 1
        and falls <= days
        and rises >= _RISING_READINGS * days
        and 2 * rises >= totals.height
    ):
        cells.fail(
            rows["entries"].arg_max() or 0,
            "entries",
            "ends a run that only ever rises, like a running total. Give the entries in each span",
        )
    return rows
