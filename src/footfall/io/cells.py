"""The cells of all of a table's files by role, and which file and row each came from."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np
import polars as pl

from footfall.errors import InputError
from footfall.io.columns import Column, ColumnFinder
from footfall.io.habits import Habits, TableHabits
from footfall.io.ids import as_text
from footfall.io.numbers import is_blank
from footfall.io.sheet import Sheet
from footfall.io.times import join_parts
from footfall.tables import RowCounts, Schema
from footfall.wording import counted, quoted

_SPILL = "cells past the header"
# Names that other tables give a meaning to, and those that Polars takes for a pattern.
_RESERVED = re.compile(r"end|dwell|x|y|z|lat|lon|time_is_wall|\*|\^.*\$")


@dataclass
class Part:
    sheet: Sheet  # without its cells
    columns: dict[str, Column]
    height: int

    @property
    def other_headers(self) -> list[str]:
        """Those that play no role."""
        taken = {index for column in self.columns.values() for index in column.indices}
        return [h for n, h in enumerate(self.sheet.headers) if n not in taken and h.strip()]


class Cells:
    """Raw columns by role. Rows are only marked as unused, so row numbers hold to the end."""

    def __init__(
        self,
        sheets: Iterable[Sheet],
        schemas: Sequence[Schema],
        finder: ColumnFinder,
        skip_bad_rows: bool,
        habits: TableHabits | None = None,
    ) -> None:
        self.habits = habits or TableHabits()
        self.parts: list[Part] = []
        self.schema = schemas[0]
        self._skip_bad_rows = skip_bad_rows
        frames, unused = [], []
        for sheet in sheets:
            self.schema, columns = finder.match(sheet.origin, sheet.headers, schemas)
            schemas = [self.schema]
            frames.append(_by_role(sheet, columns, self.schema, self.habits))
            unused.append(_no_part_of_the_table(sheet))
            bare = replace(sheet, cells=pl.DataFrame(), irrelevant=None)
            self.parts.append(Part(bare, columns, sheet.cells.height))
        self.frame = _stacked(frames)
        self.counts = RowCounts(read=self.frame.height)
        for part in self.parts:
            for reason, records in part.sheet.left_out.items():
                self.counts.read += records
                self.counts.drop(reason, records)
        self.in_use = np.ones(self.frame.height, bool)
        self._starts = np.cumsum([0] + [part.height for part in self.parts])
        for start, reasons in zip(self._starts, unused, strict=False):
            for reason, rows in reasons.items():
                self.in_use[start + rows] = False
                self.counts.drop(reason, len(rows))
        if not self.in_use.all():
            self.frame = self.frame.select(pl.when(pl.Series(self.in_use)).then(pl.all()))
        if _SPILL in self.frame.columns:
            self.refuse(
                ~is_blank(self.frame[_SPILL]),
                _SPILL,
                "lies past the last column. Put quotes round cells that contain the separator",
            )
            self.frame = self.frame.drop(_SPILL)

    def habits_of(self, role: str) -> Habits:
        return self.habits.of(self.schema.name, role)

    @property
    def origins(self) -> list[str]:
        """The files. A large one gives several parts."""
        return list(dict.fromkeys(part.sheet.origin for part in self.parts))

    def _in_use_among(self, rows: pl.Series) -> np.ndarray:
        return np.asarray(rows.fill_null(False).to_numpy() & self.in_use)

    def drop(self, rows: pl.Series, reason: str) -> None:
        if rows.any():
            newly = self._in_use_among(rows)
            self.in_use &= ~newly
            self.counts.drop(reason, newly.sum())

    def refuse(self, rows: pl.Series, role: str, problem: str) -> None:
        """Stop at the first of these rows, or count them all if bad rows are to be skipped."""
        if self._skip_bad_rows:
            self.drop(rows, _SPILL if role == _SPILL else f"unreadable {role}")
        elif rows.any() and len(bad := np.flatnonzero(self._in_use_among(rows))):
            others = f" ({counted(len(bad), 'row')} like it)" if len(bad) > 1 else ""
            self.fail(bad[0], role, f"{problem}, or add --skip-bad-rows{others}")

    def fail(self, row: int, role: str, problem: str) -> NoReturn:
        index = int(np.searchsorted(self._starts, row, side="right")) - 1
        part = self.parts[index]
        where = part.sheet.where(int(row - self._starts[index]))
        if role in part.columns:
            where += f", column {quoted(part.columns[role].header)}"
        raise InputError(f"{where}: {quoted(self.frame[role][int(row)])} {problem}.")

    def per_row(self, values: Sequence[float]) -> pl.Series:
        """One value for each part, spread over its rows."""
        return pl.Series(np.repeat(values, [part.height for part in self.parts]))


def joined(sheet: Sheet, column: Column, habits: Habits | None = None) -> pl.Series:
    """A role's cells, which for a time may lie in several columns."""
    parts = [sheet.cells.to_series(index) for index in column.indices]
    cells = join_parts(parts, sheet.origin, habits or Habits()) if len(parts) > 1 else parts[0]
    is_coded = cells.dtype.is_nested() or cells.dtype in (pl.Categorical, pl.Enum)
    return as_text(cells) if is_coded else cells


