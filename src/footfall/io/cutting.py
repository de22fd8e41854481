"""Where a source is cut into batches."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import polars as pl

from footfall.errors import InputError
from footfall.io.cells import joined
from footfall.io.clock import may_repeat
from footfall.io.columns import ColumnFinder
from footfall.io.sheet import Piece, Sheet
from footfall.io.times import parse_times
from footfall.options import ReadOptions
from footfall.tables import Schema

_LEAST_STRETCH = 100_000  # rows by which a batch may grow to hold an hour that repeats


class Cutter:
    """Takes rows from pieces, in order. Cuts depend on the rows alone, not on the pieces.

    `tied` says how many of a sheet's first rows must stay with those before them.
    """

    def __init__(
        self, pieces: Iterator[Piece], tied: Callable[[Sheet], int] = lambda sheet: 0
    ) -> None:
        self._pieces, self._tied = pieces, tied
        self._piece, self._at = next(pieces, None), 0

    @property
    def has_more(self) -> bool:
        return self._piece is not None

    def take(self, rows: int) -> Iterator[Sheet]:
        return (piece.read(start, stop) for piece, start, stop in self._runs(rows))

    def skip(self, rows: int) -> None:
        for _ in self._runs(rows):
            pass

    def _runs(self, rows: int) -> Iterator[tuple[Piece, int, int]]:
        left, window = rows, 1
        while (piece := self._piece) is not None:
            rest = piece.height - self._at
            if left > 0 or rest == 0:
                length = min(left, rest) if rest else 0
            elif (spare := left + max(rows // 2, _LEAST_STRETCH)) > 0:
                stop = self._at + min(window, rest, spare)
                length, window = self._tied(piece.read(self._at, stop)), window * 16
            else:
                return
            if rest and not length:
                return
            yield piece, self._at, self._at + length
            left, self._at = left - length, self._at + length
            if self._at == piece.height:
                self._piece, self._at = next(self._pieces, None), 0


def in_repeating_hour(
    sheet: Sheet, schemas: Sequence[Schema], finder: ColumnFinder, options: ReadOptions
) -> int:
    """How many of the first rows lie in an hour that repeats, and are placed by their order.

    Dates are tried both ways round, so that the cuts do not depend on what has been learned.
    """
    column = finder.match(sheet.origin, sheet.headers, schemas)[1]["time"]
    cells, most = joined(sheet, column), 0
    for day_first in (True, False) if cells.dtype == pl.String else (True,):
        with suppress(InputError):  # left for when the rows are read
            times = parse_times(
                cells, replace(options, day_first=day_first, month_first=not day_first)
            )
            if times.is_wall.any() and not column.is_utc:
                is_tied = times.is_wall & may_repeat(times.micros, options.timezone)
                most = max(most, int(is_tied.cum_min().sum()))
    return most
