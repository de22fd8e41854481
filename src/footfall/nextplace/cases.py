"""The moves that methods are tested on, and what each may see of the past."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.io.ids import canonical
from footfall.io.reader import Reader
from footfall.io.sheet import Source
from footfall.kernels import Bools, Ints, ints, ranges
from footfall.learning.splits import last_fifth_begins, sample
from footfall.nextplace.method import HISTORY
from footfall.nextplace.options import NextPlaceOptions
from footfall.nextplace.steps import Queries, Steps, queries_for, rows_of, sealed
from footfall.options import ReadOptions, moment, parsed
from footfall.tables import SCORED
from footfall.visits.activity import Activity
from footfall.visits.calendar import parse_moment
from footfall.wording import counted


class NoCasesError(InputError):
    """The log has nothing to learn from before the split, or nothing to test after it."""


@dataclass(frozen=True)
class Cases:
    """The step asked for is the one at each query's `stop`."""

    steps: Steps
    queries: Queries
    split: int  # the time that the test period begins
    left_out: int  # stays of the test period, or scored rows, that are no case

    @property
    def visitor(self) -> Ints:
        return self.steps.visitor[self.queries.stop]

    @property
    def place(self) -> Ints:
        return self.steps.place[self.queries.stop]


def choose_cases(
    activity: Activity,
    steps: Steps,
    options: NextPlaceOptions,
    test_from: Any = None,
    scored: Source | None = None,
    time_known: bool = False,
) -> Cases:
    if len(steps.time) == 0:
        raise NoCasesError("The log has no stays inside the venue to test on.")
    split = last_fifth_begins(steps.time)
    if test_from is not None:
        text = parsed("test_from", test_from, moment)
        split = parse_moment("test_from", text, options, activity.calendar.clock)
    known = steps.time < split
    rows, offered = np.flatnonzero(steps.follows & ~known), int((~known).sum())
    if scored is not None:
        rows, offered = _among(rows, steps, activity, scored, options)
    if len(rows) == 0 or not known.any():
        raise NoCasesError(
            f"There are {counted(int(known.sum()), 'stay')} before the test period and "
            f"{counted(len(rows), 'move')} in it, and both are needed. Choose another "
            "--test-from, or add --checkins if each row is a check-in."
        )
    if scored is None:
        rows = sample(rows, options.max_cases)
    day = activity.calendar.day_numbers(pl.Series(steps.time[rows - (not time_known)]))
    return Cases(
        steps, queries_for(steps, rows, time_known, day), split, max(0, offered - len(rows))
    )


def are_returns(cases: Cases) -> Bools:
    """Whether the visitor had been to each case's place before."""
    steps = cases.steps
    pairs = pl.Series(steps.visitor * (steps.place.max() + 1) + steps.place)
    return ~pairs.is_first_distinct().to_numpy()[cases.queries.stop]


def with_short_history(cases: Cases, activity: Activity) -> Cases:
    """Each case sees its visitor's steps before the test period, and those of the current day."""
    steps, queries = cases.steps, cases.queries
    case, row = ranges(np.maximum(queries.first, queries.stop - HISTORY), queries.stop + 1)
    day = ints(activity.calendar.days(pl.Series(steps.time)))
    last = queries.stop[case] - 1
    is_kept = (steps.time[row] < cases.split) | (day[row] == day[last]) | (row > last)
    case, row = case[is_kept], row[is_kept]
    follows = steps.follows[row] & (np.diff(row, prepend=-1) == 1)
    edges = np.searchsorted(case, np.arange(len(queries.stop) + 1))
    return Cases(
        sealed(rows_of(steps, row)._replace(follows=follows)),
        sealed(queries._replace(first=edges[:-1], stop=edges[1:] - 1)),
        cases.split,
        cases.left_out,
    )


def _among(
    cases: Ints, steps: Steps, activity: Activity, scored: Source, options: ReadOptions
) -> tuple[Ints, int]:
    """The cases that are scored, and how many rows asked for one."""
    reader = Reader(options)
    table = reader.read(scored, SCORED)
    reader.settle(table, activity.calendar.clock)
    wanted = table.rows.cast({pl.selectors.enum(): pl.String})
    wanted = wanted.with_columns(visitor=canonical(wanted["visitor"]))
    rows = pl.DataFrame(
        {
            "case": cases,
            "visitor": canonical(activity.visitor_ids).gather(steps.visitor[cases]),
            "time": steps.time[cases],
            "place": activity.venue.places["place"].gather(steps.place[cases]),
        }
    )
    if missing := wanted.join(rows, on=wanted.columns, how="anti").height:
        progress.note(
            f"Left out: {counted(missing, 'scored row')} matching no case in the test period."
        )
    return ints(rows.join(wanted, on=wanted.columns, how="semi")["case"].sort()), wanted.height
