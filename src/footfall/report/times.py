"""When people come, and for how long."""

import calendar
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import Any

import polars as pl

from footfall import traffic
from footfall.report.blocks import Bars, Block, Cell, Columns, Grid, Mark, Table
from footfall.report.facts import Facts
from footfall.report.headline import shown_weeks
from footfall.report.privacy import ENOUGH, TOO_FEW, coarsened, hidden_note
from footfall.tables import DAY, HOUR, MIN_VISITORS, SECOND
from footfall.traffic.coverage import SHIFT
from footfall.traffic.volume import returns_by_day
from footfall.visits.activity import Activity
from footfall.visits.tally import tally
from footfall.wording import day, duration

_MOST_COLUMNS = 400
_SHORT_LOG = 7 * DAY
_WEEKS_SHOWN = 10


def lead(facts: Facts) -> str:
    but = ", unless they are marked as people" * (facts.summary["people"] is not None)
    return f"A visit counts when it begins. Figures are of {facts.unit}{but}."


def blocks(facts: Facts) -> Iterator[Block]:
    begins, ends = facts.activity.span
    is_long = facts.activity.calendar.is_dated and ends - begins > _SHORT_LOG
    yield _by_period(facts) if is_long else _by_hour(facts)
    if is_long:
        yield from _weeks(facts)
        yield from _returning(facts)
    if facts.activity.calendar.is_dated:
        yield _week_grid(facts)
    if not facts.is_of_an_app:
        yield from _occupancy(facts, is_long)
    yield from _dwell(facts)


def _counted(label: str, visits: float, visitors: int, flagged: bool = False) -> Mark:
    if 0 < visitors < MIN_VISITORS:
        return Mark(label, None, f"{TOO_FEW} visitors", flagged)
    return Mark(label, visits, f"{visits:,.0f}" if visits >= 10 else f"{visits:.2g}", flagged)


def _by_period(facts: Facts) -> Columns:
    every, table = coarsened(
        ("day", "week", "month", "year"),
        lambda each: traffic.over_time(facts.activity, each),
        _MOST_COLUMNS,
    )
    amount = "visits" if table["people"].has_nulls() else "people"
    flags = facts.tables["coverage_flags"]
    flagged = set(
        table["day"].search_sorted(flags.filter(flag=SHIFT)["first_day"], side="right") - 1
    )
    marks = [
        _counted(day(first), count, visitors, number in flagged)
        for number, (first, count, visitors) in enumerate(
            table.select("day", amount, "visitors").rows()
        )
    ]
    notes = [
        "People, calibrated by the door counter." * (amount == "people"),
        "A dashed line marks a sudden shift." * bool(flagged),
        f"The first and last {every} may be partial." * (every != "day"),
        hidden_note(table, table.filter(ENOUGH)),
    ]
    return Columns(title=f"Visits by {every}", marks=marks, note=" ".join(notes), wide=True)


def _moment(time: datetime | float, with_day: bool) -> str:
    if not isinstance(time, datetime):
        return duration(time)
    return f"{time.day} {time:%b %H:%M}" if with_day else f"{time:%H:%M}"


def _by_hour(facts: Facts) -> Columns:
    begins, ends = facts.activity.span
    length = (ends - begins) / SECOND
    steps = [s for s in (60, 300, 900, 3600, 10800, 21600, 86400) if length / s <= 200]
    steps = steps or [86400 * int(1 + length / 86400 / 200)]
    every, table = coarsened(
        steps, lambda each: traffic.hourly(facts.activity, each), _MOST_COLUMNS
    )
    first = table["time"][0]
    step: Any = timedelta(seconds=every) if isinstance(first, datetime) else every
    found = {round((row[0] - first) / step): row[1:] for row in table.rows()}
    marks = [
        _counted(_moment(first + slot * step, length > 86400), *found.get(slot, (0, 0)))
        for slot in range(max(found) + 1)
    ]
    note = hidden_note(table, table.filter(ENOUGH))
    return Columns(title=f"Arrivals every {duration(every)}", marks=marks, note=note, wide=True)


def _week_grid(facts: Facts) -> Grid:
    hours, table = coarsened(
        (1, 2, 3, 4, 6, 12), lambda each: traffic.weekday_hours(facts.activity, each), 7 * 24
    )
    first_hour = facts.activity.calendar.day_start // HOUR
    order = [(first_hour + step) % 24 for step in range(0, 24, hours)]
    used = [order.index(hour) for hour in table.filter(ENOUGH)["hour"]] or [0]
    columns = order[min(used) : max(used) + 1]
    found = {
        (row[0], row[1]): row[2:]
        for row in table.select("weekday", "hour", "visits_per_day", "visitors").rows()
    }
    rows = [
        (
            name,
            [
                _counted(f"{name} {hour:02}:00", *found.get((weekday, hour), (0, 0)))
                for hour in columns
            ],
        )
        for weekday, name in enumerate(calendar.day_abbr, start=1)
        if weekday in table["weekday"]
    ]
    span = "hour" if hours == 1 else f"{hours} hours"
    return Grid(
        title="Hour by weekday",
        headers=[f"{hour}" for hour in columns],
        rows=rows,
        note=f"Arrivals in each {span} of an average day. "
        + hidden_note(table, table.filter(ENOUGH)),
        wide=True,
    )


