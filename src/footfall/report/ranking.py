"""How well the live ranking foresees clicks."""

from collections.abc import Iterator

from footfall.report.blocks import Block
from footfall.report.facts import Facts


def blocks(facts: Facts) -> Iterator[Block]:
    yield from ()
