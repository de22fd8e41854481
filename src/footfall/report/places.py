"""The figures of each place and category."""

from collections.abc import Callable, Iterator
from typing import Any

import polars as pl

from footfall.report.blocks import Bars, Block, Cell, Mark, Table
from footfall.report.facts import Facts
from footfall.report.plans import FLOOR_NUMBER
from footfall.report.privacy import ENOUGH, floor_label, hidden_note, shortened
from footfall.wording import counted, duration, percent

_MOST_ROWS = 1_000
_BARS = 12
_FIGURES: dict[str, tuple[str, Callable[[Any], str]]] = {
    "visits": ("Visits", "{:,}".format),
    "visitors": ("Visitors", "{:,}".format),
    "share": ("Share of visits", percent),
    "visits_per_day": ("Visits a day", "{:,.1f}".format),
    "dwell_median": ("Typical dwell", duration),
    "contested": ("Contested time", percent),
}


def lead(facts: Facts) -> str:
    dwell = " Times are the typical dwell there." * bool(facts.destinations["dwell_median"].count())
    return f"Figures are visits, each counted once at every place where it stayed.{dwell}"


def rankings(facts: Facts) -> Iterator[Block]:
    if facts.destinations.height:
        yield _bars("Most visited places", facts.destinations, "place", "")
    table = facts.tables["categories"]
    if (shown := facts.categorised(table, "category")).height:
        yield _bars("Most visited categories", shown, "category", hidden_note(table, shown))
    floors = (
        facts.tables["floors"]
        .filter(ENOUGH)
        .sort(FLOOR_NUMBER, "floor")
        .with_columns(floor_label("floor"))
    )
    if floors.height > 1:
        yield _bars("Floors", floors, "floor", "")


def _bars(title: str, table: pl.DataFrame, label: str, note: str) -> Bars:
    marks = [
        Mark(name, visits, f"{visits:,}" + (f" · {duration(dwell)}" if dwell else ""))
        for name, visits, dwell in table.select(label, "visits", "dwell_median").head(_BARS).rows()
    ]
    return Bars(title=title, marks=marks, note=note)


def blocks(facts: Facts) -> Iterator[Block]:
    table = facts.tables["places"]
    shown = facts.named(table, "place")
    if shown.is_empty():
        return
    is_way = pl.col("kind").is_in(["corridor", "entrance"])
    is_part = pl.col("place").is_in([facts.labels.get(place) for place in facts.parts_of_places])
    kind = pl.when(is_way).then("kind").when("is_zone").then(pl.lit("zone"))
    listed = (
        shown.sort(is_way | is_part, maintain_order=True)
        .head(_MOST_ROWS)
        .with_columns(shortened(pl.coalesce("category", kind)), shortened(pl.col("floor")))
    )
    texts = [name for name in ("place", "category", "floor") if listed[name].count()]
    figures = {name: figure for name, figure in _FIGURES.items() if (listed[name] > 0).any()}
    rows = [
        [Cell(row[name] or "") for name in texts]
        + [
            Cell(
                "–" if row[name] is None else form(row[name]),
                row[name] and float(f"{row[name]:.6g}"),
            )
            for name, (_, form) in figures.items()
        ]
        for row in listed.rows(named=True)
    ]
    notes = [
        f"The busiest {listed.height:,} of {shown.height:,} places."
        * (shown.height > listed.height),
        "A zone includes the places in it." * listed["is_zone"].any(),
        "Shares and daily figures count only the days on which a place was open and heard.",
    ]
    if hidden := table.filter(pl.col("visits") > 0).height - shown.height:
        notes += [f"{counted(hidden, 'place')} not listed.", hidden_note(table, shown)]
    yield Table(
        title="",
        headers=[name.capitalize() for name in texts] + [header for header, _ in figures.values()],
        rows=rows,
        text_columns=len(texts),
        sortable=True,
        note=" ".join(notes),
        wide=True,
    )
