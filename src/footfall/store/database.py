"""Where live events are kept, and what the server asks of that place."""

import os
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from footfall.errors import InputError, MissingExtraError
from footfall.io.clock import Clock
from footfall.io.paths import is_remote
from footfall.store.folders import ANALYSIS

FORMAT_VERSION = 1
PATIENCE = 5.0  # seconds to wait for another connection
_SQLITE = "sqlite:///"
_POSTGRES = ("postgresql://", "postgres://")
# A mistyped URL, or libpq's other notation, would become a file with the password in its name.
_NO_PATH = re.compile(r"^postgres(ql)?:|\b(password|dbname|host) *=|:[^/\\]*@")


class UnavailableError(Exception):
    """The database is full, locked, down or failing. Nothing was promised, so a retry is right."""


class Row(NamedTuple):
    """An event on its way in."""

    mark: int  # of its visitor
    retry: int | None  # a digest of its `id`: a visitor's second row with it is not stored
    event: bytes


class Stored(NamedTuple):
    number: int  # rises in the order of storing, and is never used twice
    received: int  # microseconds
    event: bytes


class Database(ABC):
    """One connection, for one thread at a time. Any method may raise UnavailableError.

    The SQL here is what SQLite and PostgreSQL both understand.
    """

    name: str  # for messages, where a URL could show a password
    identity: str  # made with the database, so that its numbers are not taken for another's
    is_shared = False  # with other machines, which may be serving from it even while it is empty

    @abstractmethod
    def version(self) -> int:
        """A number that changes whenever another connection commits. It must be cheap."""

    @abstractmethod
    def add(self, batches: Sequence[Sequence[Row]]) -> list[int]:
        """Store all durably, or none. Gives the number of new rows in each batch."""

    @abstractmethod
    def last_number(self) -> int:
        """No event that is yet to be committed will have this number, or a lower one."""

    @abstractmethod
    def expire(self, before: int) -> int:
        """Overwrite the events timed before this, on their own clock. Gives their number."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _run(self, statement: str, *values: Any) -> list[Any]: ...

    @abstractmethod
    def _begin(self) -> None:
        """Open a transaction, once no other writer has one."""

    @abstractmethod
    def _in_transaction(self) -> bool: ...

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        """Writers take turns, so that numbers are committed in the order they were given out."""
        try:
            self._begin()
            yield
            self._run("COMMIT")
        finally:
            if self._in_transaction():
                self._run("ROLLBACK")

    @abstractmethod
    def _events_of(self, mark: int) -> str:
        """The table to read a visitor's events from."""

    @abstractmethod
    def _remove(self, mark: int) -> int:
        """A visitor's events, in a transaction. Gives their number."""

    @abstractmethod
    def _scrub(self) -> None:
        """Rid the files of what erasures have removed."""

    def facts(self) -> dict[str, str]:
        return dict(self._run("SELECT name, value FROM facts"))

    def fingerprint(self) -> str | None:
        """Of the key and scope that it was last bound to."""
        return self.facts().get("key")

    def bind(self, fingerprint: str, clock: Clock) -> None:
        """Refuse a key or a kind of time other than those of the events already stored."""
        times = "plain seconds" if clock.elapsed else "instants" if clock.zone else "zoneless dates"
        wanted = {"key": fingerprint, "times": times}
        if wanted.items() <= self.facts().items():
            return
        with self._transaction():
            facts = self.facts()
            is_used = self.is_shared or self.last_number() or self.erasures()
            if facts.get("key", fingerprint) != fingerprint and is_used:
                raise InputError(
                    f"The ids in {self.name} were hashed with another key. "
                    "Set FOOTFALL_KEY to that key, or start a new --database."
                )
            if facts.get("times", times) != times and self.last_number():
                raise InputError(
                    f"The times in {self.name} are {facts['times']}, but the analysis has {times}. "
                    "Analyse with the earlier --timezone, or start a new --database."
                )
            for name, value in wanted.items():
                self._note(name, value)

    def claim(self, venue: str, is_successor: bool) -> None:
        """Keep a shared database to one venue. A later analysis of it may go by another name."""
        if not self.is_shared or f"venue {venue}" in self.facts():
            return
        with self._transaction():
            known = {name for name in self.facts() if name.startswith("venue ")}
            if known and f"venue {venue}" not in known and not is_successor:
                raise InputError(
                    f"{self.name} belongs to another analysis. Give each venue its own --database. "
                    "If this is the same venue, serve a copy of that analysis, or analyse "
                    "with --live and the database's URL."
                )
            self._note(f"venue {venue}", "")

    def of_visitor(self, mark: int, after: int = 0, most: int | None = None) -> list[Stored]:
        """A visitor's events numbered above `after`, in order; the latest if there are more."""
        rows = self._run(
            f"SELECT number, received, event FROM {self._events_of(mark)} "
            "WHERE mark = ? AND number > ? ORDER BY number DESC LIMIT ?",
            mark,
            after,
            sys.maxsize if most is None else most,
        )
        return list(map(Stored._make, reversed(rows)))

    def between(self, after: int, last: int) -> list[Stored]:
        """Everyone's events numbered above `after`, up to `last`."""
        rows = self._run(
            "SELECT number, received, event FROM events "
            "WHERE number > ? AND number <= ? AND event IS NOT NULL ORDER BY number",
            after,
            last,
        )
        return list(map(Stored._make, rows))

    def erase(self, marks: Sequence[int]) -> int:
        """Overwrite these visitors' events, and record the erasure. Gives their number."""
        erased = 0
        with self._transaction():
            for mark in marks:
                erased += self._remove(mark)
                self._run("INSERT INTO erasures (mark) VALUES (?)", mark)
        self._scrub()
        return erased

    def erasures(self, after: int = 0) -> list[tuple[int, int]]:
        """The number and the mark of each erasure, in order."""
        return self._run("SELECT number, mark FROM erasures WHERE number > ? ORDER BY 1", after)

    def removals(self) -> int:
        """Rises whenever events are erased or expire, so that copies of them must be dropped."""
        return self._one(
            "SELECT (SELECT coalesce(max(number), 0) FROM erasures)"
            " + coalesce(max(CAST(value AS BIGINT)), 0) FROM facts WHERE name = 'expiries'"
        )

    def _count_an_expiry(self) -> None:
        self._note("expiries", str(int(self.facts().get("expiries", 0)) + 1))

    def _note(self, name: str, value: str) -> None:
        self._run(
            "INSERT INTO facts VALUES (?, ?)"
            " ON CONFLICT (name) DO UPDATE SET value = excluded.value",
            name,
            value,
        )

    def _one(self, statement: str, *values: Any) -> int:
        rows = self._run(statement, *values)
        return int(rows[0][0] or 0) if rows else 0

    def _cannot_open(self, problem: Exception) -> InputError:
        return InputError(
            f"The database {self.name} cannot be opened: {getattr(problem, 'strerror', problem)}. "
            "Mend that, or name another with --database."
        )

    def _absent(self) -> InputError:
        return InputError(f"There is no database at {self.name}. footfall serve makes it.")

    def _check_format(self, is_ours: bool, version: int) -> None:
        if not is_ours:
            raise InputError(f"{self.name} is another program's database. Name a new one.")
        if version > FORMAT_VERSION:
            raise InputError(f"{self.name} was written by a newer footfall. Upgrade to open it.")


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


