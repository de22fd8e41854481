"""Visits and stays with their venue, all in memory: what every capability starts from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
import polars as pl

from footfall.kernels import Ints, ints, run_edges
from footfall.tables import SECOND
from footfall.visits.attendance import (
    VISITOR,
    Attendance,
    Logged,
    Measure,
    Question,
)
from footfall.visits.routes import find_routes

LENGTH = pl.when(pl.col("end") > pl.col("start")).then((pl.col("end") - pl.col("start")) / SECOND)
VISITS = [
    *("visitor", "visit", "start", "end", "kind", "reason", "day", "dwell", "returning"),
    *("entrance", "exit"),
]
_STAYS = ["visitor", "visit", "place", "start", "end", "dwell", "kind"]


class Found(Protocol):
    """Rows that each have a `visit`. They are asked for only when they are needed."""

    @property
    def stays(self) -> pl.DataFrame: ...
    @property
    def heard(self) -> pl.DataFrame: ...
    @property
    def fixes(self) -> pl.DataFrame | None: ...


@dataclass(frozen=True, eq=False, repr=False)
class Activity(Attendance):
    """The result of `find_visits`. Read `visits` and `stays`, or pass it to `footfall.traffic`."""

    coded_visits: pl.DataFrame
    found: Found

    @classmethod
    def of(cls, came: Attendance, visits: pl.DataFrame, found: Found) -> Self:
        """With those of the visits that lie in its period."""
        if came.uncut is None:
            return cls(**came.facts(), coded_visits=visits, found=found)
        own, uncut = visits.filter(came.calendar.in_period), cls.of(came.uncut, visits, found)
        return cls(**came.facts(uncut=uncut), coded_visits=own, found=found)

    def __repr__(self) -> str:
        return f"Activity({self.coded_visits.height:,} visits, {self.coded_stays.height:,} stays)"

    @property
    def visits(self) -> pl.DataFrame:
        """visitor, visit, start, end, kind, reason, day, dwell, returning, entrance, exit."""
        return self.decoded(self.coded_visits.select(VISITS))

    @property
    def stays(self) -> pl.DataFrame:
        """visitor, visit, place, start, end, dwell, kind. An unmeasured end is null."""
        measured = pl.when(pl.col("dwell").is_not_null()).then("end")
        return self.decoded(self.coded_stays.with_columns(end=measured))

    @cached_property
    def counted_visits(self) -> pl.DataFrame:
        """The visits that figures count: no staff and no passes."""
        return self.coded_visits.filter(kind=VISITOR)

    @cached_property
    def coded_stays(self) -> pl.DataFrame:
        stays = of_visits(self.found.stays, self.coded_visits, "visitor", "kind")
        return stays.with_columns(dwell=LENGTH).select(_STAYS)

    @cached_property
    def heard(self) -> pl.DataFrame:
        """The rows at any place, as logged: before any contest for their time."""
        return of_visits(self.found.heard, self.coded_visits, "visitor")

    @cached_property
    def fixes(self) -> pl.DataFrame | None:
        fixes = self.found.fixes
        return None if fixes is None else of_visits(fixes, self.coded_visits, "visitor")

    @cached_property
    def counted_stays(self) -> pl.DataFrame:
        return self.coded_stays.filter(kind=VISITOR).drop("kind")

    @cached_property
    def routes(self) -> pl.DataFrame:
        return find_routes(self.counted_stays, self.venue, self.rules.checkins)

    @cached_property
    def places_seen(self) -> Ints:
        """How many each counted visit has on its route."""
        visit = distinct_places(self.routes, len(self.venue))[0]
        numbers = ints(self.counted_visits["visit"])
        return np.diff(np.searchsorted(visit, numbers), append=len(visit))

    def answer(self, questions: Sequence[Question]) -> list[pl.DataFrame]:
        return [measure(self, *arguments) for measure, *arguments in questions]

    def parts(self) -> Iterator["Activity"]:
        yield self

    def over_rows(
        self, work: Measure, spans: Sequence[tuple[int, int]], *arguments: Any
    ) -> list[pl.DataFrame]:
        def logged(span: tuple[int, int]) -> Logged:
            visits = self.counted_visits.filter(pl.col("start").is_between(*span, "left"))
            presence = of_visits(self.heard, visits).filter(~pl.col("is_fix"))
            return Logged(presence, None if self.fixes is None else of_visits(self.fixes, visits))

        return [work(logged(span), *arguments) for span in spans]

    def visits_with(self, column: str, values: Ints, *columns: str) -> pl.DataFrame:
        is_wanted = self.coded_visits[column].is_in(pl.Series(values, dtype=pl.Int64).implode())
        return self.coded_visits.select(columns).filter(is_wanted)

    def joined(self, extra: pl.DataFrame) -> Self:
        visits = self.coded_visits.join(extra, extra.columns[0], "left", maintain_order="left")
        return replace(self, coded_visits=visits)


def distinct_places(rows: pl.DataFrame, places: int) -> tuple[Ints, Ints]:
    """Each pair of visit and place once, in order."""
    pairs = np.sort(ints(rows["visit"]) * (places + 1) + ints(rows["place"]))
    return np.divmod(pairs[run_edges(pairs)[:-1]], places + 1)


def of_visits(rows: pl.DataFrame, visits: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """The rows that belong to some visits, with those of the visits' columns that they lack."""
    own, wanted = ints(rows["visit"]), ints(visits["visit"])
    low = min(own.min(initial=1 << 62), wanted.min(initial=1 << 62))
    position = np.full(max(own.max(initial=low), wanted.max(initial=low)) - low + 1, -1, np.int32)
    position[wanted - low] = np.arange(len(wanted))
    at = position[own - low]
    if at.min(initial=0) < 0:
        rows, at = rows.filter(at >= 0), at[at >= 0]
    lacking = [name for name in columns if name not in rows.columns]
    return rows.hstack(visits.select(lacking)[pl.Series(at.view(np.uint32))]) if lacking else rows
