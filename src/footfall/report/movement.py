"""How people move."""

from collections.abc import Iterator

import polars as pl

from footfall.report.blocks import Bars, Block, Cell, Mark, Table
from footfall.report.facts import Facts
from footfall.report.headline import strongest_pairs
from footfall.report.privacy import ENOUGH, floor_label, hidden_note, hidden_share

_ROWS = 10


def blocks(facts: Facts) -> Iterator[Block]:
    tables = facts.tables
    flows = facts.named(tables["flows"], "origin", "destination")
    yield from _flows("Busiest moves between places", tables["flows"], flows, "moves")
    if hidden_share(tables["flows"], flows, "moves") > 0.25:
        categories = facts.categorised(tables["category_flows"], "origin", "destination")
        yield from _flows("Moves between categories", tables["category_flows"], categories, "moves")
    floors = (
        tables["floor_flows"]
        .filter(ENOUGH)
        .with_columns(floor_label("origin"), floor_label("destination"))
    )
    yield from _flows("Moves between floors", tables["floor_flows"], floors, "moves")
    doors = tables["entrances"].rename({"entrance": "origin", "exit": "destination"})
    yield from _flows(
        "Ways in and out", doors, facts.named(doors, "origin", "destination"), "visits"
    )
    yield from _paths(facts)
    yield from _together(facts)


def _flows(title: str, table: pl.DataFrame, shown: pl.DataFrame, amount: str) -> Iterator[Block]:
    rows = shown.select("origin", "destination", amount).head(_ROWS).rows()
    marks = [
        Mark(f"{origin} → {destination}", count, f"{count:,}")
        for origin, destination, count in rows
    ]
    if marks:
        yield Bars(
            title=title,
            marks=marks,
            note=f"{amount.capitalize()}. {hidden_note(table, shown, amount)}",
        )


def _paths(facts: Facts) -> Iterator[Block]:
    marks = [
        Mark(" → ".join(facts.labels[place] for place in path), visits, f"{visits:,}")
        for path, visits in facts.tables["paths"].filter(ENOUGH).select("path", "visits").rows()
        if all(place in facts.labels for place in path) and len(set(path)) == len(path)
    ]
    if marks:
        note = "Visits that took each, leaving out there-and-back."
        yield Bars(title="Common paths", marks=marks[:_ROWS], note=note)


def _together(facts: Facts) -> Iterator[Block]:
    pairs = strongest_pairs(facts).head(_ROWS).select("place", "other", "visits", "lift")
    rows = [
        [Cell(f"{place} + {other}"), Cell(f"{visits:,}"), Cell(f"{lift:,.1f}×")]
        for place, other, visits, lift in pairs.rows()
    ]
    if rows:
        yield Table(
            title="Visited together",
            headers=["Places", "Visits", "Lift"],
            rows=rows,
            note="Lift is how many times more often two places share a visit than by chance.",
        )
