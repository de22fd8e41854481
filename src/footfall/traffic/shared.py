"""What several traffic tables need, worked out once for each Activity."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from footfall.errors import InputError
from footfall.kernels import Floats, Ints, ints, kernel
from footfall.tables import DAY, HOUR
from footfall.visits.activity import Activity, of_visits
from footfall.visits.attendance import Attendance
from footfall.visits.counts import visits_by_day

_Function = TypeVar("_Function", bound=Callable[..., Any])

WEEKDAY = pl.col("day").dt.weekday().alias("weekday")
HOUR_OF_DAY = (pl.col("wall") % DAY // HOUR).alias("hour")
WEEK = pl.col("day").dt.truncate("1w").alias("week")


def once(compute: _Function) -> _Function:
    """Remember the result for as long as the first argument lives."""
    results: WeakKeyDictionary[Attendance, dict[Any, Any]] = WeakKeyDictionary()

    @wraps(compute)
    def remembered(activity: Attendance, *arguments: Any) -> Any:
        if arguments not in (known := results.setdefault(activity, {})):
            known[arguments] = compute(activity, *arguments)
        return known[arguments]

    return cast(_Function, remembered)


def ratio(part: str | pl.Expr, whole: str | pl.Expr) -> pl.Expr:
    """Null, not NaN, where there is nothing to divide by."""
    part, whole = (pl.col(side) if isinstance(side, str) else side for side in (part, whole))
    return pl.when(whole > 0).then(part / whole)


@once
def all_days(activity: Attendance) -> pl.Series:
    """Every business day from the log's first to its last."""
    if not activity.calendar.is_dated:
        raise InputError("The log's times are plain seconds with no date, so it has no days.")
    first, last = ints(activity.calendar.days(pl.Series(activity.span)))
    if activity.calendar.until is None:
        # A row that lingers past midnight does not make another day of the log.
        last = ints(visits_by_day(activity)["day"]).max()
    return pl.Series("day", np.arange(first, last + 1)).cast(pl.Date)


@once
def place_visits(activity: Activity) -> pl.DataFrame:
    """A row for each visit and place it stayed at or in, zones included, with the visit's day."""
    stays = activity.counted_stays
    rows = per_visit(stays, ints(stays["place"]), activity.venue.tree.parent)
    return of_visits(rows.rename({"key": "place"}), activity.counted_visits, "day")


def per_visit(stays: pl.DataFrame, key: Ints, parent: Ints) -> pl.DataFrame:
    """visitor, visit, key, start, dwell: each visit's time by key, and by each key above that."""
    dwell = stays["dwell"].fill_null(0).to_numpy(writable=True)
    first, keys, total = _per_visit(ints(stays["visit"]), key, dwell, parent)
    rows = stays.select("visitor", "visit", "start")[first].with_columns(key=keys, dwell=total)
    return rows.with_columns(pl.when(pl.col("dwell") > 0).then("dwell"))


@kernel
def _per_visit(visit: Ints, key: Ints, dwell: Floats, parent: Ints) -> tuple[Ints, Ints, Floats]:
    size = 0
    for stay in range(len(key)):
        at = key[stay]
        while at >= 0:
            size, at = size + 1, parent[at]
    firsts, keys, totals = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size)
    row_of = np.full(len(parent), -1)
    count, visit_began = 0, 0
    for stay in range(len(key)):
        if stay and visit[stay] != visit[stay - 1]:
            visit_began = count
        at = key[stay]
        while at >= 0:
            if row_of[at] < visit_began:
                row_of[at], firsts[count], keys[count], totals[count] = count, stay, at, 0.0
                count += 1
            totals[row_of[at]] += dwell[stay]
            at = parent[at]
    return firsts[:count], keys[:count], totals[:count]


def labels_of(activity: Attendance, column: str) -> tuple[Ints, pl.Series]:
    """Each place's category or floor as a code (-1 for none), and the names of the codes."""
    values = activity.venue.places[column]
    values = values.set(values.str.contains(";"), None) if column == "floor" else values
    names = values.drop_nulls().unique().sort()
    return ints(values.cast(pl.Enum(names))), names
