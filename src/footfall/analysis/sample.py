"""The visitors that models learn from: all of them, unless the log is too long for memory."""

from functools import cached_property

import numpy as np
import polars as pl

from footfall import progress
from footfall.analysis.parted import Parted
from footfall.analysis.roster import Roster
from footfall.inputs import Inputs
from footfall.io.ids import positions_among
from footfall.kernels import Ints, ints
from footfall.visits.activity import Activity
from footfall.visits.attendance import Attendance
from footfall.visits.counts import count_of
from footfall.visits.events import by_device
from footfall.wording import percent

MOST_ROWS, MOST_VISITS = 10_000_000, 1_000_000


class Sample:
    """`roster` is None where there is no log of places, and everything is in memory already."""

    def __init__(self, everyone: Attendance, roster: Roster | None, inputs: Inputs) -> None:
        self._everyone, self._roster, self._inputs = everyone, roster, inputs
        rows = 0 if roster is None else int(roster.all_rows.sum())
        self._most_rows = min(MOST_ROWS, rows * MOST_VISITS // max(1, count_of(everyone)))
        self.is_everyone = rows <= self._most_rows

    @cached_property
    def _drawn(self) -> Ints:
        assert self._roster is not None
        return self._roster.thinned(np.arange(len(self._roster.ids)), self._most_rows)

    @property
    def share(self) -> float:
        """Of the visitors."""
        return (
            1.0
            if self._roster is None or self.is_everyone
            else len(self._drawn) / len(self._roster.ids)
        )

    @cached_property
    def activity(self) -> Activity:
        """Labels are few, so all who have one are in."""
        if isinstance(self._everyone, Activity):
            return self._everyone
        assert isinstance(self._everyone, Parted) and self._roster is not None
        chosen = self._drawn
        if not self.is_everyone:
            share = percent(self.share)
            progress.note(f"Models learn from {share} of the visitors. Figures count them all.")
            chosen = np.union1d(chosen, self._roster.thinned(self._devices("labels"), MOST_ROWS))
        return self._everyone.gathered(chosen)

    def beside_clicks(self) -> dict[str, pl.DataFrame]:
        """The tables, with the presence rows of those who clicked or searched."""
        tables = {name: table.rows for name, table in self._inputs.tables.items()}
        if self._roster is None or "presence" not in tables:
            return tables
        devices = np.union1d(self._devices("interactions"), self._devices("searches"))
        chosen = self._roster.thinned(devices, MOST_ROWS)
        if len(chosen) < len(devices):
            # Without their presence, their clicks would seem to come from nowhere in the venue.
            rows = tables["interactions"].with_row_index("\0")
            owners = by_device(rows, self._inputs.rows("links"), self._roster.ids, "\0")
            lost = owners.filter(~np.isin(ints(owners["device"]), chosen))["\0"]
            tables["interactions"] = rows.filter(~rows["\0"].is_in(lost.implode())).drop("\0")
        read = self._roster.share(chosen, ["presence"]).read(self._inputs.venue, self._inputs.clock)
        del tables["presence"]
        return tables | {name: table.rows for name, table in read.tables.items()}

    def _devices(self, table: str) -> Ints:
        """The codes of those who have a row in a table, or share a login with one who has."""
        assert self._roster is not None
        rows, links = self._inputs.rows(table), self._inputs.rows("links")
        if rows is None:
            return np.empty(0, np.int64)
        named = rows["visitor"].unique().cast(pl.String)
        if links is not None:
            pairs = links.select(pl.col("id", "visitor").cast(pl.String))
            logins = pl.concat(
                [named, pairs.filter(pl.col("visitor").is_in(named.implode()))["id"]]
            )
            own = pairs.filter(pl.col("id").is_in(logins.implode()))
            named = pl.concat([logins, own["visitor"]])
        return np.unique(ints(positions_among(named, self._roster.ids).drop_nulls()))
