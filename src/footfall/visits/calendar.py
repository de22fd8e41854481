"""Local days, opening hours and the period that counts."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl

from footfall.errors import InputError
from footfall.io.clock import Clock
from footfall.io.numbers import AmbiguousError
from footfall.io.times import parse_times
from footfall.kernels import Bools, Ints, frozen, ints
from footfall.options import ReadOptions, VisitOptions, flag, parsed, time_of_day
from footfall.tables import ALWAYS, DAY, SECOND
from footfall.wording import quoted

_WEEKDAYS = ("mo", "tu", "we", "th", "fr", "sa", "su")
_WEEK = 7 * DAY
_FEW = 20_000  # times, for which a table of offsets is quicker than a query
_DAYS_A_TABLE = 512
_MONDAY = 4 * DAY  # 1970 began on a Thursday
_HOURS = r"(\d{1,2}(?::\d\d)?) *[-–] *(\d{1,2}(?::\d\d)?)"
_DAYS = r"([a-z]{2})[a-z]*(?: *[-–] *([a-z]{2})[a-z]*)?"


@dataclass(frozen=True)
class Calendar:
    """Times are microseconds. `opening` has spans counted from Monday's midnight."""

    clock: Clock
    day_start: int = 0
    opening: tuple[tuple[int, int], ...] | None = None
    since: int | None = None
    until: int | None = None

    @classmethod
    def of(cls, clock: Clock, options: ReadOptions) -> "Calendar":
        if not isinstance(options, VisitOptions):
            return cls(clock)
        if clock.elapsed and (options.opening_hours or options.day_start):
            raise InputError(
                "The log's times are plain seconds with no date, so --opening-hours and "
                "--day-start cannot apply. Leave them out."
            )
        opening, day_start = None, 0
        if options.opening_hours is not None:
            by_day = parsed("opening_hours", options.opening_hours, parse_opening_hours)
            opening = tuple(
                (n * DAY + a, n * DAY + b) for n, spans in enumerate(by_day) for a, b in spans
            )
            day_start = max(0, max(close for spans in by_day for _, close in spans) - DAY)
        if options.day_start is not None:
            day_start = round(time_of_day(options.day_start) * SECOND) % DAY
        since = _moment("from_", options, clock, day_start)
        until = _moment("to", options, clock, day_start + DAY)
        if since is not None and until is not None and since >= until:
            raise InputError(f"--from {options.from_} is not before --to {options.to}. Swap them.")
        return cls(clock, day_start, opening, since, until)

    @property
    def is_dated(self) -> bool:
        return not self.clock.elapsed

    @property
    def period(self) -> tuple[int, int]:
        """From --from, and up to --to."""
        since = -ALWAYS if self.since is None else self.since
        return since, ALWAYS if self.until is None else self.until

    @property
    def in_period(self) -> pl.Expr:
        """Whether a visit's `start` lies in it."""
        return pl.col("start").is_between(*self.period, "left")

    def wall(self, times: pl.Series) -> pl.Series:
        return times.to_frame().lazy().select(self.clock.to_wall(pl.first())).collect().to_series()

    def wall_of(self, times: Ints) -> Ints:
        """As `wall`, for an array."""
        if self.clock.zone is None or len(times) == 0:
            return times
        if len(times) <= _FEW:
            table, day = np.divmod(times // DAY, _DAYS_A_TABLE)
            offset, steady = np.empty_like(times), True
            for number in range(table.min(), table.max() + 1):
                own, offsets = table == number, _offsets(self.clock, number)
                offset[own] = offsets[day[own]]
                steady &= bool((offset[own] == offsets[day[own] + 1]).all())
            if steady:  # the clocks changed on none of these days
                return times + offset
        return ints(self.wall(pl.Series(times)))

    def days_of(self, times: Ints) -> Ints:
        """As `day_numbers`, for an array."""
        if not self.is_dated:
            return np.full(len(times), -1)
        return (self.wall_of(times) - self.day_start) // DAY

    def day_of_wall(self, wall: pl.Expr) -> pl.Expr:
        return ((wall - self.day_start) // DAY).cast(pl.Int32).cast(pl.Date)

    def days(self, times: pl.Series) -> pl.Series:
        """The business day of each time."""
        return self.wall(times).to_frame().select(self.day_of_wall(pl.first())).to_series()

    def day_numbers(self, times: pl.Series) -> Ints:
        """Business days since 1970; -1 in a log with no dates."""
        return frozen(self.days_of(ints(times)))

    def is_open(self, wall_start: Ints, length: Ints) -> Bools:
        """Whether the venue was open at any time in each span."""
        if self.opening is None:
            return np.ones(len(length), bool)
        start = (wall_start - _MONDAY) % _WEEK
        touches = np.zeros(len(start), bool)
        for opens, closes in self.opening:
            for shift in (-_WEEK, 0, _WEEK):
                touches |= (start < closes + shift) & (start + length >= opens + shift)
        return touches

    def opens_on(self, weekday: int) -> bool:
        """Monday is 0."""
        return self.opening is None or any(opens // DAY == weekday for opens, _ in self.opening)


@lru_cache(256)
def _offsets(clock: Clock, table: int) -> Ints:
    """How far the venue's clock is ahead at each midnight of UTC, for one table's days and one."""
    midnights = (table * _DAYS_A_TABLE + np.arange(_DAYS_A_TABLE + 1)) * DAY
    return ints(Calendar(clock).wall(pl.Series(midnights))) - midnights


def parse_opening_hours(text: str) -> list[list[tuple[int, int]]]:
    """Spans for each weekday. A later rule replaces an earlier one, as in OpenStreetMap.

    >>> [len(day) for day in parse_opening_hours("09:00-13:00,15:00-02:00; Su off")]
    [2, 2, 2, 2, 2, 2, 0]
    """
    week: list[list[tuple[int, int]]] = [[] for _ in _WEEKDAYS]
    remedy = ValueError("write hours like 09:00-21:00, or 'Mo-Sa 09:00-21:00; Su 11:00-18:00'")
    for rule in filter(str.strip, text.lower().replace("24/7", "0-24").split(";")):
        hours = re.findall(_HOURS, rule)
        days_text, is_closed = re.subn(r"\b(off|closed)\b", "", re.sub(_HOURS, "", rule))
        ranges = [(first, last or first) for first, last in re.findall(_DAYS, days_text)]
        unknown = {day for pair in ranges for day in pair}.difference(_WEEKDAYS)
        if unknown or bool(hours) == bool(is_closed) or re.sub(_DAYS, "", days_text).strip(" ,:"):
            raise remedy
        if any(":" not in a + b and int(b) <= int(a) for a, b in hours):
            raise remedy  # 9-5 could end at five in the afternoon or in the morning
        times = [[round(time_of_day(time) * SECOND) for time in span] for span in hours]
        for first, last in ranges or [("mo", "su")]:
            start = _WEEKDAYS.index(first)
            for step in range((_WEEKDAYS.index(last) - start) % 7 + 1):
                week[(start + step) % 7] = [(a, b if b > a else b + DAY) for a, b in times]
    if not any(week):
        raise remedy
    return week


def _moment(name: str, options: VisitOptions, clock: Clock, into_day: int) -> int | None:
    text = getattr(options, name)
    return None if text is None else parse_moment(name, text, options, clock, into_day)


def parse_moment(
    name: str, text: str, options: ReadOptions, clock: Clock, into_day: int = 0
) -> int:
    """An option's time on the log's clock. A bare date means `into_day` after its midnight."""
    try:
        times = parse_times(pl.Series([text]), options)
    except AmbiguousError as ambiguous:
        raise InputError(f"{flag(name)} {quoted(text)} {ambiguous}.") from None
    micros: int | None = times.micros[0]
    if micros is None or times.elapsed != clock.elapsed:
        form = "seconds, as the log has" if clock.elapsed else "a date such as 2026-03-31"
        raise InputError(f"{flag(name)} {quoted(text)} is not valid: give {form}.")
    if not times.is_wall[0]:
        return micros
    wall = micros + into_day * (":" not in text)
    return int(pl.select(clock.from_wall(pl.lit(wall, pl.Int64))).item())
