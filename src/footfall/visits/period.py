"""Cutting the visits to the opening hours, and to --from and --to."""

from dataclasses import replace

import numpy as np
import polars as pl

from footfall.errors import InputError
from footfall.kernels import ints
from footfall.visits.attendance import Attendance
from footfall.visits.calendar import Calendar


def cut_to(calendar: Calendar, activity: Attendance, rows: dict[str, np.ndarray]) -> Attendance:
    """`rows` has each log's rows by visit, so that those left out enter its account."""
    visits = activity.coded_visits
    start, end = ints(visits["start"]), ints(visits["end"])
    first, last = activity.span
    since = first if calendar.since is None else calendar.since
    until = last + 1 if calendar.until is None else calendar.until
    is_open = calendar.is_open(ints(visits["wall"]), end - start)
    reasons = {"before --from": start < since, "after --to": start >= until}
    is_counted = np.ones(visits.height, bool)
    for reason, left_out in (reasons | {"outside opening hours": ~is_open}).items():
        for log, sizes in rows.items():
            activity.row_counts[log].drop(reason, sizes[left_out & is_counted].sum())
        is_counted &= ~left_out
    if not is_counted.any():
        begins, ends = activity.decoded(pl.DataFrame({"time": activity.span}))["time"]
        raise InputError(
            f"No visit is left to count: the log runs from {begins} to {ends}. "
            "Check --from, --to, --opening-hours and --timezone."
        )
    whole = replace(activity, coded_visits=visits.filter(is_open))
    if calendar.since is None and calendar.until is None:
        return whole
    span = max(first, since), min(last, until - 1)
    counted = visits.filter(is_counted)
    return replace(whole, coded_visits=counted, calendar=calendar, span=span, uncut=whole)
