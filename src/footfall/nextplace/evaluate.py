"""How often each method is right about the end of a log, having learned from its beginning."""

from typing import Any

import numpy as np
import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.io.ids import canonical
from footfall.io.reader import Reader
from footfall.io.sheet import Source
from footfall.kernels import Ints, ints
from footfall.learning.metrics import ranking_metrics
from footfall.learning.splits import last_fifth_begins
from footfall.nextplace.baselines import METHODS, Baseline, Queries, count_steps
from footfall.nextplace.steps import Steps, as_steps
from footfall.options import VisitOptions, moment, parsed
from footfall.tables import SCORED
from footfall.visits.activity import Activity
from footfall.visits.calendar import parse_moment
from footfall.visits.find import load_activity
from footfall.wording import counted


class NoCasesError(InputError):
    """The log has nothing to learn from before the split, or nothing to test after it."""


def evaluate_next_place(
    presence: Source | Activity,
    *,
    places: Source | None = None,
    sensors: Source | None = None,
    test_from: Any = None,
    scored: Source | None = None,
    time_known: bool = False,
    **options: Any,
) -> pl.DataFrame:
    """method, cases, acc@1, acc@5, acc@10, mrr, visitors.

    The test period begins at `test_from`, or is the last fifth of the stays. `scored` (visitor,
    time, and perhaps place) limits the cases. No baseline uses a case's time, so `time_known`
    leaves their figures as they are.
    """
    activity = load_activity(presence, {"places": places, "sensors": sensors}, options)
    progress.step("Testing next place")
    steps = as_steps(activity.routes, activity.rules.checkins)
    if len(steps.time) == 0:
        raise NoCasesError("The log has no stays inside the venue to test on.")
    reading = VisitOptions.of(options)
    split = last_fifth_begins(steps.time)
    if test_from is not None:
        text = parsed("test_from", test_from, moment)
        split = parse_moment("test_from", text, reading, activity.calendar.clock)
    known = steps.time < split
    cases = np.flatnonzero(steps.follows & ~known)
    if scored is not None:
        cases = _among(cases, steps, activity, scored, reading)
    if len(cases) == 0 or not known.any():
        raise NoCasesError(
            f"There are {counted(int(known.sum()), 'stay')} before the test period and "
            f"{counted(len(cases), 'move')} in it, and both are needed. Choose another "
            "--test-from, or add --checkins if each row is a check-in."
        )
    counts = count_steps(steps, known, len(activity.venue))
    day = activity.calendar.day_numbers(pl.Series(steps.time[cases - 1]))
    queries, visitors = (
        Queries(steps.began[cases], cases, day),
        len(np.unique(steps.visitor[cases])),
    )
    rows = []
    for method in METHODS:
        ranks = Baseline(method, counts, activity.venue, activity.rules.checkins).ranks(
            steps, queries
        )
        rows.append(
            {"method": method, "cases": len(cases), **ranking_metrics(ranks), "visitors": visitors}
        )
    return pl.DataFrame(rows)


def _among(
    cases: Ints, steps: Steps, activity: Activity, scored: Source, options: VisitOptions
) -> Ints:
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
    return ints(rows.join(wanted, on=wanted.columns, how="semi")["case"].sort())
