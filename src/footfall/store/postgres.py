"""Live events in PostgreSQL, shared by the servers of several machines."""

import secrets
import time
from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any

from footfall.store import events
from footfall.store.database import FORMAT_VERSION, Database, Row, Stored, UnavailableError
from footfall.store.postgres_link import Connection

# Deleted rows stay in a table's files until it is rewritten, so events are kept in parts, by the
# first bits of their mark, and an erasure rewrites one.
_BITS = 6
_PARTS = range(2**_BITS)
_ROWS_A_SECOND = 5_000  # a database that is slower than this is taken to be down
_TO_REWRITE = 600  # seconds, for one part
_CREATION_LOCK = int.from_bytes(b"footfall")

_TABLES = (
    "CREATE TABLE facts (name text PRIMARY KEY, value text NOT NULL)",
    # Every writer updates this one row, and so holds it until it commits. A sequence's numbers
    # would be committed out of order, and a reader that had passed one would never see its event.
    "CREATE TABLE head (version bigint NOT NULL, number bigint NOT NULL)",
    "INSERT INTO head VALUES (0, 0)",
    "CREATE TABLE events (number bigint NOT NULL, mark bigint NOT NULL, retry bigint,"
    " received bigint NOT NULL, time bigint NOT NULL, event bytea NOT NULL)"
    " PARTITION BY RANGE (mark)",
    *(
        f"CREATE TABLE events_{part} PARTITION OF events FOR VALUES"
        f" FROM ('{(part << 64 - _BITS) - 2**63}')"
        f" TO ({'MAXVALUE' if part == _PARTS[-1] else (part + 1 << 64 - _BITS) - 2**63})"
        for part in _PARTS
    ),
    "CREATE INDEX ON events (number)",
    "CREATE INDEX ON events (mark, number)",
    "CREATE UNIQUE INDEX ON events (mark, retry) WHERE retry IS NOT NULL",
    # Not compressed, so that a search of the files can show what they hold.
    "ALTER TABLE events ALTER event SET STORAGE EXTERNAL",
    # ANALYZE would copy samples of these into the catalogue, where no erasure reaches.
    *(
        f"ALTER TABLE events ALTER {column} SET STATISTICS 0"
        for column in ("mark", "retry", "received", "time", "event")
    ),
    "CREATE TABLE erasures (number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,"
    " mark bigint NOT NULL)",
    "CREATE TABLE to_rewrite (number bigint GENERATED ALWAYS AS IDENTITY,"
    " part text NOT NULL, is_erasure boolean NOT NULL)",
)
# One statement, so that a server which stalls cannot do so while it holds the head.
_ADD = """
    WITH turn AS (
        UPDATE head SET version = version + 1, number = number + ? RETURNING number - ? AS before
    ), new AS (
        INSERT INTO events
        SELECT before + position, mark, retry, ?, time, event
        FROM turn, unnest(?::bigint[], ?::text::bigint[], ?::bigint[], ?::bytea[])
            WITH ORDINALITY AS given (mark, retry, time, event, position)
        ON CONFLICT DO NOTHING RETURNING number
    )
    SELECT width_bucket(number - before - 1, ?::bigint[]), count(*) FROM new, turn GROUP BY 1
"""
# A rewrite keeps the deleted rows that an older transaction may still see. It leaves the oldest
# such transaction in relfrozenxid, and a request's xmin is the transaction that deleted them.
_REWRITTEN = """
    DELETE FROM to_rewrite WHERE part = ?
    AND age(xmin) > (SELECT age(relfrozenxid) FROM pg_class WHERE oid = part::regclass)
"""


