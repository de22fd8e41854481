"""How people move."""

from collections.abc import Iterator

import polars as pl

from footfall.report.blocks import Bars, Block, Cell, Mark, Table
from footfall.report.facts import Facts
from footfall.report.headline import strongest_pairs
from footfall.report.privacy import ENOUGH, floor_label, hidden_note, hidden_share
from footfall.wording import percent

_ROWS, _MOST_ROWS = 10, 200
_ONWARD = ("Most often to", "Second", "Third")


def lead(facts: Facts) -> str:
    if facts.activity.rules.checkins:
        return "A move is a step from one check-in to the next within a visit."
    return "A move is a step from one stay to the next within a visit, passing over corridors."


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
    yield from _onward(facts)


def _flows(title: str, table: pl.DataFrame, shown: pl.DataFrame, amount: str) -> Iterator[Block]:
    rows = shown.select("origin", "destination", amount).head(_ROWS).rows()
    marks = [
        Mark(f"{origin} → {destination}", count, f"{count:,}")
        for origin, destination, count in rows
    ]
    if marks:
        note = "Visits that came in and left by each. " * (amount == "visits")
        yield Bars(title=title, marks=marks, note=note + hidden_note(table, shown, amount))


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


def _onward(facts: Facts) -> Iterator[Block]:
    flows = facts.tables["flows"]
    shown = facts.named(flows, "origin", "destination")
    origins = (
        shown.sort("moves", descending=True, maintain_order=True)
        .group_by("origin", maintain_order=True)
        .agg(pl.col("destination", "share").head(len(_ONWARD)), pl.col("moves").sum())
        .sort("moves", descending=True, maintain_order=True)
    )
    rows = []
    for origin, places, shares, _ in origins.head(_MOST_ROWS).rows():
        onward = [
            Cell(f"{to} ({percent(share)})") for to, share in zip(places, shares, strict=True)
        ]
        rows.append([Cell(origin), *onward, *[Cell("")] * (len(_ONWARD) - len(onward))])
    if rows:
        cut = f" The {_MOST_ROWS} busiest places are listed." * (origins.height > _MOST_ROWS)
        yield Table(
            title="Onward from each place",
            headers=["From", *_ONWARD],
            rows=rows,
            text_columns=1 + len(_ONWARD),
            sortable=True,
            wide=True,
            note=f"Shares of the moves from that place.{cut} {hidden_note(flows, shown, 'moves')}",
        )
