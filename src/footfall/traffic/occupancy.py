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
    present = activity.measure(_present, place)
    edges = np.arange(begins - begins % step, max(ends, begins + 1) + step, step)
    arrivals, departures = np.sort(ints(present["start"])), np.sort(ints(present["end"]))
    came, went = (np.searchsorted(times, edges, "right") for times in (arrivals, departures))
    # Everyone's time up to each edge. The sums may overflow, but their differences are right.
    so_far = (came - went) * edges
    so_far += np.append(0, departures.cumsum())[went] - np.append(0, arrivals.cumsum())[came]
    peak, level = came - went, np.arange(1, len(arrivals) + 1)
    level -= np.searchsorted(departures, arrivals, "right")
    np.maximum.at(peak, np.minimum((arrivals - edges[0]) // step, len(edges) - 1), level)
    table = pl.DataFrame({"time": edges[:-1], "mean": np.diff(so_far) / step, "peak": peak[:-1]})
    return activity.decoded(table if present.height else table.clear())


def _present(activity: Activity, place: str | None) -> pl.DataFrame:
    spans = activity.counted_visits if place is None else _stays_in(activity, place)
    return spans.select("start", "end").filter(spans["dwell"].is_not_null())


def _stays_in(activity: Activity, place: str) -> pl.DataFrame:
    code, tree = activity.venue.codes(pl.Series([str(place)]))[0], activity.venue.tree
    if code is None:
        raise InputError(f"There is no place {quoted(place)}. See traffic.places for their ids.")
    within = (tree.first >= tree.first[code]) & (tree.first <= tree.last[code])
    return activity.counted_stays.filter(within[ints(activity.counted_stays["place"])])
