"""Every venue in a table, and what was wrong with its log."""

from collections.abc import Callable, Iterator
from typing import Any

from footfall.report.blocks import Block, Cell, Table
from footfall.report.comparison.venues import Venues, amount
from footfall.report.times import change_text
from footfall.wording import day, duration, percent

_FIGURES: dict[str, tuple[str, Callable[[Any], str]]] = {
    "open_days": ("Open days", "{:,}".format),
    "visits_per_day": ("Visits a day", amount),
    "people_per_day": ("People a day", amount),
    "visitors": ("Visitors", "{:,}".format),
    "visitors_per_day": ("Visitors a day", amount),
    "dwell_median": ("Typical visit", duration),
    "return_rate": ("Returning", percent),
    "capture_rate": ("Capture rate", percent),
    "company_share": ("In company", percent),
}
_MOST_FLAGS = 2_000
_IN_VIEW = 15  # rows
NOTHING = Cell("–")


def standings(venues: Venues) -> Iterator[Block]:
    """A table for each unit, so that no sorting ranks one against another."""
    # Distinct visitors grow with the period, so they compare only over the same days.
    unfit = "visitors_per_day" if venues.have_the_same_days else "visitors"
    for unit, own in venues.by_unit.items():
        columns = [name for name in _FIGURES if name != unfit and own[name].count()]
        has_change = bool(own["week_change"].count() or own["week_withheld"].count())
        rows = [
            [
                Cell(venues.marked(row["venue"])),
                *(figure_cell(row[name], _FIGURES[name][1]) for name in columns),
                *[_change(row)] * has_change,
            ]
            for row in own.rows(named=True)
        ]
        weeks = own["week"].drop_nulls().unique()
        week = f"the week of {day(weeks[0])}" if len(weeks) == 1 else "each one's latest full week"
        notes = [
            f"Scroll for all {own.height:,}." * (own.height > _IN_VIEW),
            f"Visits and visitors are {unit}, not people.",
            "People are calibrated by a door counter." * ("people_per_day" in columns),
            f"The change is in visits, for {week}." * has_change,
            "A dash: not measured, or too few visitors." * any(NOTHING in row for row in rows),
            venues.marks_note(own["venue"]),
        ]
        headers = [_FIGURES[name][0] for name in columns] + ["On the week before"] * has_change
        yield Table(
            title=f"Venues that count {unit}" * venues.are_mixed,
            headers=["Venue", *headers],
            rows=rows,
            note=" ".join(filter(None, notes)),
            sortable=True,
            wide=True,
        )


def figure_cell(value: Any, text: Callable[[Any], str]) -> Cell:
    if value is None:
        return NOTHING
    return Cell(text(value), value.toordinal() if text is day else round(value, 4))


def _change(row: dict[str, Any]) -> Cell:
    if row["week_withheld"]:
        return Cell("withheld")
    return figure_cell(row["week_change"], lambda change: change_text(change, None))


def coverage(venues: Venues) -> Iterator[Block]:
    if not venues.have_the_same_days:
        rows = [
            [Cell(venue), figure_cell(first, day), figure_cell(last, day)]
            for venue, first, last in venues.all["venue", "first_day", "last_day"].rows()
        ]
        headers = ["Venue", "From", "To"]
        yield Table(title="Days compared", headers=headers, rows=rows, sortable=True, wide=True)
    yield from _flags(venues)


def _flags(venues: Venues) -> Iterator[Block]:
    flags = venues.tables["coverage_flags"].sort("venue", "first_day")
    rows = [
        [
            Cell(venue),
            Cell(flag.capitalize() + ("" if change is None else f" ({change:+.0%})")),
            figure_cell(first, day),
            figure_cell(last, day),
        ]
        for venue, flag, first, last, change in flags.head(_MOST_FLAGS).rows()
    ]
    note = "A change on the week before is withheld across these. Each venue's report says more."
    if flags.height > _MOST_FLAGS:
        note += f" The coverage_flags table has {flags.height - _MOST_FLAGS:,} more."
    if rows:
        headers = ["Venue", "What happened", "From", "To"]
        yield Table(
            title="Changes in what the sensors could see",
            headers=headers,
            rows=rows,
            note=note,
            text_columns=2,
            sortable=True,
            wide=True,
        )
