"""A long log in periods, each with the visits round it, so that no pair is cut apart.

The periods follow from the visits alone, and so are the same however the work is shared out.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from footfall.kernels import ints
from footfall.tables import ALWAYS, HOUR, MINUTE
from footfall.visits.activity import Activity
from footfall.visits.attendance import Attendance
from footfall.visits.tally import tally

ROWS_A_PERIOD = 1_500_000  # the last has up to twice as many
MARGIN = 6 * HOUR  # on either side, unless that is over half a period's rows


class Period(NamedTuple):
    """It answers for the pairs whose earlier visit begins from `since` and before `until`."""

    since: int
    until: int
    span: tuple[int, int]  # of the starts of the visits that it looks at


def find_periods(
    activity: Attendance, since: int = -ALWAYS, rows_from: int = -ALWAYS
) -> Iterator[Period]:
    """Visits from `rows_from` up to `since` are only a margin."""
    minutes = activity.measure(rows_by_minute).filter(pl.col("minute") >= rows_from // MINUTE)
    start, before = ints(minutes["minute"]) * MINUTE, np.append(0, ints(minutes["total"]).cumsum())
    if (first := np.searchsorted(start, since - MINUTE, "right")) == len(start):
        return
    marks = np.arange(before[first], before[-1] - ROWS_A_PERIOD + 1, ROWS_A_PERIOD)[1:]
    inner = np.unique(start[np.searchsorted(before, marks, "right") - 1])
    times, reach = np.append(start, ALWAYS), ROWS_A_PERIOD // 2
    for begins, ends in pairwise([since, *inner[inner > start[first]].tolist(), ALWAYS]):
        low, high = before[np.searchsorted(start, [begins, ends])]
        earliest = times[max(0, np.searchsorted(before, low - reach, "right") - 1)]
        latest = times[min(len(start), np.searchsorted(before, high + reach))]
        # With no period before it, all that is at hand helps to tell chance from company.
        earliest = rows_from if begins == since else max(earliest, begins - MARGIN, rows_from)
        yield Period(begins, ends, (int(earliest), int(min(latest, ends + MARGIN))))


def rows_by_minute(activity: Activity) -> pl.DataFrame:
    """Of visits, by when they begin."""
    visits = activity.counted_visits.with_columns(minute=pl.col("start") // MINUTE)
    return tally(visits, "minute", total="rows").select("minute", "total")
