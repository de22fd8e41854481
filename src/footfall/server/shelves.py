"""Tables of an analysis in which one visitor's rows are found at once."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from footfall.kernels import Ints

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

    def __init__(self, packed: bytes, marker: Marker) -> None:
        log = pl.scan_parquet(packed)
        index = (
            log.with_row_index("first")
            .group_by("visitor")
            .agg(pl.min("first"), size=pl.len(), latest=pl.max("time"))
            .collect(engine="streaming")
        )
        self._index = Shelf(index.select("visitor", "first", "size"), marker)
        last = log.join(index.lazy().select("visitor", time="latest"), ["visitor", "time"])
        self.last_rows = Shelf(last.collect(engine="streaming"), marker)
        self._rows: pl.DataFrame | pl.LazyFrame = log.drop("visitor")
        if index["size"].sum() <= _UNPACKED_ROWS:
            self._rows = self._rows.collect().rechunk()

    def of(self, mark: int | None, most: int | None = None) -> pl.DataFrame:
        """A visitor's rows, or the latest of them."""
        for first, size in self._index.of(mark).rows():
            taken = min(size, most or size)
            rows = self._rows.slice(first + size - taken, taken)
            return rows.collect() if isinstance(rows, pl.LazyFrame) else rows
        return self.last_rows.none
