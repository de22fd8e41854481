"""How well the live ranking foresees clicks."""

from collections.abc import Iterator

from footfall.report.blocks import Block, Cell, Table
from footfall.report.facts import Facts
from footfall.report.privacy import ENOUGH

_NAMES = {
    "ranker": "Live ranking",
    "last click": "Same as the last click",
    "static": "The most clicked first",
}


def blocks(facts: Facts) -> Iterator[Block]:
    table = facts.tables.get("ranking_accuracy")
    if table is None or (overall := table.filter(ENOUGH, clicks="all")).is_empty():
        return
    rows = [
        [Cell(_NAMES[method]), *(Cell("–" if each is None else f"{each:.2f}") for each in scores)]
        for method, *scores in overall.select("method", "mrr", "f1", "log_loss").rows()
    ]
    yield Table(
        title="Ordering the app's items",
        headers=["Method", "MRR", "F1", "Log loss"],
        rows=rows,
        note=f"How well each order foresaw the {overall['cases'][0]:,} interactions in the last "
        "fifth, having learned from the rest. MRR is the mean of 1 / rank, and F1 is that of the "
        "first item shown, averaged over items. For log loss, lower is better.",
    )
