"""Frames of one table from different places, as one."""

from collections.abc import Sequence

import polars as pl

from footfall.io.ids import as_text, categories, in_natural_order
from footfall.tables import SCHEMAS

_IDS = {"visitor", "id", "place", "sensor", "floor", "item"}


def stacked(table: str, frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """With the ids of all in one Enum for each role. A column of two types is read as text."""
    id_columns, types = _IDS.intersection(SCHEMAS[table].roles), dict[str, pl.DataType]()
    for name in dict.fromkeys(name for frame in frames for name in frame.columns):
        columns = [frame[name] for frame in frames if name in frame.columns]
        if name in id_columns and (len(frames) > 1 or columns[0].dtype != pl.Enum):
            ids = (categories(each) if each.dtype == pl.Enum else each for each in columns)
            types[name] = pl.Enum(in_natural_order(pl.concat(ids)))
        elif len({column.dtype for column in columns}) > 1:
            types[name] = pl.String()
    alike = (
        frame.with_columns(
            as_text(each) if types[each.name] == pl.String else each.cast(types[each.name])
            for each in frame
            if each.name in types
        )
        for frame in frames
    )
    return pl.concat(alike, how="diagonal")