class Postgres(Database):
    """See `Database` for what each method promises."""

    is_shared = True

    def __init__(self, url: str, create: bool, patience: float) -> None:
        self._connection, self._patience = Connection(url, patience), patience
        self.name = self._connection.name
        try:
            self._connection.open()
            self.identity = self._connection.identity = self._prepare(create)
        except BaseException as problem:
            self.close()
            if isinstance(problem, UnavailableError):
                raise self._cannot_open(problem) from None
            raise

    def _prepare(self, create: bool) -> str:
        if not self._tables():
            if not create:
                raise self._absent()
            with self._connection.allowing(60):
                self._create()
        facts = self.facts() if "facts" in self._tables() else {}
        self._check_format(
            {"identity", "format_version"} <= facts.keys(), int(facts.get("format_version", 0))
        )
        return facts["identity"]

    def _tables(self) -> set[str]:
        rows = self._run("SELECT tablename::text FROM pg_tables WHERE schemaname = 'footfall'")
        return {name for (name,) in rows}

    def _create(self) -> None:
        self._run("BEGIN")
        self._run("SET LOCAL lock_timeout = '60s'")
        self._run("SELECT pg_advisory_xact_lock(?)", _CREATION_LOCK)
        if not self._tables():  # unless another server was first
            # One who was given an empty schema may lack the right to ask for it again.
            if not self._one("SELECT count(*) FROM pg_namespace WHERE nspname = 'footfall'"):
                self._run("CREATE SCHEMA footfall")
            for statement in _TABLES:
                self._run(statement)
            self._note("identity", secrets.token_hex(8))
            self._note("format_version", str(FORMAT_VERSION))
        self._run("COMMIT")

    def _run(self, statement: str, *values: Any) -> list[Any]:
        return self._connection.run(statement, values)

    def _begin(self) -> None:
        self._run("BEGIN")
        self._run("UPDATE head SET version = version + 1")

    def _in_transaction(self) -> bool:
        return self._connection.in_transaction

    def version(self) -> int:
        return self._one("SELECT version FROM head")

    def last_number(self) -> int:
        return self._one("SELECT number FROM head")

    def add(self, batches: Sequence[Sequence[Row]]) -> list[int]:
        if not (rows := list(chain.from_iterable(batches))):
            return [0] * len(batches)
        marks, retries, stored = map(list, zip(*rows, strict=True))
        # As text, since a list of nothing but None has no type to be sent as.
        retry = "{" + ",".join("NULL" if each is None else str(each) for each in retries) + "}"
        columns = marks, retry, list(map(events.time_of, stored)), stored
        received, ends = time.time_ns() // 1000, list(accumulate(map(len, batches)))
        with self._connection.allowing(len(rows) // _ROWS_A_SECOND):
            counts = dict(self._run(_ADD, len(rows), len(rows), received, *columns, ends))
        return [counts.get(batch, 0) for batch in range(len(batches))]

    def between(self, after: int, last: int) -> list[Stored]:
        with self._connection.allowing((last - after) // _ROWS_A_SECOND):
            return super().between(after, last)

    def _events_of(self, mark: int) -> str:
        return f"events_{mark + 2**63 >> 64 - _BITS}"

    def _remove(self, mark: int) -> int:
        return self._delete(self._events_of(mark), "mark = ?", mark, is_erasure=True)

    def _delete(self, part: str, condition: str, value: int, is_erasure: bool) -> int:
        self._run("INSERT INTO to_rewrite (part, is_erasure) VALUES (?, ?)", part, is_erasure)
        gone = f"DELETE FROM {part} WHERE {condition} RETURNING 1"
        return self._one(f"WITH gone AS ({gone}) SELECT count(*) FROM gone", value)

    def erase(self, marks: Sequence[int]) -> int:
        self.version()  # so that a database that is frozen already is not waited for as long
        with self._connection.allowing(_TO_REWRITE):
            return super().erase(marks)

    def expire(self, before: int) -> int:
        expired = 0
        with self._connection.allowing(_TO_REWRITE):
            for part in map("events_{}".format, _PARTS):
                if self._one(f"SELECT 1 FROM {part} WHERE time < ? LIMIT 1", before):
                    with self._transaction():
                        expired += self._delete(part, "time < ?", before, is_erasure=False)
                        self._count_an_expiry()
            self._scrub("true")
        return expired

    def _scrub(self, which: str = "is_erasure") -> None:
        """What an earlier call left undone is done too."""
        asked = f"SELECT part, max(number) FROM to_rewrite WHERE {which} GROUP BY 1 ORDER BY 2"
        undone = "SELECT count(*) FROM to_rewrite WHERE part = ? AND number <= ?"
        for part, number in self._run(asked):
            pause = 0.0
            while self._one(undone, part, number):
                if 2 * pause > self._patience:
                    raise UnavailableError(
                        "the rows are deleted but not overwritten, since an older transaction "
                        "is open, or another role owns the tables"
                    )
                time.sleep(pause)
                self._run(f"VACUUM FULL {part}")
                self._run(_REWRITTEN, part)
                pause = 3 * pause or 0.02 * self._patience

    def close(self) -> None:
        self._connection.close()
