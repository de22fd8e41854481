"""Polars and pandas frames as sources."""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import polars as pl

from footfall.errors import InputError
from footfall.io.sheet import Piece, Sheet

_ORIGIN = "the frame"
_STREAMED_ROWS = 250_000


def frame_pieces(frame: Any) -> Iterator[Piece]:
    if isinstance(frame, pl.DataFrame):
        yield Piece.of(Sheet.of(_ORIGIN, frame))
    elif isinstance(frame, pl.LazyFrame):
        # One run of the query: slices of one whose order is open could repeat or miss rows.
        rows = 0
        for cells in frame.collect_batches(chunk_size=_STREAMED_ROWS):
            yield Piece.of(Sheet(_ORIGIN, cells.columns, cells, rows + 1))
            rows += cells.height
        if not rows:
            yield Piece.of(Sheet.of(_ORIGIN, pl.DataFrame(schema=frame.collect_schema())))
    else:
        _check_pandas(frame)
        yield Piece(len(frame), partial(_from_pandas, frame))


def as_polars(frame: Any) -> pl.DataFrame:
    return pl.concat(piece.read(0, piece.height).cells for piece in frame_pieces(frame))


def _check_pandas(frame: Any) -> None:
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(frame, pandas.DataFrame):
        raise InputError(f"Give a path, or a Polars or pandas frame, not {type(frame).__name__}.")
    if not frame.columns.is_unique:
        raise InputError("The frame has two columns of one name. Drop or rename one.")


def _from_pandas(frame: Any, start: int, stop: int) -> Sheet:
    frame = frame.iloc[start:stop]
    named_index = [name for name in frame.index.names if name and name not in frame.columns]
    frame = frame.reset_index(named_index) if named_index else frame
    cells = pl.DataFrame({str(name): _column(values) for name, values in frame.items()})
    return Sheet(_ORIGIN, cells.columns, cells, start + 1)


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
