"""From runs to visits: who is staff, who has returned, and which visits count."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.inputs import Inputs
from footfall.kernels import Ints, ints
from footfall.tables import DAY, LOGS
from footfall.visits.activity import VISITS
from footfall.visits.attendance import Attendance
from footfall.visits.calendar import Calendar
from footfall.visits.kinds import with_kinds
from footfall.visits.returns import with_returns
from footfall.visits.rules import Rules

# Rows left out by log and reason, and the number of visits that are left.
Account = Counter[tuple[str, str]]
_LEFT = "visits", "left"


class Extent(NamedTuple):
    """All that one visitor's visits need to know of everyone else's."""

    span: tuple[int, int]
    first_day: int
    is_short: bool  # whether the visits span under a week

    @classmethod
    def of(cls, runs: Iterable[pl.LazyFrame]) -> "Extent":
        lows = [pl.col("first_seen"), pl.col("day").to_physical(), pl.col("start").filter("inside")]
        highs = [pl.col("last_seen"), pl.col("end").filter("inside")]
        extremes = [*(each.min() for each in lows), *(each.max() for each in highs)]
        parts = pl.concat([each.select(extremes).collect() for each in runs])
        (first, day, start, _, _), (*_, last, end) = parts.min().row(0), parts.max().row(0)
        return cls((first, last), day, start is None or end - start < 7 * DAY)


def judged(
    runs: pl.DataFrame, listed: pl.DataFrame, extent: Extent, calendar: Calendar, rules: Rules
) -> tuple[pl.DataFrame, Account]:
    """The visits in opening hours, of any period: staff and returns are judged on the whole log."""
    runs = with_kinds(runs, listed, rules.staff_hours, extent.is_short)
    runs = with_returns(runs, calendar, extent.first_day)
    start, end = ints(runs["start"]), ints(runs["end"])
    is_open = calendar.is_open(ints(runs["wall"]), end - start)
    since, until = calendar.period
    reasons = {"before --from": start < since, "after --to": start >= until}
    account, is_counted = Account(), np.ones(runs.height, bool)
    for reason, left_out in (reasons | {"outside opening hours": ~is_open}).items():
        for log in LOGS:
            account[log, reason] = int(ints(runs[log])[left_out & is_counted].sum())
        is_counted &= ~left_out
    account[_LEFT] = int(is_counted.sum())
    visits = runs.select(*VISITS, "wall", rows=pl.sum_horizontal(LOGS))
    return visits.filter(is_open), account


def attendance_of(
    inputs: Inputs,
    visitor_ids: pl.Series,
    claims: Ints,
    extent: Extent,
    account: Account,
    calendar: Calendar,
    rules: Rules,
    doubts: tuple[str, ...],
) -> Attendance:
    """The rows that were left out enter their logs' counts."""
    claimed, contested = claims
    whole = Attendance(
        visitor_ids=visitor_ids,
        venue=inputs.venue,
        calendar=replace(calendar, since=None, until=None),
        rules=rules,
        span=extent.span,
        row_counts={name: table.counts for name, table in inputs.tables.items()},
        contested=np.where(claimed > 0, contested / np.maximum(claimed, 1), np.nan),
        door_counts=inputs.rows("counts"),
        doubts=doubts,
        uncut=None,
    )
    for doubt in doubts:
        progress.note(doubt)
    for (log, reason), rows in account.items():
        if log in inputs.tables:
            inputs.tables[log].counts.drop(reason, rows)
    if not account[_LEFT]:
        begins, ends = whole.decoded(pl.DataFrame({"time": extent.span}))["time"]
        raise InputError(
            f"No visit is left to count: the log runs from {begins} to {ends}. "
            "Check --from, --to, --opening-hours and --timezone."
        )
    if calendar.since is None and calendar.until is None:
        return whole
    (first, last), (since, until) = extent.span, calendar.period
    span = max(first, since), min(last, until - 1)
    return replace(whole, calendar=calendar, span=span, uncut=whole)
