"""A sensor that restarts with its clock unset must not stretch the log over decades."""

import math

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from footfall.errors import InputError
from footfall.io.cells import Cells
from footfall.io.numbers import extremes
from footfall.tables import DAY, MAX_SPAN_YEARS

STRAY = "time over a year from all others"
_STRAY_SHARE = 0.001
_FEWEST_ROWS = 10
_YEAR_DAYS = 366
_LONGEST = MAX_SPAN_YEARS * _YEAR_DAYS * DAY


def kept_span(days: ArrayLike, rows: ArrayLike) -> tuple[int, int]:
    """The first and last microsecond to keep, given the rows on each day (`time // DAY`).

    Days may repeat and come in any order, as when the counts of several batches are joined.

    >>> first, last = kept_span([20001, 0, 20000], [600, 1, 600])
    >>> first // DAY, last // DAY
    (20000, 20001)
    """
    order = np.argsort(days)
    day, so_far = np.asarray(days, np.int64)[order], np.asarray(rows, np.int64)[order].cumsum()
    if so_far[-1] >= _FEWEST_ROWS:
        margin = math.ceil((so_far[-1] - 1) * _STRAY_SHARE)
        first, last = np.searchsorted(so_far, [margin, so_far[-1] - 1 - margin], side="right")
        era = (np.diff(day, prepend=day[0]) > _YEAR_DAYS).cumsum()
        day = day[(era >= era[first]) & (era <= era[last])]
    return int(day[0]) * DAY, (int(day[-1]) + 1) * DAY - 1


def check_span(origin: str, first: int, last: int) -> None:
    """For a log read in batches, whose rows are no longer at hand."""
    if last - first > _LONGEST:
        start, end = (np.datetime64(time // DAY, "D") for time in (first, last))
        raise InputError(
            f"{origin} spans over {MAX_SPAN_YEARS} years, from {start} to {end}. "
            "Remove the rows whose times are wrong."
        )


def drop_strays(times: pl.Series, cells: Cells) -> None:
    low, high = extremes(times)
    if not high - low > _YEAR_DAYS * DAY or not cells.in_use.any():
        return
    used = times.filter(cells.in_use)
    first, last = kept_span(*(used // DAY).value_counts().get_columns())
    is_stray = ~times.is_between(first, last)
    cells.drop(is_stray, STRAY)
    if last - first > _LONGEST:
        distance = (times.set(pl.Series(~cells.in_use), None) - (used.quantile(0.5) or 0)).abs()
        problem = f"makes the log span over {MAX_SPAN_YEARS} years. Remove such rows"
        cells.fail(distance.arg_max() or 0, "time", problem)
