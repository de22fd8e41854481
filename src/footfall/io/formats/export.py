"""The files of one format, read together, and the account of their records that give no row."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.io.formats.text import records
from footfall.io.habits import Learned
from footfall.options import ReadOptions

CUT_OFF = "cut off at the end of the file"
# By table. Beside its table's columns a frame has `file` and `row`, and may have an IP `address`.
Tables: TypeAlias = dict[str, pl.DataFrame]
ORIGIN = ("file", "row")


@dataclass
class Export:
    """Its messages never quote a record: any part of one may be a name or an address."""

    files: Sequence[Path]
    options: ReadOptions = field(default_factory=ReadOptions)
    not_used: Counter[str] = field(default_factory=Counter)
    learned: Learned = field(default_factory=dict)

    def each_file(self) -> Iterator[tuple[int, Path]]:
        for number, file in enumerate(self.files):
            progress.step(f"Reading {file.name}", number, len(self.files))
            yield number, file

    def parsed(
        self, parse: Callable[[pl.DataFrame], pl.DataFrame], ending: str = "\n"
    ) -> pl.DataFrame:
        """What `parse` makes of each block of text records, in one frame."""
        kinds = {"text": pl.String, "row": pl.UInt32, "unfinished": pl.Boolean, "file": pl.UInt32}
        parts = [
            parse(block.with_columns(file=pl.lit(number, pl.UInt32)))
            for number, file in self.each_file()
            for block in records(file, ending)
        ]
        return pl.concat(parts or [parse(pl.DataFrame(schema=kinds))])

    def where(self, file: int, row: int) -> str:
        return f"{self.files[file]}, row {row}"

    def without(self, rows: pl.DataFrame, reasons: Iterable[tuple[str, pl.Expr]]) -> pl.DataFrame:
        """The rows that no reason applies to. The others are counted under their first."""
        for reason, applies in reasons:
            kept = rows.filter(~applies.fill_null(False))
            self.not_used[reason] += rows.height - kept.height
            rows = kept
        return rows

    def refuse(self, file: int, row: int, problem: str, what: str = "record") -> None:
        """Stop at a bad record, or count it if bad rows are to be skipped."""
        if not self.options.skip_bad_rows:
            raise InputError(
                f"{self.where(file, row)}: {problem}. Mend or remove it, or add --skip-bad-rows."
            )
        self.not_used[f"unreadable {what}"] += 1

    def readable(
        self, rows: pl.DataFrame, is_bad: pl.Expr, problem: str, what: str = "record"
    ) -> pl.DataFrame:
        """The rows that are not bad. A bad one that is still being written is no mistake."""
        if "unfinished" in rows.columns:
            rows = self.without(rows, [(CUT_OFF, is_bad & pl.col("unfinished"))])
        if not self.options.skip_bad_rows:
            for file, row in rows.select(ORIGIN).filter(rows.select(is_bad).to_series()).rows():
                self.refuse(file, row, problem)
        return self.without(rows, [(f"unreadable {what}", is_bad)])

    def timed(self, rows: pl.DataFrame, field: str) -> pl.DataFrame:
        problem = f"its {field} is missing, or is not a time"
        return self.readable(rows, pl.col("time").is_null(), problem, "time")

    def latest_of_each(self, rows: pl.DataFrame, key: str, *order: str | pl.Expr) -> pl.DataFrame:
        """Overlapping exports hold a session several times, each time further along."""
        if rows[key].drop_nulls().is_unique().all():
            return rows
        rows = rows.sort(*order, maintain_order=True)
        earlier = pl.col(key).is_not_null() & ~pl.col(key).is_last_distinct()
        return self.without(rows, [("repeated in an overlapping export", earlier)])
