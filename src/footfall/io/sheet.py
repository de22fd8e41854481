"""Cells as a file holds them, before they mean anything."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, TypeAlias, Union

import polars as pl

if TYPE_CHECKING:
    import pandas

Source: TypeAlias = Union[str, os.PathLike[str], pl.DataFrame, pl.LazyFrame, "pandas.DataFrame"]

# Given a file's first rows, says which of them is the header.
HeaderFinder: TypeAlias = Callable[[Sequence[Sequence[str]]], int]

_TOTALS = r"(?i)^\s*(grand |sub)?(totals?|sum):?\s*$"


@dataclass
class Sheet:
    """One rectangle of cells. Headers are kept beside it, since they may be blank or repeat."""

    origin: str
    headers: list[str]
    cells: pl.DataFrame
    first_row: int = 1
    row_noun: str = "row"
    separator: str | None = None
    # Text and workbooks may have empty rows, a header written again, and a last row of totals.
    is_laid_out: bool = False
    totals_row: int | None = None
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

    def slice(self, start: int, stop: int) -> "Sheet":
        return replace(
            self,
            cells=self.cells[start:stop],
            first_row=self.first_row + start,
            totals_row=None if self.totals_row is None else self.totals_row - start,
            irrelevant=None if self.irrelevant is None else self.irrelevant[start:stop],
            left_out={} if start else self.left_out,
            locate=self.locate and (lambda row: self.where(start + row)),
        )


def totals_row(cells: pl.DataFrame) -> int | None:
    """Of a table's last rows, the last that is filled, if it is one of totals."""
    tail = cells.to_series(0).tail(20)
    filled = tail.str.contains(r"\S").arg_true().tail(1)
    is_totals = tail.gather(filled).str.contains(_TOTALS).any()
    return cells.height - len(tail) + filled[0] if is_totals else None


@dataclass
class Piece:
    """Rows that are counted, and read only when asked for from a start to a stop."""

    height: int
    read: Callable[[int, int], Sheet]

    @classmethod
    def of(cls, sheet: Sheet) -> "Piece":
        return cls(sheet.cells.height, sheet.slice)

    @classmethod
    def later(cls, height: int, parse: Callable[[], Sheet]) -> "Piece":
        """The last rows are all that are left, so a count that is too low would lose none."""
        parsed = cache(parse)

        def read(start: int, stop: int) -> Sheet:
            return parsed().slice(start, stop if stop < height else parsed().cells.height)

        return cls(height, read)