def _occupancy(facts: Facts, is_long: bool) -> Iterator[Block]:
    """A peak is that many distinct visitors at once, so it tells whether a span may be shown."""
    table = facts.tables["occupancy"]
    if table.is_empty():
        return
    if is_long:
        first_hour = facts.activity.calendar.day_start // HOUR
        hour = pl.col("time").dt.hour().cast(pl.Int64).alias("hour")
        table = table.group_by(hour).agg(pl.col("mean").mean(), pl.col("peak").max())
        arrived = facts.tables["weekday_hours"].group_by("hour").agg(pl.col("visitors").max())
        table = table.join(arrived, on="hour", how="left").sort((pl.col("hour") - first_hour) % 24)
        marks = [
            _counted(f"{hour:02}:00", mean, max(peak, visitors or 0))
            for hour, mean, peak, visitors in table.rows()
        ]
        in_use = [at for at, mark in enumerate(marks) if mark.value != 0] or [0]
        marks = marks[in_use[0] : in_use[-1] + 1]
    else:
        group = pl.int_range(pl.len()) // (1 + table.height // 200)
        table = table.group_by(group.alias("group"), maintain_order=True).agg(
            pl.col("time").first(), pl.col("mean").mean(), pl.col("peak").max()
        )
        days = facts.activity.span[1] - facts.activity.span[0] > DAY
        marks = [_counted(_moment(time, days), mean, peak) for _, time, mean, peak in table.rows()]
    if any(mark.value for mark in marks):
        title = "Inside at once, on an average day" if is_long else "Present at once"
        yield Columns(title=title, marks=marks, note=f"The mean number of {facts.unit}.")


def _dwell(facts: Facts) -> Iterator[Block]:
    table = facts.tables["dwell"]
    marks = [
        Mark(_band(low, high), share, f"{share:.0%}")
        for low, high, share in table.filter(ENOUGH, pl.col("share") >= 0.005)
        .select("at_least", "under", "share")
        .rows()
    ]
    if marks:
        yield Bars(
            title="Length of visits", marks=marks, note=hidden_note(table, table.filter(ENOUGH))
        )


def _band(low: float, high: float | None) -> str:
    if high is None:
        return f"{duration(low)} or more"
    return f"{duration(low)} to {duration(high)}" if low else f"under {duration(high)}"


def change_text(change: float | None, withheld: str | None) -> str:
    if withheld or change is None:
        return f"withheld: {withheld}" if withheld else "–"
    return f"{change:+.0%}" if round(100 * change) else "0%"


def _weeks(facts: Facts) -> Iterator[Block]:
    weeks = shown_weeks(facts.tables["weekly"]).tail(_WEEKS_SHOWN).reverse()
    backs = (
        ["week", "year"]
        if weeks["year_change"].count() or weeks["year_withheld"].count()
        else ["week"]
    )
    rows = [
        [
            Cell(day(week["week"])),
            Cell(f"{week['visits']:,}"),
            *(
                Cell(change_text(week[f"{back}_change"], week[f"{back}_withheld"]))
                for back in backs
            ),
        ]
        for week in weeks.rows(named=True)
    ]
    if rows:
        headers = ["Week of", "Visits", *(f"On the {back} before" for back in backs)]
        yield Table(title="Latest complete weeks", headers=headers, rows=rows)


def _returners(activity: Activity, length: str, first: date, last: date) -> pl.DataFrame:
    visits = activity.counted_visits.filter("returning", pl.col("day").is_between(first, last))
    return tally(visits.with_columns(pl.col("day").dt.truncate(length)), "day")


def _returning(facts: Facts) -> Iterator[Block]:
    """Within the longest stretch between shifts in volume, since a shift changes who is seen."""
    shifts = facts.tables["coverage_flags"].filter(flag=SHIFT)["first_day"]
    days = facts.activity.measure(returns_by_day)
    if days.is_empty():
        return
    days = days.with_columns(stretch=shifts.search_sorted(days["day"], side="right"))
    longest = days.group_by("stretch").agg(pl.sum("visitors")).sort("visitors", "stretch")
    days = days.filter(stretch=longest["stretch"][-1])
    weekly = days["day"].n_unique() <= 84
    length = "1w" if weekly else "1mo"
    rates = days.group_by(pl.col("day").dt.truncate(length)).agg(
        rate=pl.col("visitors").filter("returning").sum() / pl.sum("visitors")
    )
    returners = facts.activity.measure(_returners, length, *days["day"].sort()[[0, -1]])
    periods = rates.join(returners.select("day", "visitors"), on="day")
    marks = [
        Mark(f"Week of {day(first)}" if weekly else f"{first:%B %Y}", rate, f"{rate:.0%}")
        for first, rate, _ in periods.filter(ENOUGH).sort("day").tail(12).rows()
    ]
    if len(marks) > 1:
        note = "The share of a day’s visitors who had been within 30 days."
        note += " Times across a shift in volume are withheld." * (len(shifts) > 0)
        yield Bars(title="Returning visitors", marks=marks, note=note)
