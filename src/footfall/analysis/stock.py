"""All that an analysis is made from: its history, and what was found out while reading it."""

import json
from dataclasses import dataclass, field
from itertools import filterfalse
from typing import Any, Self

import msgspec
import polars as pl

from footfall.analysis.folder import Analysis
from footfall.errors import InputError
from footfall.io.clock import Clock
from footfall.io.damage import is_sound
from footfall.io.reader import Table
from footfall.io.stacking import stacked
from footfall.store.history import VENUE, History
from footfall.tables import LOGS, RowCounts
from footfall.venue.venue import Venue

NEEDS_RETRAINING = "needs_retraining"  # in the manifest of a folder that has lost visitors


@dataclass
class Ledger:
    """The manifest's `reading`. Its counts are of what was dropped before reaching the history."""

    clock: Clock | None = None
    counts: dict[str, RowCounts] = field(default_factory=dict)
    learned: dict[str, Any] = field(default_factory=dict)  # such as that days come first
    randomised_share: float | None = None
    live: dict[str, Any] | None = None  # which of a server's events are in
    gathered: tuple[int, int] | None = None  # the span of its rows, if updates brought some
    analysed_from: str | None = None  # among several venues, the stamp of its files and options

    def count(self, table: str) -> RowCounts:
        return self.counts.setdefault(table, RowCounts())


@dataclass
class Change:
    """How a history differs from the one that the earlier results were made from."""

    first_new_row: int | None = None  # the earliest time among the logs' new rows
    tables: set[str] = field(default_factory=set)  # all that changed
    has_removals: bool = False


@dataclass
class Stock:
    history: History = field(default_factory=lambda: History({}))
    ledger: Ledger = field(default_factory=Ledger)
    change: Change = field(default_factory=Change)

    @classmethod
    def of(cls, analysis: Analysis) -> Self:
        history = History.open(analysis.folder, analysis.manifest)
        if not history.is_whole:
            raise InputError(
                f"{analysis.folder} lacks some of its inputs, as folders of format version 1 do. "
                "Run footfall analyze once more, and it can be updated from then on."
            )
        for path in filterfalse(is_sound, history.files.values()):
            raise InputError(
                f"{path} is missing or damaged. Restore it, or run footfall analyze again."
            )
        return cls(history, msgspec.convert(analysis.manifest["reading"], Ledger))

    @property
    def clock(self) -> Clock:
        assert self.ledger.clock is not None
        return self.ledger.clock

    @property
    def is_of_an_app(self) -> bool:
        """Whether it was never given a log of places, so that interactions make the visits."""
        return self.ledger.counts.keys().isdisjoint(LOGS)

    def span(self) -> tuple[int, int] | None:
        """Of the logs' times, or with no log of the interactions'."""
        history = self.history
        times = [time for log in history.logs for time in history.span(log)]
        if not times and history.pieces("interactions"):
            ends = history.scan("interactions").select(pl.min("time"), last=pl.max("time"))
            times = [time for time in ends.collect().row(0) if time is not None]
        return (min(times), max(times)) if times else None

    def venue(self) -> Venue:
        """As its tables describe it."""
        return Venue.from_json(json.loads(self.history.files[VENUE].read_bytes()))

    def table(self, name: str, rows: pl.DataFrame) -> Table:
        """With counts of its own, since whoever uses the rows may drop more."""
        counts = RowCounts()
        counts.add(self.ledger.count(name))
        origin = f"the analysis's {name}"
        return Table(name, origin, stacked(name, [rows]), counts, self.clock.elapsed)

    def tables(self, *names: str) -> dict[str, Table]:
        """These, or all but the logs."""
        held = [it for it in self.history.names if (it in names if names else it not in LOGS)]
        return {name: self.table(name, self.history.scan(name).collect()) for name in held}
