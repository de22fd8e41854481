"""The contexts that visits fall into, and how well suggestions fit."""

from collections.abc import Iterator

from footfall.report.blocks import Block
from footfall.report.facts import Facts


def blocks(facts: Facts) -> Iterator[Block]:
    yield from ()
