"""The visitors of a history's logs in order, and where each one's rows lie."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from footfall.inputs import Inputs
from footfall.io.clock import Clock
from footfall.io.ids import in_natural_order
from footfall.io.paths import scan_parquet
from footfall.kernels import Ints, ints, ranges
from footfall.store.history import History
from footfall.venue.venue import Venue

_WORTH_SKIPPING = 100_000  # rows of other visitors


class _Stretches(NamedTuple):
    """Visitors' rows in one piece. All are arrays with an entry for each visitor, but `path`."""

    path: Path
    visitor: Ints
    first_row: Ints
    stop_row: Ints
    last: Ints  # the time of their last row

    def take(self, chosen: np.ndarray | slice) -> "_Stretches":
        return _Stretches(self.path, *(column[chosen] for column in self[1:]))


class Rows(NamedTuple):
    log: str
    piece: Path
    frame: pl.DataFrame


@dataclass(frozen=True)
class Share:
    """Some visitors, and enough to read their rows on another machine. Codes are among `ids`."""

    ids: pl.Series
    pieces: dict[str, list[_Stretches]]  # by log

    def read(self, venue: Venue, clock: Clock) -> Inputs:
        return self.as_inputs(self.rows(), venue, clock)

    def rows(self, since: Ints | None = None) -> list[Rows]:
        """All their rows, or each visitor's from a time of their own."""
        reads = [
            (log, read)
            for log, pieces in self.pieces.items()
            for it in pieces
            for read in _neighbours(it if since is None else it.take(it.last >= since[it.visitor]))
        ]
        frames = pl.collect_all(_slice(read) for _, read in reads)
        return [
            Rows(log, read.path, _owned(read, frame, since))
            for (log, read), frame in zip(reads, frames, strict=True)
        ]

    def as_inputs(self, rows: list[Rows], venue: Venue, clock: Clock) -> Inputs:
        inputs, everyone = Inputs({}, venue, clock), self.ids.cast(pl.Enum(self.ids))
        for log in self.pieces:
            if frames := [each.frame for each in rows if each.log == log]:
                own = pl.concat(frames, how="diagonal_relaxed")
                inputs.add(log, own.with_columns(visitor=everyone.gather(own["visitor"])))
        return inputs


def _neighbours(piece: _Stretches) -> list[_Stretches]:
    """In groups that lie close enough together to be read at once."""
    apart = np.flatnonzero(piece.first_row[1:] - piece.stop_row[:-1] > _WORTH_SKIPPING) + 1
    edges = pairwise([0, *apart, len(piece.visitor)])
    return [piece.take(slice(low, high)) for low, high in edges if high > low]


def _slice(read: _Stretches) -> pl.LazyFrame:
    first, stop = int(read.first_row[0]), int(read.stop_row[-1])
    return scan_parquet(read.path).slice(first, stop - first).drop("visitor")


def _owned(read: _Stretches, rows: pl.DataFrame, since: Ints | None) -> pl.DataFrame:
    """With each row's visitor, and without the rows that were only in between."""
    first, stop = read.first_row - read.first_row[0], read.stop_row - read.first_row[0]
    if since is not None:
        first = _first_at_or_after(ints(rows["time"]), first, stop, since[read.visitor])
    if (stop - first).sum() < rows.height:
        rows = rows[ranges(first, stop)[1]]
    return rows.insert_column(0, pl.Series("visitor", read.visitor.repeat(stop - first), pl.UInt32))


def _first_at_or_after(times: Ints, first: Ints, stop: Ints, wanted: Ints) -> Ints:
    """A binary search in each stretch at once. Each has such a row."""
    last = stop - 1
    while (first < last).any():
        middle = (first + last) // 2
        is_early = times[middle] < wanted
        first, last = np.where(is_early, middle + 1, first), np.where(is_early, last, middle)
    return first


class Roster:
    def __init__(self, history: History) -> None:
        indexes = {it: history.index(it) for log in history.logs for it in history.pieces(log)}
        named = [index["visitor"] for index in indexes.values()]
        self.ids = in_natural_order(pl.concat(named)).alias("visitor")
        self.span: tuple[int, int] = (
            pl.concat(indexes.values()).select(pl.min("first"), pl.max("last")).row(0)
        )
        codes = pl.concat(named).cast(pl.Enum(self.ids))
        ends = np.cumsum([index.height for index in indexes.values()])
        coded = dict(zip(indexes, np.split(ints(codes), ends[:-1]), strict=True))

        def stretches(piece: str) -> _Stretches:
            index = indexes[piece]
            stop = ints(index["rows"]).cumsum()
            visitor, last = coded[piece], ints(index["last"])
            return _Stretches(history.files[piece], visitor, stop - ints(index["rows"]), stop, last)

        self._pieces = {log: list(map(stretches, history.pieces(log))) for log in history.logs}
        self.rows = {log: np.zeros(len(self.ids), np.int64) for log in history.logs}  # by visitor
        for log, piece in ((log, it) for log, own in self._pieces.items() for it in own):
            self.rows[log][piece.visitor] += piece.stop_row - piece.first_row
        self.all_rows: Ints = np.sum(list(self.rows.values()), axis=0)

    def share(self, visitors: Ints, logs: Collection[str] | None = None) -> Share:
        """For rising codes."""

        def theirs(piece: _Stretches) -> _Stretches:
            near = piece.take(slice(*np.searchsorted(piece.visitor, [low, high])))
            own = np.searchsorted(visitors, near.visitor)
            return near._replace(visitor=own).take(visitors[own] == near.visitor)

        low, high = (visitors[0], visitors[-1] + 1) if len(visitors) else (0, 0)
        pieces = {log: list(map(theirs, self._pieces[log])) for log in logs or self._pieces}
        return Share(self.ids.gather(visitors), pieces)

    def divided(self, rows: int) -> list[int]:
        """Edges between parts of about so many rows at most. No visitor is divided."""
        so_far = self.all_rows.cumsum()
        parts = -(-int(so_far[-1]) // rows)
        inner = np.searchsorted(so_far, np.arange(1, parts) * so_far[-1] / parts) + 1
        return sorted({0, *inner.tolist(), len(so_far)})

    def thinned(self, visitors: Ints, rows: int) -> Ints:
        """Evenly spread among these, as many as have about so many rows."""
        step = max(1.0, self.all_rows[visitors].sum() / rows)
        return visitors.take(np.arange(0, len(visitors), step).astype(np.int64))
