"""Visits and stays with their venue, all in memory: what every capability starts from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from footfall.kernels import ints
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
_STAYS = ["visitor", "visit", "place", "start", "end", "dwell", "kind"]


@dataclass(frozen=True, eq=False, repr=False)
class Activity(Attendance):
    """The result of `find_visits`. Read `visits` and `stays`, or pass it to `footfall.traffic`."""

    coded_stays: pl.DataFrame
    heard: pl.DataFrame  # the rows at any place, as logged: before any contest for their time
    fixes: pl.DataFrame | None  # positions, with their visit

    @classmethod
    def of(
        cls, came: Attendance, stays: pl.DataFrame, heard: pl.DataFrame, fixes: pl.DataFrame | None
    ) -> Self:
        """With those of the rows that belong to its visits."""
        visits, uncut = came.coded_visits, came.uncut and cls.of(came.uncut, stays, heard, fixes)
        return cls(
            **came.facts(uncut=uncut),
            coded_stays=of_visits(stays, visits, "visitor", "kind")
            .with_columns(dwell=LENGTH)
            .select(_STAYS),
            heard=of_visits(heard, visits, "visitor"),
            fixes=None if fixes is None else of_visits(fixes, visits, "visitor"),
        )

    def __repr__(self) -> str:
        return f"Activity({self.coded_visits.height:,} visits, {self.coded_stays.height:,} stays)"

    @property
    def stays(self) -> pl.DataFrame:
        """visitor, visit, place, start, end, dwell, kind. An unmeasured end is null."""
        measured = pl.when(pl.col("dwell").is_not_null()).then("end")
        return self.decoded(self.coded_stays.with_columns(end=measured))

    @cached_property
    def counted_stays(self) -> pl.DataFrame:
        return self.coded_stays.filter(kind=VISITOR).drop("kind")

    @cached_property
    def routes(self) -> pl.DataFrame:
        return find_routes(self.counted_stays, self.venue, self.rules.checkins)

    def answer(self, questions: Sequence[Question]) -> list[pl.DataFrame]:
        return [measure(self, *arguments) for measure, *arguments in questions]

    def parts(self) -> Iterator["Activity"]:
        yield self

    def over_rows(
        self, work: Measure, groups: Sequence[pl.DataFrame], *arguments: Any
    ) -> list[pl.DataFrame]:
        def logged(visits: pl.DataFrame) -> Logged:
            presence = of_visits(self.heard, visits).filter(~pl.col("is_fix"))
            return Logged(presence, None if self.fixes is None else of_visits(self.fixes, visits))

        return [work(logged(visits), *arguments) for visits in groups]


def of_visits(rows: pl.DataFrame, visits: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """The rows that belong to some visits, with those of the visits' columns that they lack."""
    own, wanted = ints(rows["visit"]), ints(visits["visit"])
    position = np.full(max(own.max(initial=0), wanted.max(initial=0)) + 1, -1, np.int32)
    position[wanted] = np.arange(len(wanted))
    at = position[own]
    if at.min(initial=0) < 0:
        rows, at = rows.filter(at >= 0), at[at >= 0]
    lacking = [name for name in columns if name not in rows.columns]
    return rows.hstack(visits.select(lacking)[pl.Series(at.view(np.uint32))]) if lacking else rows


def places_seen(activity: Activity) -> pl.DataFrame:
    """A measure: for each counted visit in turn, the number of `places` on its route."""
    seen = activity.routes.group_by("visit").agg(places=pl.col("place").n_unique())
    visits = activity.counted_visits.select("visit")
    return visits.join(seen, on="visit", how="left", maintain_order="left").select(
        pl.col("places").fill_null(0)
    )
