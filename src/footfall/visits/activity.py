"""Visits and stays with their venue: what every capability starts from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from footfall.kernels import Floats, ints
from footfall.tables import RowCounts
from footfall.venue.venue import Venue
from footfall.visits.calendar import Calendar
from footfall.visits.routes import find_routes
from footfall.visits.rules import Rules

VISITOR, PASSER_BY, STAFF = "visitor", "passer-by", "staff"
KIND = pl.Enum([VISITOR, PASSER_BY, STAFF])


@dataclass(frozen=True, eq=False, repr=False)
class Activity:
    """The result of `find_visits`. Read `visits` and `stays`, or pass it to `footfall.traffic`.

    The `coded_` frames are the same rows for computing with: visitors and places are codes, times
    are microseconds, and both are sorted by visitor and time.
    """

    coded_visits: pl.DataFrame
    coded_stays: pl.DataFrame
    visitor_ids: pl.Series
    venue: Venue
    calendar: Calendar
    rules: Rules
    span: tuple[int, int]  # of the log, cut to the period asked for
    row_counts: dict[str, RowCounts]
    contested: Floats  # by place code
    heard: pl.DataFrame  # the rows at any place, as logged: before any contest for their time
    fixes: pl.DataFrame | None  # positions, with their visit
    door_counts: pl.DataFrame | None
    doubts: tuple[str, ...]
    uncut: "Activity | None" = None

    def __repr__(self) -> str:
        return f"Activity({self.coded_visits.height:,} visits, {self.coded_stays.height:,} stays)"

    @property
    def whole(self) -> "Activity":
        """Before --from and --to: coverage and comparisons need what lies round the period."""
        return self.uncut or self

    @property
    def visits(self) -> pl.DataFrame:
        """visitor, visit, start, end, kind, reason, day, dwell, returning, entrance, exit."""
        return self.decoded(self.coded_visits.drop("wall"))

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
    def counted_stays(self) -> pl.DataFrame:
        return self.coded_stays.filter(kind=VISITOR).drop("kind")

    @cached_property
    def routes(self) -> pl.DataFrame:
        return find_routes(self.counted_stays, self.venue, self.rules.checkins)

    def of_counted_visits(self, rows: pl.DataFrame) -> pl.DataFrame:
        if self.counted_visits.height == self.coded_visits.height:
            return rows
        is_counted = np.zeros(self.coded_visits["visit"][-1] + 1, bool)
        is_counted[ints(self.counted_visits["visit"])] = True
        return rows.filter(is_counted[ints(rows["visit"])])

    def decoded(self, coded: pl.DataFrame) -> pl.DataFrame:
        """The user's ids for codes, and typed times for microseconds, by column name."""
        places = self.venue.places["place"]
        ids = dict.fromkeys(("place", "origin", "destination", "other", "entrance", "exit"), places)
        ids["visitor"] = self.visitor_ids
        times = {"start", "end", "time"}.intersection(coded.columns)
        return coded.with_columns(
            *(ids[name].gather(coded[name]).alias(name) for name in coded.columns if name in ids),
            *(self.calendar.clock.typed(pl.col(name)) for name in times),
            pl.col(pl.Enum).cast(pl.String),
        )
