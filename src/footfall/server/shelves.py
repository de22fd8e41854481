"""Tables of an analysis in which one visitor's rows are found at once."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from footfall.io.sessions import has_marks, joined_sessions
from footfall.kernels import Ints
from footfall.store.history import History

Marker = Callable[[pl.Series], Ints]  # from a folder's visitor ids to the database's marks
_UNPACKED_ROWS = 2_000_000  # some 80 MB


class Shelf:
    """A table in memory."""

    def __init__(self, rows: pl.DataFrame, marker: Marker) -> None:
        runs = rows["visitor"].rle().struct.unnest()
        if not runs["value"].is_unique().all():
            rows = rows.sort("visitor", maintain_order=True)
            runs = rows["visitor"].rle().struct.unnest()
        marks, sizes = marker(runs["value"]), runs["len"].to_numpy().astype(np.int64)
        order = np.argsort(marks)
        self._marks, self._sizes = marks[order], sizes[order]
        self._firsts = (sizes.cumsum() - sizes)[order]
        self._rows = rows.drop("visitor").rechunk()
        self.none = self._rows.clear()

    def of(self, mark: int | None) -> pl.DataFrame:
        if mark is not None:
            at = self._marks.searchsorted(mark)
            if at < len(self._marks) and self._marks[at] == mark:
                return self._rows.slice(int(self._firsts[at]), int(self._sizes[at]))
        return self.none

    def rows(self, mark: int | None, *columns: str) -> list[tuple[Any, ...]]:
        """A column that the table lacks is None."""
        return [tuple(map(row.get, columns)) for row in self.dicts(mark)]

    def dicts(self, mark: int | None) -> list[dict[str, Any]]:
        return [] if (rows := self.of(mark)) is self.none else rows.to_dicts()


class PackedLog:
    """A log that stays compressed if it is large, at a millisecond for each visitor's rows.

    It is held in memory because its folder may be replaced, or broken, while it is in service.
    """

    def __init__(self, history: History, log: str, marker: Marker) -> None:
        names = history.pieces(log)
        pieces = [pl.scan_parquet(history.files[name].read_bytes()) for name in names]
        index = pl.concat(
            history.index(name).with_columns(piece=n, stop=pl.col("rows").cum_sum())
            for n, name in enumerate(names)
        )
        self._index = Shelf(index.select("visitor", "piece", "stop", "rows"), marker)
        latest = index.lazy().group_by("visitor").agg(time=pl.max("last"))
        last = pl.concat(pieces, how="diagonal_relaxed").join(latest, ["visitor", "time"])
        self.last_rows = Shelf(last.collect(engine="streaming").unique(), marker)
        self._has_marks = has_marks(self.last_rows.none)
        self._pieces = [piece.drop("visitor") for piece in pieces]
        self._unpacked: list[pl.DataFrame] = []
        if index["rows"].sum() <= _UNPACKED_ROWS:
            self._unpacked = [piece.collect().rechunk() for piece in self._pieces]

    def of(self, mark: int | None, most: int | None = None) -> pl.DataFrame:
        """A visitor's rows, or the latest of them."""
        wanted = [
            (piece, stop - (taken := min(rows, most or rows)), taken)
            for piece, stop, rows in self._index.of(mark).rows()
        ]
        found: list[pl.DataFrame]
        if self._unpacked:
            found = [self._unpacked[piece].slice(*rows) for piece, *rows in wanted]
        else:
            found = pl.collect_all(self._pieces[piece].slice(*rows) for piece, *rows in wanted)
        if len(found) < 2 and not self._has_marks:
            return found[0] if found else self.last_rows.none
        merged = pl.concat(found or [self.last_rows.none], how="diagonal_relaxed")
        merged = merged.unique(maintain_order=True)
        if self._has_marks:
            merged = joined_sessions(merged.with_columns(visitor=0)).drop("visitor")
        return merged.sort("time", maintain_order=True).tail(most or merged.height)
