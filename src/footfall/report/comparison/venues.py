"""All that a section of the comparison may draw on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

MOST_ROWS = 24  # of venues in a chart


@dataclass(frozen=True, eq=False)
class Venues:
    tables: Mapping[str, pl.DataFrame]
    manifest: Mapping[str, Any]

    @property
    def all(self) -> pl.DataFrame:
        return self.tables["venues"]

    @cached_property
    def by_unit(self) -> dict[str, pl.DataFrame]:
        """Those that may be ranked together, the busiest first. The commonest unit leads."""
        return {unit: own for (unit,), own in self.all.group_by("unit", maintain_order=True)}

    @property
    def are_mixed(self) -> bool:
        return len(self.by_unit) > 1

    @property
    def have_the_same_days(self) -> bool:
        return self.all.n_unique(["first_day", "last_day"]) <= 1

    @cached_property
    def flagged(self) -> set[str]:
        return set(self.tables["coverage_flags"]["venue"])

    def marked(self, venue: str) -> str:
        return venue + " †" * (venue in self.flagged)

    def marks_note(self, names: Iterable[str]) -> str:
        return "† See Coverage." * (not self.flagged.isdisjoint(names))

    def among(self, names: pl.Series) -> "Venues":
        chosen = self.all.filter(pl.col("venue").is_in(names.implode()))
        return Venues({**self.tables, "venues": chosen}, self.manifest)

    @cached_property
    def charted(self) -> list[str]:
        """As many as a chart has room for."""
        if self.all.height <= MOST_ROWS:
            return self.all["venue"].to_list()
        each = MOST_ROWS // len(self.by_unit)
        return [name for own in self.by_unit.values() for name in own["venue"].head(each)]

    @property
    def charted_note(self) -> str:
        if len(self.charted) == self.all.height:
            return ""
        which = "The busiest of each unit" if self.are_mixed else f"The {MOST_ROWS} busiest"
        return f"{which} are shown; the tables beside this page have all {self.all.height:,}."


def amount(value: float) -> str:
    """
    >>> amount(1234.5), amount(3.14)
    ('1,234', '3.1')
    """
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"
