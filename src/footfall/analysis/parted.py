"""Everyone's visits in memory, with their stays and rows on disk in parts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from footfall.analysis.traces import in_order_of, load, rows_file
from footfall.analysis.workers import Workers
from footfall.io.paths import put, scan_parquet
from footfall.io.stacking import stacked
from footfall.kernels import Ints, ints
from footfall.visits.activity import Activity, of_visits
from footfall.visits.attendance import Attendance, Logged, Measure, Question
from footfall.visits.tally import added

_WORTH_ADDING = 2_000_000  # rows of a measure, waiting


@dataclass(frozen=True)
class StoredPart:
    """A part's files, and how its own codes and numbers become everyone's."""

    stem: Path
    visitors: range
    visits: range
    places: Ints
    has_fixes: bool  # whether the log has any, in this part or another
    rows: frozenset[str]  # the kinds of rows that were saved

    def frames(self) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame | None]:
        """Stays, the places heard, and fixes to the metre."""
        stays, heard = (self._placed(self._numbered(load(self.stem, it))) for it in _PLACED)
        if not self.has_fixes:
            return stays, heard, None
        cells = self._numbered(load(self.stem, "cells"))
        return stays, heard, cells.with_columns(pl.col("x", "y") + 0.5, outside=False)

    def rows_of(self, name: str, visits: pl.DataFrame) -> pl.DataFrame | None:
        """The `heard` rows or the `fixes` of some visits, in order."""
        own = visits.filter(pl.col("visit").is_between(self.visits.start, self.visits.stop - 1))
        if name not in self.rows or own.is_empty():
            return None
        meanwhile = pl.col("begins").is_between(own["start"].min(), own["start"].max())
        rows = scan_parquet(rows_file(self.stem, name)).filter(meanwhile)
        found = of_visits(self._numbered(rows.drop("begins").collect()), own)
        return self._placed(in_order_of(found, "visit"))

    def _numbered(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(pl.col("visit") + self.visits.start)

    def _placed(self, rows: pl.DataFrame) -> pl.DataFrame:
        if "place" not in rows.columns:
            return rows
        return rows.with_columns(place=self.places[ints(rows["place"])])


_PLACED = ("stays", "heard")


@dataclass(frozen=True, eq=False, repr=False)
class Parted(Attendance):
    stored: Sequence[StoredPart]
    workers: Workers
    work: Path

    @classmethod
    def of(
        cls, came: Attendance, stored: Sequence[StoredPart], workers: Workers, work: Path
    ) -> Self:
        uncut = came.uncut and cls.of(came.uncut, stored, workers, work)
        return cls(**came.facts(uncut=uncut), stored=stored, workers=workers, work=work)

    def answer(self, questions: Sequence[Question]) -> list[pl.DataFrame]:
        tasks = ((part, self._share(part), questions) for part in self.stored)
        waiting: list[list[pl.DataFrame]] = [[] for _ in questions]
        for answers in self.workers.map("Counting traffic", _answer, tasks, len(self.stored)):
            for frames, answer in zip(waiting, answers, strict=True):
                frames.append(answer)
                if sum(map(len, frames[1:])) > len(frames[0]) + _WORTH_ADDING:
                    frames[:] = [added(frames)]
        return [added(frames) for frames in waiting]

    def parts(self) -> Iterator[Activity]:
        return (Activity.of(self._share(part), *part.frames()) for part in self.stored)

    def over_rows(
        self, work: Measure, groups: Sequence[pl.DataFrame], *arguments: Any
    ) -> list[pl.DataFrame]:
        files = [self.work / f"{work.__name__}-{n}.parquet" for n in range(len(groups))]
        undone = [n for n, file in enumerate(files) if not file.exists()]
        tasks = ((self.stored, groups[n], files[n], work, arguments) for n in undone)
        for _ in self.workers.map("Finding parties", _over_rows, tasks, len(undone)):
            pass
        return [scan_parquet(file).collect() for file in files]

    def gathered(self, visitors: Ints) -> Activity:
        """Some visitors' visits, stays and heard rows in memory, for models to learn from."""
        is_chosen = np.zeros(len(self.visitor_ids), bool)
        is_chosen[visitors] = True
        visits = self.coded_visits.filter(is_chosen[ints(self.coded_visits["visitor"])])
        stays = pl.concat(of_visits(part.frames()[0], visits) for part in self.stored)
        heard = _rows(self.stored, "heard", visits)
        came = Attendance(**self.facts(coded_visits=visits, uncut=None))
        return Activity.of(came, stays, _NOTHING_HEARD if heard is None else heard, None)

    def _share(self, part: StoredPart) -> Attendance:
        first, stop = np.searchsorted(ints(self.coded_visits["visit"]), _edges(part.visits))
        own = self.coded_visits[int(first) : int(stop)]
        return Attendance(
            **self.facts(
                coded_visits=own.with_columns(pl.col("visitor") - part.visitors.start),
                visitor_ids=self.visitor_ids[slice(*_edges(part.visitors))],
                door_counts=None,
                uncut=None,
            )
        )


_NOTHING_HEARD = pl.DataFrame(
    schema=dict.fromkeys(("visit", "place", "start", "end"), pl.Int64) | {"is_fix": pl.Boolean}
)


def _edges(numbers: range) -> tuple[int, int]:
    return numbers.start, numbers.stop


def _answer(part: StoredPart, came: Attendance, questions: list[Question]) -> list[pl.DataFrame]:
    among_all = pl.selectors.by_name("visitor", require_all=False).as_expr() + part.visitors.start
    answers = Activity.of(came, *part.frames()).answer(questions)
    return [answer.with_columns(among_all) for answer in answers]


def _rows(parts: Sequence[StoredPart], name: str, visits: pl.DataFrame) -> pl.DataFrame | None:
    found = [rows for part in parts if (rows := part.rows_of(name, visits)) is not None]
    if not found:
        return None
    return stacked("positions", found) if name == "fixes" else pl.concat(found)


def _over_rows(
    parts: Sequence[StoredPart],
    visits: pl.DataFrame,
    file: Path,
    work: Measure,
    arguments: tuple[Any, ...],
) -> None:
    heard = _rows(parts, "heard", visits)
    presence = _NOTHING_HEARD if heard is None else heard.filter(~pl.col("is_fix"))
    result = work(Logged(presence, _rows(parts, "fixes", visits)), *arguments)
    with put(file) as stream:
        result.write_parquet(stream)
