"""Who came and where they went, whether or not their visits and stays fit in memory."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import polars as pl

from footfall.kernels import Floats, Ints
from footfall.tables import RowCounts
from footfall.venue.venue import Venue
from footfall.visits.calendar import Calendar
from footfall.visits.rules import Rules

if TYPE_CHECKING:
    from footfall.visits.activity import Activity

VISITOR, PASSER_BY, STAFF = "visitor", "passer-by", "staff"
KIND = pl.Enum([VISITOR, PASSER_BY, STAFF])

# A function from an Activity and any arguments to a frame that adds up over visitors.
Measure = Callable[..., pl.DataFrame]
Question = tuple[Any, ...]  # a measure, then its arguments


class Logged(NamedTuple):
    """Some visits' rows. Those of one visit lie together, in order of time."""

    presence: pl.DataFrame  # visit, place, start, end
    fixes: pl.DataFrame | None


@dataclass(frozen=True, eq=False, repr=False)
class Attendance:
    """What holds for a whole log. Whatever needs its visits is a measure, or goes through `parts`.

    In coded frames visitors and places are codes and times are microseconds. They are sorted by
    visitor and time.
    """

    visitor_ids: pl.Series
    venue: Venue
    calendar: Calendar
    rules: Rules
    span: tuple[int, int]  # of the log, cut to the period asked for
    row_counts: dict[str, RowCounts]
    contested: Floats  # by place code
    door_counts: pl.DataFrame | None
    doubts: tuple[str, ...]
    uncut: Self | None
    _answers: dict[Question, pl.DataFrame] = field(default_factory=dict, init=False)

    @property
    def whole(self) -> Self:
        """Before --from and --to: coverage and comparisons need what lies round the period."""
        return self.uncut or self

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

    def measure(self, measure: Measure, *arguments: Hashable) -> pl.DataFrame:
        """A measure over all visitors. See `tally.added` for what adds up."""
        self.prepare([question := (measure, *arguments)])
        return self._answers[question]

    def prepare(self, questions: Iterable[Question]) -> None:
        """Take several measures at once, so that parts on disk are read only once."""
        if new := [each for each in dict.fromkeys(questions) if each not in self._answers]:
            self._answers.update(zip(new, self.answer(new), strict=True))

    def answer(self, questions: Sequence[Question]) -> list[pl.DataFrame]:
        raise NotImplementedError

    def parts(self) -> Iterator["Activity"]:
        """The visitors a part at a time, in order. Visits keep their numbers."""
        raise NotImplementedError

    def over_rows(
        self, work: Measure, spans: Sequence[tuple[int, int]], *arguments: Any
    ) -> list[pl.DataFrame]:
        """`work(logged, *arguments)` for the counted visits that begin within each span of time."""
        raise NotImplementedError

    def visits_with(self, column: str, values: Ints, *columns: str) -> pl.DataFrame:
        """Some columns of the coded visits that have one of these `visitor` codes or numbers."""
        raise NotImplementedError

    def joined(self, extra: pl.DataFrame) -> Self:
        """With further columns for measures to use, by the first: `visit` or `visitor`."""
        raise NotImplementedError

    def facts(self, **changed: Any) -> dict[str, Any]:
        """This class's own fields, for making a subclass."""
        names = [each.name for each in fields(Attendance) if each.init]
        return {name: getattr(self, name) for name in names} | changed
