"""Who comes together."""

from collections.abc import Iterator

from footfall.groups.parties.compare import LARGEST_LISTED
from footfall.report.blocks import Bars, Block, Mark, Notes
from footfall.report.facts import Facts
from footfall.report.privacy import ENOUGH, hidden_note
from footfall.wording import percent


def blocks(facts: Facts) -> Iterator[Block]:
    table = facts.tables["party_sizes"]
    shown = table.filter(ENOUGH)
    if facts.tables["parties"].is_empty():
        yield Notes(title="Party sizes", sentences=["No visits were found to move together."])
        return
    marks = [
        Mark(_size(size), share, percent(share))
        for size, share in shown.select("size", "share").rows()
    ]
    note = "Share of visits. Only companions whom the log also follows are seen. "
    yield Bars(title="Party sizes", marks=marks, note=note + hidden_note(table, shown))


def _size(size: int) -> str:
    return {1: "Alone", 2: "In a pair"}.get(size) or f"Party of {size}" + " or more" * (
        size == LARGEST_LISTED
    )