def open_database(url: str, create: bool = False, patience: float = PATIENCE) -> Database:
    """From `postgresql://…`, `sqlite:///relative/path`, `sqlite:////absolute/path`, or a path."""
    if url.startswith(_POSTGRES):
        return _open_postgres(url, create, patience)
    from footfall.store.sqlite import SQLite

    name = url.removeprefix(_SQLITE)
    if name in ("", ":memory:") or (name == url and ("://" in url or _NO_PATH.search(url))):
        scheme = re.match(r"[\w+]+://", url)  # the rest may hold a password
        raise InputError(
            f"The database {scheme[0] + '… ' if scheme else ''}cannot be used. Give a SQLite "
            "file, such as sqlite:////var/lib/footfall/events.sqlite, or postgresql://HOST/NAME."
        )
    path = Path(name).resolve()
    if inside := next((folder for folder in path.parents if _is_analysis(folder)), None):
        raise InputError(
            f"The database would be inside {inside}, which the next analysis replaces while "
            "events are being written. Put it elsewhere."
        )
    return SQLite(path, create, patience)


def _open_postgres(url: str, create: bool, patience: float) -> Database:
    try:
        from footfall.store.postgres import Postgres
    except ImportError:
        raise MissingExtraError.for_("PostgreSQL", "postgres") from None
    return Postgres(url, create, patience)


def _is_analysis(folder: Path) -> bool:
    try:
        return bool(ANALYSIS.read_index(folder))
    except InputError:
        return False
