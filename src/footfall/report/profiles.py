"""The kinds of visitor."""

from collections.abc import Iterator

import polars as pl

from footfall.report.blocks import Block, Cell, Table
from footfall.report.facts import Facts
from footfall.report.privacy import ENOUGH, hidden_note, shortened
from footfall.wording import duration, percent


def blocks(facts: Facts) -> Iterator[Block]:
    table = facts.tables.get("profiles")
    if table is None or (shown := table.filter(ENOUGH)).height < 2:
        return
    has_dwell = bool((shown["dwell_median"] > 0).any())
    rows = [
        [
            Cell(name),
            Cell(percent(share)),
            Cell(f"{visits / visitors:.1f}"),
            *[Cell(duration(dwell) if dwell else "–")] * has_dwell,
        ]
        for name, share, visits, visitors, dwell in shown.select(
            shortened(pl.col("profile")), "share", "visits", "visitors", "dwell_median"
        ).rows()
    ]
    yield Table(
        title="Kinds of visitor",
        headers=["Profile", "Visitors", "Visits each", *["Typical visit"] * has_dwell],
        rows=rows,
        note=f"Visitors with like habits, named by what sets them apart. "
        f"{hidden_note(table, shown)}",
    )
