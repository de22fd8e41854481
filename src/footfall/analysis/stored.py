"""One part's files, read with everyone's numbers for visits and codes for places."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from footfall.analysis.traces import beside, in_order_of, load, rows_file
from footfall.io.paths import put, scan_parquet
from footfall.io.stacking import stacked
from footfall.kernels import Ints, ints
from footfall.visits.activity import of_visits
from footfall.visits.attendance import VISITOR, Attendance, Logged
from footfall.visits.calendar import Calendar
from footfall.visits.judging import Account, Extent, judged
from footfall.visits.rules import Rules

NOTHING_HEARD = pl.DataFrame(
    schema=dict.fromkeys(("visit", "place", "start", "end"), pl.Int64) | {"is_fix": pl.Boolean}
)


@dataclass(frozen=True)
class StoredPart:
    """Its visitors keep codes of their own, from 0."""

    stem: Path
    visitors: range
    visits: range
    places: Ints
    has_fixes: bool  # whether the log has any, in this part or another
    saved: frozenset[str]  # the kinds of rows
    counted: bytes = b""  # a bit for each visit, once they are judged

    def judged(
        self, listed: pl.DataFrame, extent: Extent, calendar: Calendar, rules: Rules
    ) -> tuple["StoredPart", Account]:
        """A task that writes its visits."""
        visits, account = judged(load(self.stem, "runs"), listed, extent, calendar, rules)
        is_counted = np.zeros(len(self.visits), bool)
        is_counted[ints(visits.filter(calendar.in_period, kind=VISITOR)["visit"])] = True
        place = pl.lit(pl.Series(self.places)).gather
        visits = self._numbered(visits).with_columns(entrance=place("entrance"), exit=place("exit"))
        with put(beside(self.stem, "visits.parquet")) as file:
            visits.write_parquet(file, compression="lz4", statistics=False)
        return replace(self, counted=np.packbits(is_counted).tobytes()), account

    def scan_visits(self, came: Attendance) -> pl.LazyFrame:
        """Those of its period."""
        return scan_parquet(beside(self.stem, "visits.parquet")).filter(came.calendar.in_period)

    @property
    def stays(self) -> pl.DataFrame:
        return self._placed(self._numbered(load(self.stem, "stays")))

    @property
    def heard(self) -> pl.DataFrame:
        """Each place once a visit."""
        return self._placed(self._numbered(load(self.stem, "heard")))

    @property
    def fixes(self) -> pl.DataFrame | None:
        """Those inside, to the metre."""
        if not self.has_fixes:
            return None
        cells = self._numbered(load(self.stem, "cells"))
        return cells.with_columns(pl.col("x", "y") + 0.5, outside=False)

    def rows(self, name: str, wanted: pl.DataFrame | tuple[int, int]) -> list[pl.DataFrame]:
        """Any `heard` rows or `fixes`: of some visits, or of the counted ones in a span."""
        if name not in self.saved:
            return []
        saved = scan_parquet(rows_file(self.stem, name))
        if isinstance(wanted, pl.DataFrame):
            rows = of_visits(self._numbered(saved.drop("begins").collect()), wanted)
            rows = in_order_of(rows, "visit")
        else:
            rows = saved.filter(pl.col("begins").is_between(*wanted, "left")).collect()
            is_counted = np.unpackbits(np.frombuffer(self.counted, np.uint8)).view(bool)
            rows = self._numbered(rows.drop("begins").filter(is_counted[ints(rows["visit"])]))
        return [self._placed(rows)]

    def _numbered(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(pl.col("visit") + self.visits.start)

    def _placed(self, rows: pl.DataFrame) -> pl.DataFrame:
        if "place" not in rows.columns:
            return rows
        return rows.with_columns(place=self.places[ints(rows["place"])])


def logged_rows(parts: Sequence[StoredPart], span: tuple[int, int]) -> Logged:
    heard, fixes = (
        [rows for part in parts for rows in part.rows(name, span)] for name in ("heard", "fixes")
    )
    presence = pl.concat([NOTHING_HEARD, *heard], how="diagonal").filter(~pl.col("is_fix"))
    return Logged(presence, stacked("positions", fixes) if fixes else None)
