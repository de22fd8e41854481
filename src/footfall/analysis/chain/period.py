"""The days over which venues are compared."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from statistics import median
from typing import Any, NamedTuple

import polars as pl

from footfall.analysis.folder import Analysis
from footfall.errors import InputError
from footfall.options import flag
from footfall.traffic.weeks import DAY_MAY_LACK
from footfall.wording import quoted

_WEEK = 7  # days: in fewer, some weekdays stand for all
_ONE_IN = 10  # venues may begin late, and as many end early, without cutting the others short


class Days(NamedTuple):
    first: date
    last: date

    @property
    def length(self) -> int:
        return (self.last - self.first).days + 1

    def within(self, other: "Days") -> "Days":
        return Days(max(self.first, other.first), min(self.last, other.last))


_ALWAYS = Days(date.min, date.max)


@dataclass(frozen=True)
class Period:
    basis: str  # shared by all, shared by most, asked, or own
    days: Days = _ALWAYS
    narrowed_by: list[str] = field(default_factory=list)  # venues, if it is under half the usual

    @property
    def facts(self) -> dict[str, Any]:
        return {"basis": self.basis, "narrowed_by": self.narrowed_by}


def whole_days(analysis: Analysis) -> Days:
    """Less a first or last day of which the log has only a part."""
    days = Days(*analysis["daily"]["day"][[0, -1]])
    begins, ends = (
        datetime.fromisoformat(time).replace(tzinfo=None) - datetime(*day.timetuple()[:3])
        for time, day in zip(analysis.manifest["span"], days, strict=True)
    )
    into_day = pl.col("start").dt.replace_time_zone(None) - pl.col("day").cast(pl.Datetime)
    lacking = analysis.scan("visits").select(
        before=(into_day < begins).mean(), after=(into_day > ends).mean()
    )
    late, early = (timedelta(share > DAY_MAY_LACK) for share in lacking.collect().row(0))
    whole = Days(days.first + late, days.last - early)
    return whole if whole.length > 0 else days


def asked_day(name: str, value: str | date | None) -> date | None:
    try:
        return None if value is None else date.fromisoformat(str(value))
    except ValueError:
        raise InputError(
            f"{flag(name)} {quoted(value)} is not valid: give a date such as 2026-03-31."
        ) from None


def choose_period(logged: Mapping[str, Days], first: date | None, last: date | None) -> Period:
    if not logged:
        return Period("own")
    firsts, lasts = (sorted(edges) for edges in zip(*logged.values(), strict=True))
    spare = len(logged) // _ONE_IN
    everyone, most = Days(firsts[-1], lasts[0]), Days(firsts[-1 - spare], lasts[spare])
    if first or last:
        asked = Days(first or most.first, last or most.last)
        if asked.length < 1:
            asked = Days(first or date.min, last or date.max)
        return Period("asked", asked)
    basis, days = "shared by all", everyone
    if 2 * everyone.length < most.length and spare:
        basis, days = "shared by most", most
    usual = median(each.length for each in logged.values())
    if days.length < min(_WEEK, usual / 2):
        return Period("own")
    if 2 * days.length >= usual:
        return Period(basis, days)
    cutting = [
        name
        for name, own in logged.items()
        if own.first == days.first > firsts[0] or own.last == days.last < lasts[-1]
    ]
    return Period(basis, days, cutting)
