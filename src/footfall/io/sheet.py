"""Cells as a file holds them, before they mean anything."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias, Union

import polars as pl

if TYPE_CHECKING:
    import pandas

Source: TypeAlias = Union[str, os.PathLike[str], pl.DataFrame, pl.LazyFrame, "pandas.DataFrame"]

# Given a file's first rows, says which of them is the header.
HeaderFinder: TypeAlias = Callable[[Sequence[Sequence[str]]], int]


@dataclass
class Sheet:
    """One rectangle of cells. Headers are kept beside it, since they may be blank or repeat."""

    origin: str
    headers: list[str]
    cells: pl.DataFrame
    first_row: int = 1
    row_noun: str = "row"
    separator: str | None = None
    # Why a row is no part of the table, or null: a plan's streets and trees.
    irrelevant: pl.Series | None = field(default=None, repr=False)
    # For an export: its format, the records that gave no row, and where each row came from.
    format: str | None = None
    left_out: dict[str, int] = field(default_factory=dict)
    locate: Callable[[int], str] | None = field(default=None, repr=False)

    @classmethod
    def of(cls, origin: str, frame: pl.DataFrame) -> "Sheet":
        return cls(origin, frame.columns, frame)

    def where(self, row: int) -> str:
        if self.locate is not None:
            return self.locate(row)
        return f"{self.origin}, {self.row_noun} {self.first_row + row}"
