"""The few shapes that every section is built from. templates/blocks.html draws each."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

SHADES = 7


def shade(value: float, most: float) -> int:
    """1 to SHADES, by square root, so that one busy place does not wash out the others."""
    return 1 + min(SHADES - 1, int(SHADES * (value / most) ** 0.5)) if most > 0 else 1


@dataclass(kw_only=True)
class Block:
    title: str
    note: str = ""
    wide: bool = False

    @property
    def kind(self) -> str:
        return type(self).__name__.lower()


class Mark(NamedTuple):
    """One bar, column or square. A value of None is hidden."""

    label: str
    value: float | None
    text: str
    flagged: bool = False


@dataclass(kw_only=True)
class Bars(Block):
    marks: Sequence[Mark]


@dataclass(kw_only=True)
class Columns(Block):
    marks: Sequence[Mark]


@dataclass(kw_only=True)
class Grid(Block):
    headers: Sequence[str]
    rows: Sequence[tuple[str, Sequence[Mark]]]
    has_names: bool = False  # for rows, which need more room than weekdays
    darkest: float | None = None  # by default the largest value


class Cell(NamedTuple):
    text: str
    value: float | None = None  # what a column of numbers sorts by


@dataclass(kw_only=True)
class Table(Block):
    headers: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    text_columns: int = 1
    sortable: bool = False


@dataclass(kw_only=True)
class Notes(Block):
    sentences: Sequence[str]


class Shape(NamedTuple):
    path: str
    style: str
    tip: str = ""


class Label(NamedTuple):
    x: float
    y: float
    text: str


@dataclass(kw_only=True)
class Map(Block):
    height: float
    scale: tuple[float, str]  # a length on the page, and what it is on the ground
    most: int
    shapes: list[Shape] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)


class Section(NamedTuple):
    title: str
    blocks: list[Block]
    lead: str = ""  # what holds for all its blocks
