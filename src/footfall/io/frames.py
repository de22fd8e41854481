"""Polars and pandas frames as sources."""

import sys
from typing import Any

import polars as pl

from footfall.errors import InputError


def as_polars(frame: Any) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy().collect()
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(frame, pandas.DataFrame):
        raise InputError(f"Give a path, or a Polars or pandas frame, not {type(frame).__name__}.")
    if not frame.columns.is_unique:
        raise InputError("The frame has two columns of one name. Drop or rename one.")
    named_index = [name for name in frame.index.names if name and name not in frame.columns]
    frame = frame.reset_index(named_index) if named_index else frame
    return pl.DataFrame({str(name): _column(values) for name, values in frame.items()})


def _column(values: Any) -> pl.Series:
    """By hand, since Polars' own conversion needs pyarrow, which pandas does not bring."""
    if zone := getattr(values.dtype, "tz", None):
        instants = pl.Series(values.dt.tz_convert(None).dt.as_unit("us").to_numpy())
        named = getattr(zone, "key", None) or getattr(zone, "zone", None) or "UTC"
        return instants.dt.replace_time_zone("UTC").dt.convert_time_zone(named)
    if values.dtype.kind in "Mm":
        return pl.Series(values.dt.as_unit("us").to_numpy())
    if values.dtype.kind == "f":
        return pl.Series(values.to_numpy(float, na_value=float("nan")), nan_to_null=True)
    if values.dtype.kind in "iub" and not values.hasnans:
        return pl.Series(values.to_numpy())
    return pl.Series(
        values.astype("string").to_numpy(object, na_value=None).tolist(), dtype=pl.String
    )
