"""Live events in one SQLite file, shared by the workers of one machine."""

import secrets
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from footfall.errors import InputError
from footfall.io.clock import Clock
from footfall.store.database import Row, Stored, UnavailableError

FORMAT_VERSION = 1
_APPLICATION = int.from_bytes(b"ftfl")
_PATIENCE = 5.0  # seconds to wait for another writer
_ROWS_A_STATEMENT = 500

# Erasing must leave no bytes. SQLite leaves stale copies of the cells that it moves between pages,
# even with secure_delete, and moves them when it deletes. So `events` is only appended to and
# blanked in place, and the index, whose cells do move, holds nothing but numbers.
_TABLES = (
    "CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE events (number INTEGER PRIMARY KEY AUTOINCREMENT,"
    " mark INTEGER, retry INTEGER, received INTEGER, event BLOB)",
    "CREATE UNIQUE INDEX by_visitor ON events (mark, retry) WHERE mark IS NOT NULL",
    "CREATE TABLE erasures (number INTEGER PRIMARY KEY AUTOINCREMENT, mark INTEGER NOT NULL)",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
_SETTINGS = (
    "journal_mode = WAL",  # readers never wait for the writer
    "synchronous = FULL",  # a commit is on the disk, so it outlasts a power cut too
    "secure_delete = ON",
    "cache_size = -32000",
    "wal_autocheckpoint = 8000",
    "journal_size_limit = 67108864",
)


class SQLite:
    """See `Database` for what each method promises."""

    def __init__(self, path: Path, create: bool) -> None:
        self._path = path
        try:
            if not path.exists():
                self._create_file(create)
            self._connection = sqlite3.connect(
                path, timeout=_PATIENCE, isolation_level=None, check_same_thread=False
            )
            self._cursor = self._connection.cursor()
            self._prepare()
            self.identity = self._facts()["identity"]
        except (OSError, sqlite3.Error, UnavailableError) as problem:
            raise InputError(
                f"The database {path} cannot be opened: {getattr(problem, 'strerror', problem)}. "
                "Mend that, or name another with --database."
            ) from None

    def _create_file(self, is_allowed: bool) -> None:
        if not is_allowed:
            raise InputError(f"There is no database at {self._path}. footfall serve makes it.")
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._path.touch(0o600)  # SQLite gives its other files the same mode

    def _prepare(self) -> None:
        if self._is_blank():
            with self._transaction():
                if self._is_blank():  # unless another process was first
                    for statement in _TABLES:
                        self._run(statement)
                    self._run("INSERT INTO facts VALUES ('identity', ?)", secrets.token_hex(8))
        if self._one("PRAGMA application_id") != _APPLICATION:
            raise InputError(f"{self._path} is another program's database. Name a new file.")
        if self._one("PRAGMA user_version") > FORMAT_VERSION:
            raise InputError(f"{self._path} was written by a newer footfall. Upgrade to open it.")
        for setting in _SETTINGS:
            self._run(f"PRAGMA {setting}")

    def _is_blank(self) -> bool:
        return not self._one("SELECT count(*) FROM sqlite_master")

    def _facts(self) -> dict[str, str]:
        return dict(self._run("SELECT name, value FROM facts"))

    def _run(self, statement: str, *values: Any) -> list[Any]:
        try:
            return self._cursor.execute(statement, values).fetchall()
        except sqlite3.DatabaseError as problem:
            raise UnavailableError(str(problem)) from None

    def _one(self, statement: str) -> int:
        return int(self._run(statement)[0][0] or 0)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._run("BEGIN IMMEDIATE")
        try:
            yield
            self._run("COMMIT")
        finally:
            if self._connection.in_transaction:
                self._run("ROLLBACK")

    def bind(self, fingerprint: str, clock: Clock) -> None:
        times = "plain seconds" if clock.elapsed else "instants" if clock.zone else "zoneless dates"
        wanted, facts = {"key": fingerprint, "times": times}, self._facts()
        if wanted.items() <= facts.items():
            return
        if facts.get("key", fingerprint) != fingerprint and (self.last_number() or self.erasures()):
            raise InputError(
                f"The ids in {self._path} were hashed with another key. "
                "Set FOOTFALL_KEY to that key, or start a new --database."
            )
        if self.last_number():
            raise InputError(
                f"The times in {self._path} are {facts['times']}, but the analysis has {times}. "
                "Analyse with the earlier --timezone, or start a new --database."
            )
        self._run("REPLACE INTO facts VALUES (?, ?), (?, ?)", *chain(*wanted.items()))

    def fingerprint(self) -> str | None:
        return self._facts().get("key")

    def version(self) -> int:
        return self._one("PRAGMA data_version")

    def add(self, batches: Sequence[Sequence[Row]]) -> list[int]:
        with self._transaction():
            received = time.time_ns() // 1000
            return [self._insert(batch, received) for batch in batches]

    def _insert(self, rows: Sequence[Row], received: int) -> int:
        """Many rows a statement: executemany would queue for the GIL after each row."""
        new = 0
        for first in range(0, len(rows), _ROWS_A_STATEMENT):
            some = rows[first : first + _ROWS_A_STATEMENT]
            self._run(
                "INSERT OR IGNORE INTO events (mark, retry, event, received) SELECT *, ? FROM "
                f"(VALUES {', '.join(['(?, ?, ?)'] * len(some))})",
                received,
                *chain.from_iterable(some),
            )
            new += self._cursor.rowcount
        return new

    def of_visitor(self, mark: int, after: int = 0, most: int | None = None) -> list[Stored]:
        rows = self._run(
            "SELECT number, received, event FROM events INDEXED BY by_visitor "
            "WHERE mark = ? AND number > ? ORDER BY number DESC LIMIT ?",
            mark,
            after,
            -1 if most is None else most,
        )
        return list(map(Stored._make, reversed(rows)))

    def between(self, after: int, last: int) -> list[Stored]:
        rows = self._run(
            "SELECT number, received, event FROM events "
            "WHERE number > ? AND number <= ? AND event IS NOT NULL ORDER BY number",
            after,
            last,
        )
        return list(map(Stored._make, rows))

    def last_number(self) -> int:
        return self._one("SELECT max(number) FROM events")

    def erase(self, marks: Sequence[int]) -> int:
        erased = 0
        with self._transaction():
            for mark in marks:
                self._run(
                    "UPDATE events SET mark = NULL, retry = NULL, received = NULL, event = NULL "
                    "WHERE mark = ?",
                    mark,
                )
                erased += self._cursor.rowcount
                self._run("INSERT INTO erasures (mark) VALUES (?)", mark)
        self._empty_the_log()
        return erased

    def _empty_the_log(self) -> None:
        """The write-ahead log still has pages as they were before an erasure."""
        deadline = time.monotonic() + _PATIENCE
        # SQLite waits for readers and writers, but not for another worker's checkpoint.
        while self._one("PRAGMA wal_checkpoint(TRUNCATE)"):
            if time.monotonic() > deadline:
                raise UnavailableError("another program is reading the database")
            time.sleep(0.01)

    def erasures(self, after: int = 0) -> list[tuple[int, int]]:
        return self._run("SELECT number, mark FROM erasures WHERE number > ? ORDER BY 1", after)

    def close(self) -> None:
        self._connection.close()
