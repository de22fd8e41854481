"""A visitor's live events, in a database whose scope may differ from the folder's."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import polars as pl

from footfall.errors import InputError
from footfall.store import events
from footfall.store.database import (
    Database,
    UnavailableError,
    default_url,
    has_default_database,
    open_database,
    url_of,
)
from footfall.store.key import KEY_VARIABLE, Hasher


class LiveEvents:
    """Visitors are asked for by their hashes under `key`."""

    def __init__(self, database: Database, key: Hasher) -> None:
        self.database, self._key = database, key
        fingerprint = database.fingerprint()
        self._is_bound, self.theirs = fingerprint is not None, key.as_in(fingerprint)
        if fingerprint not in (None, self.theirs.fingerprint):
            raise InputError(
                f"The ids in {database.name} were hashed with another key, so no visitor can be "
                f"found there. Set {KEY_VARIABLE} to that key."
            )

    def marks(self, hashes: Collection[str]) -> list[int]:
        own = pl.Series(sorted(hashes), dtype=pl.String)
        return list(map(events.mark, self.theirs.from_scope(own, self._key.scope)))

    def of(self, hashes: Collection[str]) -> list[events.Event]:
        stored = sorted(it for mark in self.marks(hashes) for it in self.database.of_visitor(mark))
        return [events.decode(row.event) for row in stored]

    def due(self, hashes: Collection[str]) -> list[int]:
        """The marks to erase. A database that was never bound has no scope to record them in."""
        done = {mark for _, mark in self.database.erasures()}
        marks = self.marks(hashes) if self._is_bound else []
        return [it for it in marks if it not in done or self.database.of_visitor(it, most=1)]

    def erase(self, hashes: Collection[str]) -> None:
        """Also with none due, since an earlier try may have left bytes in the database's log."""
        self.database.erase(self.due(hashes))


@contextmanager
def databases(
    folders: Sequence[Path], given: str | os.PathLike[str] | None, key: Hasher
) -> Iterator[list[LiveEvents]]:
    """The one given, and those beside the folders."""
    urls = [] if given is None else [url_of(given, folders[0])]
    urls += [default_url(folder) for folder in folders if has_default_database(folder)]
    try:
        with ExitStack() as stack:
            opened = (stack.enter_context(closing(open_database(url))) for url in urls)
            yield [LiveEvents(it, key) for it in {it.identity: it for it in opened}.values()]
    except UnavailableError as problem:
        raise InputError(f"The event database is unavailable: {problem}. Try again.") from None
