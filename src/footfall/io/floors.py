"""Floors under one name in every table."""

import polars as pl

from footfall.io.ids import clean_text
from footfall.options import ReadOptions


def floor_names(text: pl.Series) -> pl.Series:
    """1.0, 01 and 1 are one floor, and so are B1 and b1."""
    return clean_text(text).str.to_uppercase().str.replace(r"^(-?)\+?0*(\d+)([.,]0+)?$", "$1$2")


def renamed_floors(text: pl.Series, options: ReadOptions) -> pl.Series:
    """
    >>> renamed_floors(pl.Series(["Roof", "01"]), ReadOptions(floor_name=["roof=3"])).to_list()
    ['3', '1']
    """
    if not options.floor_name:
        return floor_names(text)
    sides = zip(*(pair.rsplit("=", 1) for pair in options.floor_name), strict=True)
    old, new = (floor_names(pl.Series(side)) for side in sides)
    return floor_names(text).replace(dict(zip(old, new, strict=True)))
