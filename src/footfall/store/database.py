"""Where live events are kept, and what the server asks of that place."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from footfall.errors import InputError
from footfall.io.clock import Clock
from footfall.io.paths import is_remote
from footfall.store.folders import ANALYSIS

_SQLITE = "sqlite:///"


class UnavailableError(Exception):
    """The database is full, locked or failing. Nothing was promised, so a retry is right."""


class Row(NamedTuple):
    """An event on its way in."""

    mark: int  # of its visitor
    retry: int | None  # a digest of its `id`: a visitor's second row with it is not stored
    event: bytes


class Stored(NamedTuple):
    number: int  # rises in the order of storing, and is never used twice
    received: int  # microseconds
    event: bytes


class Database(Protocol):
    """One connection, for one thread at a time. Any method may raise UnavailableError."""

    identity: str  # made with the database, so that its numbers are not taken for another's

    def bind(self, fingerprint: str, clock: Clock) -> None:
        """Refuse a key or a kind of time other than those of the events already stored."""

    def fingerprint(self) -> str | None:
        """Of the key and scope that it was last bound to."""

    def version(self) -> int:
        """A number that changes whenever another connection commits. It must be cheap."""

    def add(self, batches: Sequence[Sequence[Row]]) -> list[int]:
        """Store all durably, or none. Gives the number of new rows in each batch."""

    def of_visitor(self, mark: int, after: int = 0, most: int | None = None) -> list[Stored]:
        """A visitor's events numbered above `after`, in order; the latest if there are more."""

    def between(self, after: int, last: int) -> list[Stored]:
        """Everyone's events numbered above `after`, up to `last`."""

    def last_number(self) -> int: ...

    def erase(self, marks: Sequence[int]) -> int:
        """Overwrite these visitors' events, and record the erasure. Gives their number."""

    def erasures(self, after: int = 0) -> list[tuple[int, int]]:
        """The number and the mark of each erasure, in order."""

    def close(self) -> None: ...


def live_folder(analysis: Path) -> Path:
    """Beside the analysis and not in it, since the next analysis replaces that folder whole."""
    # Not resolved: a link that is pointed at each new analysis keeps its one database.
    return Path(os.path.normpath(analysis.absolute()) + ".live")


def default_url(analysis: Path) -> str:
    return f"{_SQLITE}{live_folder(analysis) / 'events.sqlite'}"


def url_of(live: str | os.PathLike[str], out: Path) -> str:
    """`live` is a served folder, which may be the `out` that is yet to be written, or a URL."""
    return default_url(Path(live)) if Path(live).is_dir() or Path(live) == out else os.fspath(live)


def has_default_database(analysis: Path) -> bool:
    return not is_remote(analysis) and Path(default_url(analysis).removeprefix(_SQLITE)).exists()


def open_database(url: str, create: bool = False) -> Database:
    """From `sqlite:///relative/path`, `sqlite:////absolute/path`, or a bare path."""
    from footfall.store.sqlite import SQLite

    scheme, is_url, _ = url.partition("://")
    name = url.removeprefix(_SQLITE)
    if (is_url and name == url) or name in ("", ":memory:"):
        # The rest of a URL may hold a password.
        raise InputError(
            f"The database {scheme + '://…' if is_url else repr(url)} cannot be used. "
            "Give a SQLite file, such as sqlite:////var/lib/footfall/events.sqlite."
        )
    path = Path(name).resolve()
    if inside := next((folder for folder in path.parents if _is_analysis(folder)), None):
        raise InputError(
            f"The database would be inside {inside}, which the next analysis replaces while "
            "events are being written. Put it elsewhere."
        )
    return SQLite(path, create)


def _is_analysis(folder: Path) -> bool:
    try:
        return bool(ANALYSIS.read_index(folder))
    except InputError:
        return False
