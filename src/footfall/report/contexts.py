"""The contexts that visits fall into."""

from collections.abc import Iterator

import polars as pl

from footfall.report.blocks import Block, Cell, Table
from footfall.report.facts import Facts
from footfall.report.models import end_of_training, suggested
from footfall.report.privacy import ENOUGH, hidden_note, shortened
from footfall.wording import percent


def blocks(facts: Facts) -> Iterator[Block]:
    table = facts.tables.get("contexts")
    if table is None or (shown := table.filter(ENOUGH)).is_empty():
        return
    until = f" up to {end}" if (end := end_of_training(facts)) else ""
    columns = shown.select(shortened(pl.col("context", "typical")), "share").rows()
    yield Table(
        title="Kinds of visit",
        headers=["What drives the visit", "Most often", "Visits"],
        rows=[
            [Cell(name[0].upper() + name[1:]), Cell(typical or "–"), Cell(percent(share))]
            for name, typical, share in columns
        ],
        text_columns=2,
        note=f"Visits{until} with two {suggested(facts)} or more, by what those have in common "
        f"beyond chance. {hidden_note(table, shown)}",
    )
