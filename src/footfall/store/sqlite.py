"""Live events in one SQLite file, shared by the workers of one machine."""

import secrets
import sqlite3
import time
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from footfall.store.database import FORMAT_VERSION, Database, Row, UnavailableError

_APPLICATION = int.from_bytes(b"ftfl")
_ROWS_A_STATEMENT = 500
_A_SWEEP = 20_000  # events looked at for expiry at a time, so that writers get turns
_MARGIN = 2_000  # blank rows, which fill more pages than SQLite rebalances at once
_BLANK = "UPDATE events SET mark = NULL, retry = NULL, received = NULL, event = NULL"
_EXPIRED = "number > ? AND number <= ? AND json_extract(CAST(event AS TEXT), '$.time') < ?"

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


class SQLite(Database):
    """See `Database` for what each method promises."""

    def __init__(self, path: Path, create: bool, patience: float) -> None:
        self._path, self.name, self._patience = path, str(path), patience
        try:
            if not path.exists():
                self._create_file(create)
            self._connection = sqlite3.connect(
                path, timeout=patience, isolation_level=None, check_same_thread=False
            )
            self._cursor = self._connection.cursor()
            self._prepare()
            self.identity = self.facts()["identity"]
        except (OSError, sqlite3.Error, UnavailableError) as problem:
            raise self._cannot_open(problem) from None

    def _create_file(self, is_allowed: bool) -> None:
        if not is_allowed:
            raise self._absent()
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._path.touch(0o600)  # SQLite gives its other files the same mode

    def _prepare(self) -> None:
        if self._is_blank():
            with self._transaction():
                if self._is_blank():  # unless another process was first
                    for statement in _TABLES:
                        self._run(statement)
                    self._note("identity", secrets.token_hex(8))
        is_ours = self._one("PRAGMA application_id") == _APPLICATION
        self._check_format(is_ours, self._one("PRAGMA user_version"))
        for setting in _SETTINGS:
            self._run(f"PRAGMA {setting}")

    def _is_blank(self) -> bool:
        return not self._one("SELECT count(*) FROM sqlite_master")

    def _run(self, statement: str, *values: Any) -> list[Any]:
        try:
            return self._cursor.execute(statement, values).fetchall()
        except sqlite3.DatabaseError as problem:
            raise UnavailableError(str(problem)) from None

    def _begin(self) -> None:
        self._run("BEGIN IMMEDIATE")

    def _in_transaction(self) -> bool:
        return self._connection.in_transaction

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

    def _events_of(self, mark: int) -> str:
        return "events INDEXED BY by_visitor"

    def last_number(self) -> int:
        return self._one("SELECT max(number) FROM events")

    def _remove(self, mark: int) -> int:
        self._run(f"{_BLANK} WHERE mark = ?", mark)
        return self._cursor.rowcount

    def expire(self, before: int) -> int:
        expired, blank_after = 0, 0
        first = self._one("SELECT min(number) FROM events")
        for after in range(first - 1, self.last_number(), _A_SWEEP):
            span = after, after + _A_SWEEP
            if self._one(f"SELECT 1 FROM events WHERE {_EXPIRED} LIMIT 1", *span, before):
                with self._transaction():
                    self._run(f"{_BLANK} WHERE {_EXPIRED}", *span, before)
                    expired += self._cursor.rowcount
                    self._count_an_expiry()
            if not self._free(blank_after, span[1]):
                blank_after = span[1]
        self._scrub()
        return expired

    def _free(self, after: int, last: int) -> bool:
        """If these rows are all blank, free their pages, but for those near a row that is not."""
        rows = "FROM events WHERE number > ?1 AND number <= ?2"
        edge = f"SELECT number {rows} ORDER BY number {{}} LIMIT 1 OFFSET {_MARGIN}"
        inner = f"number > ({edge.format('ASC')}) AND number < ({edge.format('DESC')})"
        last = min(last, self.last_number())  # later rows may come meanwhile
        if self._one(f"SELECT 1 {rows} AND event IS NOT NULL LIMIT 1", after, last):
            return False
        self._run(f"DELETE FROM events WHERE {inner}", after, last)
        return True

    def _scrub(self) -> None:
        """The write-ahead log still has pages as they were before an erasure."""
        deadline = time.monotonic() + self._patience
        # SQLite waits for readers and writers, but not for another worker's checkpoint.
        while self._one("PRAGMA wal_checkpoint(TRUNCATE)"):
            if time.monotonic() > deadline:
                raise UnavailableError("another program is reading the database")
            time.sleep(0.01)

    def close(self) -> None:
        self._connection.close()
