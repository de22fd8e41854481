"""A long log in periods, each with the visits round it, so that no pair is cut apart.

The periods follow from the visits alone, and so are the same however the work is shared out.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from footfall.kernels import ints
from footfall.tables import HOUR

ALWAYS = 1 << 62
ROWS_A_PERIOD = 1_500_000  # the last has up to twice as many
MARGIN = 6 * HOUR  # on either side, unless that is over half a period's rows


class Period(NamedTuple):
    """It answers for the pairs whose earlier visit begins from `since` and before `until`."""

    since: int
    until: int
    visits: pl.DataFrame


def find_periods(visits: pl.DataFrame, since: int) -> Iterator[Period]:
    """From visit, start and rows. Visits before `since` are only a margin."""
    visits = visits.sort("start", "visit")
    start, before = ints(visits["start"]), np.append(0, ints(visits["rows"]).cumsum())
    first = np.searchsorted(start, since)
    if first == len(start):
        return
    marks = np.arange(before[first], before[-1] - ROWS_A_PERIOD + 1, ROWS_A_PERIOD)[1:]
    inner = np.unique(start[np.searchsorted(before, marks, "right") - 1])
    edges = [since, *inner[inner > start[first]].tolist(), ALWAYS]
    for begins, ends in pairwise(edges):
        low, high = np.searchsorted(start, [begins, ends])
        by_time = np.searchsorted(start, [begins - MARGIN, ends + MARGIN])
        reach = ROWS_A_PERIOD // 2
        by_rows = np.searchsorted(before, [before[low] - reach, before[high] + reach])
        low, high = max(by_time[0], by_rows[0]), min(by_time[1], by_rows[1])
        # With no period before it, all that is at hand helps to tell chance from company.
        low = 0 if begins == since else low
        yield Period(begins, ends, visits.select("visit", "start")[int(low) : int(high)])
