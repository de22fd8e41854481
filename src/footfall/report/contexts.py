"""The contexts that visits fall into, and how well suggestions fit."""

from collections.abc import Iterator

import polars as pl

from footfall.report.blocks import Block, Cell, Table
from footfall.report.facts import Facts
from footfall.report.privacy import ENOUGH, hidden_note, shortened
from footfall.wording import percent

_METHODS = {
    "auto": "All signals, blended",
    "sto": "This visit alone",
    "sflt0": "Earlier visits alone",
    "popular": "The most popular",
}


def blocks(facts: Facts) -> Iterator[Block]:
    if found := facts.manifest.get("recommendations"):
        yield from _contexts(facts.tables["contexts"], found["suggests"])
        if (accuracy := facts.tables.get("recommendation_accuracy")) is not None:
            yield from _accuracy(accuracy, found["suggests"])


def _contexts(table: pl.DataFrame, things: str) -> Iterator[Block]:
    if (shown := table.filter(ENOUGH)).is_empty():
        return
    columns = shown.select(shortened(pl.col("context", "typical")), "share").rows()
    yield Table(
        title="Contexts",
        headers=["What drives the visit", "Most often", "Visits"],
        rows=[
            [Cell(name[0].upper() + name[1:]), Cell(typical or "–"), Cell(percent(share))]
            for name, typical, share in columns
        ],
        text_columns=2,
        note=f"Visits with two {things} or more, by what those have in common beyond chance. "
        f"{hidden_note(table, shown)}",
    )


def _accuracy(table: pl.DataFrame, things: str) -> Iterator[Block]:
    if table.filter(ENOUGH).is_empty():
        return
    measures = table.select("method", "recall@5", "recall_low", "recall_high").rows()
    yield Table(
        title=f"Suggesting {things}",
        headers=["Going by", "Found", "95% interval"],
        rows=[
            [Cell(_METHODS[method]), Cell(f"{recall:.0%}"), Cell(f"{low:.0%} to {high:.0%}")]
            for method, recall, low, high in measures
        ],
        note=f"The share of a visit's later {things} that five suggestions found, made halfway "
        f"through. Tested on one visit each of {table['visitors'][0]:,} visitors.",
    )