def _by_role(
    sheet: Sheet, columns: dict[str, Column], schema: Schema, habits: TableHabits
) -> pl.DataFrame:
    cells = sheet.cells.get_columns()
    named = {role: joined(sheet, it, habits.of(schema.name, role)) for role, it in columns.items()}
    if schema.keeps_other_columns:
        taken = {index for column in columns.values() for index in column.indices}
        for index, header in enumerate(sheet.headers):
            if index not in taken and header.strip():
                named.setdefault(_own_name(header.strip()), cells[index])
    if sheet.separator is not None and cells[-1].count():
        named[_SPILL] = cells[-1]
    return pl.DataFrame(named)


def _own_name(header: str) -> str:
    """For a column that plays no role, a name under which it is left as it is."""
    return header + "_" if _RESERVED.fullmatch(header) else header


def _no_part_of_the_table(sheet: Sheet) -> dict[str, np.ndarray]:
    """Rows by reason: empty ones, a header written again, a totals row, a plan's streets."""
    if sheet.irrelevant is not None:
        reasons = sheet.irrelevant.drop_nulls().unique().sort()
        return {why: (sheet.irrelevant == why).arg_true().to_numpy() for why in reasons}
    if not sheet.is_laid_out or (first := sheet.cells.to_series(0)).dtype != pl.String:
        return {}
    # Such rows have a short first cell or the header's, so only those are looked at closely.
    header = sheet.headers[0]
    suspects = first.is_null() | (first == header) | first.str.contains(r"^\s*(```)?$")
    rows = suspects.arg_true()
    cells = sheet.cells[rows].select(pl.col(pl.String).str.strip_chars(" \t\r`").fill_null(""))
    empty = cells.select(pl.all_horizontal(pl.all() == "")).to_series()
    again = [pl.nth(n) == name.strip() for n, name in enumerate(sheet.headers[: cells.width])]
    repeated = cells.select(pl.all_horizontal(again)).to_series() & ~empty
    totals = [row for row in [sheet.totals_row] if row is not None and 0 <= row < len(first)]
    return {
        "empty row": rows.filter(empty).to_numpy(),
        "header repeated": rows.filter(repeated).to_numpy(),
        "totals row": np.array(totals, np.int64),
    }


def _stacked(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """One frame. A column that has several types among the files is read as text."""
    frames = [frame for frame in frames if frame.height] or frames
    dtypes: dict[str, set[pl.DataType]] = {}
    for frame in frames:
        for name, dtype in frame.schema.items():
            dtypes.setdefault(name, set()).add(dtype)
    frames = [
        frame.with_columns(as_text(column) for column in frame if len(dtypes[column.name]) > 1)
        for frame in frames
    ]
    return pl.concat(frames, how="diagonal") if frames else pl.DataFrame()
