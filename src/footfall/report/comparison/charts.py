"""Weeks, hours and categories. Each venue is shaded against itself, so units do not matter."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from typing import Any

import polars as pl

from footfall.report.blocks import Block, Cell, Columns, Grid, Mark, Table
from footfall.report.comparison.standings import figure_cell
from footfall.report.comparison.venues import MOST_ROWS, Venues
from footfall.report.privacy import TOO_FEW
from footfall.report.times import change_text
from footfall.traffic.coverage import SHIFT
from footfall.wording import counted, day, percent

_FEW = 4  # venues, which each get a chart
_WEEKS, _MOST_WEEKS, _CATEGORIES, _MOVERS = 13, 156, 9, 6
_SHADED = 0.3  # how far from its average a week is palest or darkest
_MEDIAN = "Median venue"


def weeks(venues: Venues) -> Iterator[Block]:
    table = venues.tables["weeks"]
    if table.is_empty() or table.height == table["venue"].n_unique():
        return
    if venues.all.height <= _FEW:
        yield from _weeks_of_each(venues)
        return
    mondays = table["week"].unique().sort().tail(_WEEKS)
    table = table.filter(pl.col("week") >= mondays[0])
    table = table.with_columns(level=pl.col("visits") / pl.col("visits").mean().over("venue"))
    shade = (pl.col("level") - 1 + _SHADED).clip(0.01, 2 * _SHADED)
    text = pl.col("level").mul(100).round().cast(pl.Int64).cast(pl.String)
    middle = table.group_by("week").agg(pl.median("level"))
    yield _grid(
        venues,
        "Visits by week, where the venue's own average is 100",
        {monday: f"{monday.day} {monday:%b}" for monday in mondays},
        (each.with_columns(key="week", value=shade, text=text) for each in (table, middle)),
        note="Full weeks, by their Monday. Grey: not logged in full, or too few visitors.",
        darkest=2 * _SHADED,
    )
    if venues.all.height > MOST_ROWS:
        yield from _movers(venues)


def _movers(venues: Venues) -> Iterator[Block]:
    for title, sign in (("Largest rises", 1), ("Largest falls", -1)):
        size = pl.col("week_change") * sign
        top = venues.all.filter(size >= 0.005).sort(-size, "venue").head(_MOVERS)
        rows = [
            [Cell(venue), Cell(change_text(change, None))]
            for venue, change in top["venue", "week_change"].rows()
        ]
        if rows:
            yield Table(title=title, headers=["Venue", "On the week before"], rows=rows)


def _weeks_of_each(venues: Venues) -> Iterator[Block]:
    for venue, unit in venues.all.select("venue", "unit").rows():
        visits = dict(venues.tables["weeks"].filter(venue=venue).select("week", "visits").rows())
        if not visits:
            continue
        shifts = venues.tables["coverage_flags"].filter(venue=venue, flag=SHIFT)["first_day"]
        flagged = set(shifts.dt.truncate("1w"))
        mondays = pl.date_range(min(visits), max(visits), timedelta(7), eager=True)
        marks = [
            Mark(
                day(it),
                visits.get(it),
                f"{visits[it]:,}" if it in visits else TOO_FEW,
                it in flagged,
            )
            for it in mondays.tail(_MOST_WEEKS)
        ]
        note = f"Visits by {unit} in each full week, on a scale of its own."
        note += " A dashed line marks a sudden shift." * bool(flagged)
        yield Columns(title=venue, marks=marks, note=note)


def hours(venues: Venues) -> Iterator[Block]:
    table = venues.tables["hours"]
    shown = table.filter(pl.col("venue").is_in(venues.charted), pl.col("share") >= 0.005)["hour"]
    if shown.is_empty():
        return
    table = table.rename({"hour": "key"})
    columns = {hour: str(hour) for hour in _opening_hours(set(shown))}
    yield _grid(
        venues,
        "Arrivals by hour, as a share of the venue's visits",
        columns,
        map(_as_shares, (table, _median_shares(table, venues.all.height))),
        note=f"Hours are local to each venue. Grey: {TOO_FEW} visitors.",
    )


def _opening_hours(busy: set[int]) -> list[int]:
    """All but the longest quiet stretch, which need not lie round midnight.

    >>> _opening_hours({22, 1}), _opening_hours({9, 11})
    ([22, 23, 0, 1], [9, 10, 11])
    """
    first = min(busy, key=lambda start: (max((hour - start) % 24 for hour in busy), start))
    return [(first + n) % 24 for n in range(max((hour - first) % 24 for hour in busy) + 1)]


def categories(venues: Venues) -> Iterator[Block]:
    table = venues.tables["categories"].rename({"category": "key"})
    if table.is_empty():
        return
    spread = table.group_by("key").agg(
        venues=pl.len(), total=pl.sum("share"), share=pl.median("share")
    )
    spread = spread.sort("venues", "total", "key", descending=[True, True, False])
    note = "A visit counts in each category that it stopped at. Categories match by their names."
    if lacking := venues.all.height - table["venue"].n_unique():
        note += f" No category can be shown for {counted(lacking, 'venue')}."
    venues = venues.among(table["venue"])
    if venues.all.height <= _FEW:
        yield _side_by_side(venues, table, spread["key"].head(MOST_ROWS), note)
        return
    yield _grid(
        venues,
        "The commonest categories, as a share of the venue's visits",
        {name: name for name in spread["key"].head(_CATEGORIES)},
        map(_as_shares, (table, spread)),
        note=f"{note} Grey: none, or {TOO_FEW} visitors. The median is among those with it.",
    )


def _side_by_side(venues: Venues, table: pl.DataFrame, names: pl.Series, note: str) -> Table:
    shares = {(venue, key): share for venue, key, share in table["venue", "key", "share"].rows()}
    return Table(
        title="Share of the venue's visits",
        headers=["Category", *venues.charted],
        rows=[
            [Cell(key), *(figure_cell(shares.get((it, key)), percent) for it in venues.charted)]
            for key in names
        ],
        note=f"{note} A dash: none there, or {TOO_FEW} visitors.",
        sortable=True,
        wide=True,
    )


def _median_shares(table: pl.DataFrame, venues: int) -> pl.DataFrame:
    """A venue with no row had next to nobody."""
    padded = pl.col("share").extend_constant(0.0, venues - pl.len())
    return table.group_by("key").agg(padded.median()).filter(pl.col("share") > 0)


def _as_shares(table: pl.DataFrame) -> pl.DataFrame:
    texts = ["<1%" if share < 0.005 else f"{share:.0%}" for share in table["share"]]
    return table.with_columns(value="share", text=pl.Series(texts, dtype=pl.String))


def _grid(
    venues: Venues,
    title: str,
    columns: Mapping[Any, str],
    tables: Iterable[pl.DataFrame],
    note: str,
    darkest: float | None = None,
) -> Grid:
    """One table has venue, key, value and text, and another the same for the median venue."""
    cells, middle = tables

    def row(name: str, own: pl.DataFrame) -> tuple[str, list[Mark]]:
        found = {key: rest for key, *rest in own["key", "value", "text"].rows()}
        return venues.marked(name), [
            Mark(f"{name}, {header}", *found.get(key, (None, "not shown")))
            for key, header in columns.items()
        ]

    rows = [row(name, cells.filter(venue=name)) for name in venues.charted]
    return Grid(
        title=title,
        headers=list(columns.values()),
        rows=[row(_MEDIAN, middle)] * (venues.all.height > _FEW) + rows,
        note=f"{note} {venues.charted_note} {venues.marks_note(venues.charted)}",
        wide=True,
        has_names=True,
        darkest=darkest,
    )
