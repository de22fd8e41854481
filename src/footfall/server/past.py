"""What an analysis knows of each visitor, found by their mark."""

from collections.abc import Container, Sequence

import numpy as np
import polars as pl

from footfall.analysis.folder import Analysis
from footfall.kernels import Ints
from footfall.server.shelves import PackedLog, Shelf
from footfall.store import events
from footfall.store.history import History
from footfall.store.key import Hasher
from footfall.tables import SECOND
from footfall.visits.attendance import STAFF

_EXPECTED = 1_000  # queries
_NONE = {
    "searches": {"query": pl.String},
    "interactions": {"item": pl.String},
    "links": {"id": pl.String},
}


class Past:
    """Times are microseconds. A folder from before there were histories has only its results."""

    def __init__(self, analysis: Analysis, hasher: Hasher) -> None:
        self._analysis, self._hasher = analysis, hasher
        self._kept = History.open(analysis.folder, analysis.manifest)
        visits = _in_micros(analysis["visits"])
        self._marks = visits.select(pl.col("visitor").unique())
        self._marks = self._marks.with_columns(mark=self._computed(self._marks["visitor"]))
        self.staff = self._hashes(visits.filter(kind=STAFF)["visitor"].unique())
        self.visits = Shelf(visits, self._marked)
        self.stays = Shelf(_in_micros(analysis["stays"]), self._marked)
        self.searches = Shelf(searches := self._history("searches"), self._marked)
        self.commonest_queries = searches["query"].value_counts(sort=True)["query"].head(_EXPECTED)
        self.interactions = Shelf(self._history("interactions"), self._marked)
        self.logs = {log: PackedLog(self._kept, log, self._marked) for log in self._kept.logs}
        self.results = {
            name: Shelf(_in_micros(analysis[name]), self._marked)
            for name in analysis.tables
            if name not in ("visits", "stays") and self._is_personal(name)
        }
        self.links = self._history("links").select("id", "visitor")
        self.links = self.links.with_columns(
            self._hashes(ids).alias(ids.name) for ids in self.links
        )
        self.devices: dict[int, list[int]] = {}  # of a login
        self.logins: dict[int, list[int]] = {}  # of a device
        for login, device in self.links.rows():
            if login != device:
                self.devices.setdefault(events.mark(login), []).append(events.mark(device))
                self.logins.setdefault(events.mark(device), []).append(events.mark(login))

    def person(self, mark: int, erased: Container[int]) -> tuple[int, ...]:
        """An id, then its first login and that one's devices. An erased id is linked to none."""
        if mark in erased:
            return (mark,)
        logins = [mark, *self.logins_of(mark, erased)[:1]]
        devices = [each for login in logins for each in self.devices.get(login, ())]
        return tuple(dict.fromkeys([*logins, *(each for each in devices if each not in erased)]))

    def logins_of(self, mark: int, erased: Container[int]) -> list[int]:
        """In the order listed. The models count the searches of each for the device."""
        logins = () if mark in erased else self.logins.get(mark, ())
        return [login for login in logins if login not in erased]

    def clicker(self, marks: Sequence[int]) -> list[int]:
        """Those of a person's ids whose clicks count as the first one's, as in the models.

        There a shared device goes with its first login alone.
        """
        owners = [self.logins.get(mark, (mark,))[0] for mark in marks]
        return [mark for mark, owner in zip(marks, owners, strict=True) if owner == owners[0]]

    def movement(self, mark: int | None, most: int) -> dict[str, pl.DataFrame]:
        """A visitor's latest rows in each log. Where no log was kept, their stays stand in."""
        logs = {name: log.of(mark, most) for name, log in self.logs.items()} or {
            "presence": self.stays.of(mark).select("end", "place", time="start").tail(most)
        }
        return {name: rows for name, rows in logs.items() if rows.height}

    def _history(self, table: str) -> pl.DataFrame:
        if (rows := self._kept.read(table)) is not None:
            return rows if table == "links" else rows.sort("visitor", "time", maintain_order=True)
        return pl.DataFrame(schema={"visitor": pl.String, "time": pl.Int64, **_NONE[table]})

    def _is_personal(self, table: str) -> bool:
        with (self._analysis.folder / f"{table}.parquet").open("rb") as file:
            return "visitor" in pl.read_parquet_schema(file)

    def _hashes(self, ids: pl.Series) -> pl.Series:
        return self._hasher.of_stored(ids, self._analysis.manifest)

    def _computed(self, ids: pl.Series) -> Ints:
        return np.fromiter(map(events.mark, self._hashes(ids).to_list()), np.int64, len(ids))

    def _marked(self, ids: pl.Series) -> Ints:
        """Most tables name the same visitors, so those with a visit are hashed only once."""
        marks = ids.replace_strict(*self._marks, default=None, return_dtype=pl.Int64)
        unknown = marks.is_null().arg_true()
        return marks.scatter(unknown, self._computed(ids.gather(unknown))).to_numpy()


def _in_micros(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(
        (column * SECOND).round().cast(pl.Int64)
        if column.dtype.is_float()
        else column.to_physical()
        for column in table
        if column.name in ("start", "end", "time")
    )
