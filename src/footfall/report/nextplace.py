"""Where people go next from each place, and how well that can be foreseen."""

from collections.abc import Iterator

import polars as pl

from footfall.report.blocks import Block, Cell, Table
from footfall.report.facts import Facts
from footfall.report.privacy import ENOUGH, hidden_note
from footfall.wording import percent

_NAMES = {
    "ranker": "The ranker, which footfall uses",
    "markov": "Usual moves from here (Markov)",
    "frequent": "The visitor's most frequent",
    "popular": "The most popular",
}
_ONWARD = ("Most often to", "Then", "Then")
_MOST_ROWS = 200


def blocks(facts: Facts) -> Iterator[Block]:
    yield from _onward(facts)
    yield from _accuracy(facts)


def _accuracy(facts: Facts) -> Iterator[Block]:
    table = facts.tables.get("next_place_accuracy")
    if table is None or table.filter(ENOUGH).is_empty():
        return
    rows = [
        [Cell(_NAMES[method]), *(Cell(f"{hit:.0%}") for hit in hits), Cell(f"{mrr:.2f}")]
        for method, *hits, mrr in table.select("method", "acc@1", "acc@5", "acc@10", "mrr").rows()
    ]
    margin = 100 * table["acc@1_margin"][0]
    yield Table(
        title="Forecasting the next place",
        headers=["Method", "First guess", "Top 5", "Top 10", "MRR"],
        rows=rows,
        wide=True,
        note=f"How often the guess was right, on {table['cases'][0]:,} moves in the log's last "
        f"fifth, having learned from the rest. A first guess is good to ±{margin:.0f} points. "
        "MRR is the mean of 1 / rank.",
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
