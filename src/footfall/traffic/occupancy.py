"""How many are inside at once."""

import numpy as np
import polars as pl

from footfall.errors import InputError
from footfall.kernels import ints
from footfall.options import parsed, seconds
from footfall.tables import HOUR, MINUTE, SECOND
from footfall.visits.activity import Activity
from footfall.visits.attendance import Attendance
from footfall.wording import quoted

_MOST_ROWS = 10_000_000


def occupancy(
    activity: Attendance, every: float | str | None = None, place: str | None = None
) -> pl.DataFrame:
    """The mean and the peak number present in each span, in the venue or at one place.

    Spans are 15 minutes, or one minute for a log of under six hours.
    """
    begins, ends = activity.span
    step = 15 * MINUTE if ends - begins > 6 * HOUR else MINUTE
    if every is not None:
        step = max(1, round(parsed("every", every, seconds) * SECOND))
    if (ends - begins) // step > _MOST_ROWS:
        raise InputError(
            f"every={quoted(every)} gives over {_MOST_ROWS:,} rows. Give a longer span."
        )
    present = activity.counted_visits if place is None else activity.measure(_stays_in, place)
    present = present.select("start", "end", "dwell").drop_nulls()
    edges = np.arange(begins - begins % step, max(ends, begins + 1) + step, step)
    arrivals, departures = np.sort(ints(present["start"])), np.sort(ints(present["end"]))
    times = np.sort(np.concatenate([edges, arrivals, departures]), kind="stable")
    times = times[times <= edges[-1]]
    level = np.searchsorted(arrivals, times, "right") - np.searchsorted(departures, times, "right")
    spans = np.searchsorted(times, edges)
    area = np.add.reduceat(level * np.diff(times, append=times[-1]), spans)[:-1]
    peak = np.maximum.reduceat(level, spans)[:-1]
    table = pl.DataFrame({"time": edges[:-1], "mean": area / step, "peak": peak})
    return activity.decoded(table if present.height else table.clear())


def _stays_in(activity: Activity, place: str) -> pl.DataFrame:
    code, tree = activity.venue.codes(pl.Series([str(place)]))[0], activity.venue.tree
    if code is None:
        raise InputError(f"There is no place {quoted(place)}. See traffic.places for their ids.")
    within = (tree.first >= tree.first[code]) & (tree.first <= tree.last[code])
    return activity.counted_stays.filter(within[ints(activity.counted_stays["place"])])
