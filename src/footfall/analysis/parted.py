"""Everyone's visits, stays and rows, on disk in parts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from footfall.analysis.stored import NOTHING_HEARD, StoredPart, logged_rows
from footfall.analysis.workers import Workers
from footfall.io.paths import put, scan_parquet
from footfall.kernels import Ints, ints
from footfall.visits.activity import Activity, of_visits
from footfall.visits.attendance import Attendance, Measure, Question
from footfall.visits.tally import added

_WORTH_ADDING = 2_000_000  # rows of a measure, waiting


class _Gathered(NamedTuple):
    stays: pl.DataFrame
    heard: pl.DataFrame
    fixes: None = None


class _Share(NamedTuple):
    """All that it takes to open one part, on any machine."""

    part: StoredPart
    came: Attendance
    extras: list[pl.DataFrame]

    def open(self) -> Activity:
        visits = self.part.scan_visits(self.came).collect()
        activity = Activity(**self.came.facts(), coded_visits=visits, found=self.part)
        for extra in self.extras:
            activity = activity.joined(extra)
        return activity


@dataclass(frozen=True, eq=False, repr=False)
class Parted(Attendance):
    stored: Sequence[StoredPart]
    workers: Workers
    work: Path
    extras: tuple[pl.DataFrame, ...] = ()

    @classmethod
    def of(
        cls, came: Attendance, stored: Sequence[StoredPart], workers: Workers, work: Path
    ) -> Self:
        uncut = came.uncut and cls.of(came.uncut, stored, workers, work)
        return cls(**came.facts(uncut=uncut), stored=stored, workers=workers, work=work)

    def answer(self, questions: Sequence[Question]) -> list[pl.DataFrame]:
        if len(self.stored) == 1:
            return self._only_part.answer(questions)
        tasks = ((self._share(part), questions) for part in self.stored)
        waiting: list[list[pl.DataFrame]] = [[] for _ in questions]
        for answers in self.workers.map("Counting", _answer, tasks, len(self.stored)):
            for frames, answer in zip(waiting, answers, strict=True):
                frames.append(answer)
                if sum(map(len, frames[1:])) > len(frames[0]) + _WORTH_ADDING:
                    frames[:] = [added(frames)]
        return [added(frames) for frames in waiting]

    def parts(self) -> Iterator[Activity]:
        if len(self.stored) == 1:
            return iter([self._only_part])
        return (self._share(part).open() for part in self.stored)

    @cached_property
    def _only_part(self) -> Activity:
        """It need not be read again for each measure."""
        return self._share(self.stored[0]).open()

    def over_rows(
        self, work: Measure, spans: Sequence[tuple[int, int]], *arguments: Any
    ) -> list[pl.DataFrame]:
        files = {span: self.work / f"{work.__name__}-{span[0]}-{span[1]}.parquet" for span in spans}
        undone = [span for span, file in files.items() if not file.exists()]
        tasks = ((self.stored, span, files[span], work, arguments) for span in undone)
        for _ in self.workers.map("Finding parties", _over_rows, tasks, len(undone)):
            pass
        return [scan_parquet(files[span]).collect() for span in spans]

    def visits_with(self, column: str, values: Ints, *columns: str) -> pl.DataFrame:
        values, found = np.sort(values), []
        for part in self.stored:
            span = part.visitors if column == "visitor" else part.visits
            own = pl.Series(values[slice(*np.searchsorted(values, [span.start, span.stop]))])
            visits = part.scan_visits(self).with_columns(pl.col("visitor") + part.visitors.start)
            is_wanted = pl.col(column).is_in(own.cast(pl.Int64).implode())
            found.append(visits.filter(is_wanted).select(columns).collect())
        return pl.concat(found, rechunk=True)

    def joined(self, extra: pl.DataFrame) -> Self:
        return replace(self, extras=(*self.extras, extra.sort(extra.columns[0])))

    def gathered(self, visitors: Ints) -> Activity:
        """Some visitors' visits, stays and heard rows in memory, for models to learn from."""
        visits = self.visits_with("visitor", visitors, "*")
        visits = visits.with_columns(visitor=np.searchsorted(visitors, ints(visits["visitor"])))
        stays, heard = [], [NOTHING_HEARD]
        for part in self.stored:
            own = visits.filter(pl.col("visit").is_between(part.visits.start, part.visits.stop - 1))
            stays.append(of_visits(part.stays, own))
            heard += part.rows("heard", own)
        facts = self.facts(visitor_ids=self.visitor_ids.gather(visitors), uncut=None)
        found = _Gathered(pl.concat(stays), pl.concat(heard, how="diagonal"))
        return Activity(**facts, coded_visits=visits, found=found)

    def _share(self, part: StoredPart) -> _Share:
        ids, extras = self.visitor_ids[part.visitors.start : part.visitors.stop], []
        for extra in self.extras:
            by_visitor = extra.columns[0] == "visitor"
            span = part.visitors if by_visitor else part.visits
            first, stop = extra.to_series(0).search_sorted(pl.Series([span.start, span.stop]))
            extras.append(extra[first:stop].with_columns(pl.first() - by_visitor * span.start))
        came = Attendance(**self.facts(visitor_ids=ids, door_counts=None, uncut=None))
        return _Share(part, came, extras)


def _answer(share: _Share, questions: list[Question]) -> list[pl.DataFrame]:
    visitor = pl.selectors.by_name("visitor", require_all=False).as_expr()
    answers = share.open().answer(questions)
    return [answer.with_columns(visitor + share.part.visitors.start) for answer in answers]


def _over_rows(
    parts: Sequence[StoredPart],
    span: tuple[int, int],
    file: Path,
    work: Measure,
    arguments: tuple[Any, ...],
) -> None:
    result = work(logged_rows(parts, span), *arguments)
    with put(file) as stream:
        result.write_parquet(stream)
