"""Keeping the events of those who are erased, or have opted out, from the database."""

from collections.abc import Sequence
from pathlib import Path

from footfall.options import PrivacyOptions
from footfall.privacy.holdings import Holdings
from footfall.privacy.live import LiveEvents
from footfall.store.absent import ERASED
from footfall.store.database import Database, Row
from footfall.store.shield import Shield


def barred_by(folder: Path, lists: Sequence[str], database: Database) -> frozenset[int]:
    """The marks of those whom a folder or these lists leave out.

    Those forgotten there are erased here too, since `forget` may not have known this database.
    """
    shield, holdings = (
        Shield.of(folder, None, PrivacyOptions(opt_out=list(lists))),
        Holdings(folder),
    )
    if lists:
        shield = shield.widened(holdings.spelled_links())
    live = LiveEvents(database, holdings.key)
    if live.due(forgotten := shield.absent(ERASED)):
        live.erase(forgotten)
    return frozenset(live.marks(shield.absent()))


class Gate:
    """Use it on the one thread that writes."""

    def __init__(self) -> None:
        self.barred: frozenset[int] = frozenset()
        self._erased: set[int] = set()
        self._erasure = 0

    def add(self, database: Database, batches: Sequence[Sequence[Row]]) -> list[tuple[int, int]]:
        """Gives the number of new rows in each batch, and of those left out."""
        self._catch_up(database)
        barred, erased = self.barred, self._erased
        kept = (
            [
                [it for it in rows if it.mark not in barred and it.mark not in erased]
                for rows in batches
            ]
            if barred or erased
            else batches
        )
        new = database.add(kept)
        # Another worker's erasure may have come between the look and the commit.
        if (meanwhile := self._catch_up(database)) and (
            late := meanwhile.intersection(row.mark for rows in kept for row in rows)
        ):
            database.erase(sorted(late))
        return [(n, len(all_) - len(own)) for n, all_, own in zip(new, batches, kept, strict=True)]

    def _catch_up(self, database: Database) -> set[int]:
        erasures = database.erasures(self._erasure)
        self._erasure = erasures[-1][0] if erasures else self._erasure
        self._erased |= (marks := {mark for _, mark in erasures})
        return marks
