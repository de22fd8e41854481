"""How well the next place can be foreseen."""

from collections.abc import Iterator

from footfall.report.blocks import Block, Cell, Table
from footfall.report.facts import Facts
from footfall.report.privacy import ENOUGH

_NAMES = {
    "ranker": "The ranker",
    "markov": "Usual moves from here (Markov)",
    "frequent": "The visitor's most frequent",
    "popular": "The most popular",
}


def blocks(facts: Facts) -> Iterator[Block]:
    table = facts.tables.get("next_place_accuracy")
    if table is None or table.filter(ENOUGH).is_empty():
        return
    rows = [
        [Cell(_NAMES[method]), *(Cell(f"{hit:.0%}") for hit in hits), Cell(f"{mrr:.2f}")]
        for method, *hits, mrr in table.select("method", "acc@1", "acc@5", "acc@10", "mrr").rows()
    ]
    yield Table(
        title="Forecasting the next place",
        headers=["Method", "First guess", "Top 5", "Top 10", "MRR"],
        rows=rows,
        note=f"How often the guess was right, on the {table['cases'][0]:,} moves in the log's last "
        "fifth, having learned from the rest. MRR is the mean of 1 / rank.",
    )
