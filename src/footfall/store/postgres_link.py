"""A connection to PostgreSQL that fails quickly while the database is away, and mends itself."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus

from footfall.errors import InputError
from footfall.store.database import PATIENCE, UnavailableError

_RETRY_SECONDS = 0.2
_TO_RECONNECT = 0.5  # seconds that the call which finds a connection lost waits for another
# With an @, / or ? in a password, libpq takes part of it for the host or the name, and quotes it.
_ONE_USER = re.compile(r"\w+://([^@/?]*@)?[^@]*")
_DEFAULTS: dict[str, Any] = {
    "application_name": "footfall",
    "client_encoding": "utf8",
    "connect_timeout": 5,
    "target_session_attrs": "read-write",  # a standby may lack what was acknowledged
    "keepalives_idle": 10,
    "keepalives_interval": 2,
    "keepalives_count": 5,
}
_SETTINGS = """
    SET search_path = footfall;
    SET default_transaction_isolation = 'read committed';
    SET jit = off;
    SET statement_timeout = 0;
    SET lock_timeout = {patience:.0f};
    SET idle_in_transaction_session_timeout = {stalled:.0f};
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'
"""


class _Timed(psycopg.Connection[tuple[Any, ...]]):
    """The database's own timeouts are no help once it is frozen, or cut off."""

    seconds = PATIENCE

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        return super().wait(gen, interval, timeout or self.seconds)


class Connection:
    def __init__(self, url: str, patience: float) -> None:
        """`patience` is the seconds to wait for a lock. Nothing is connected before `open`."""
        self._parameters, self._patience = _DEFAULTS | _parsed(url), patience
        host, port, name = (self._parameters.get(each, "") for each in ("host", "port", "dbname"))
        self.name = f"postgresql://{host}{f':{port}' if port else ''}/{name}"
        self.identity: str | None = None  # once set, no other database is taken for this one
        self._allowed = patience + 1
        self._open: _Timed | None = None
        self._problem, self._closed = "it is closed", threading.Event()

    def open(self) -> None:
        try:
            made = _Timed.connect(autocommit=True, **self._parameters)
        except (psycopg.Error, UnicodeError) as problem:
            raise UnavailableError(_plainly(problem)) from None
        try:
            made.prepared_max = 256
            made.execute(_SETTINGS.format(patience=1e3 * self._patience, stalled=1e3 * PATIENCE))
            if self.identity is not None:
                found = made.execute("SELECT value FROM facts WHERE name = 'identity'").fetchall()
                if found != [(self.identity,)]:
                    raise psycopg.OperationalError("it was replaced, so restart the server")
        except psycopg.Error as problem:
            made.close()
            raise UnavailableError(_plainly(problem)) from None
        self._cursor, self._open = made.cursor(binary=True), made

    @contextmanager
    def allowing(self, seconds: float) -> Iterator[None]:
        """More time for each statement, before the database is taken to be down."""
        self._allowed += seconds
        try:
            yield
        finally:
            self._allowed -= seconds

    def run(self, statement: str, values: Sequence[Any]) -> list[Any]:
        connection = self._usable()
        connection.seconds = self._allowed
        try:
            cursor = self._cursor.execute(statement.replace("?", "%b"), values or None)
            return [] if cursor.rownumber is None else cursor.fetchall()
        except psycopg.Error as problem:
            status = connection.pgconn.transaction_status
            if status in (TransactionStatus.ACTIVE, TransactionStatus.UNKNOWN):
                self._lose(connection, problem, wait=0)
            raise UnavailableError(_plainly(problem)) from None

    @property
    def in_transaction(self) -> bool:
        connection = self._open
        return bool(connection and connection.pgconn.transaction_status != TransactionStatus.IDLE)

    def close(self) -> None:
        self._closed.set()
        if (connection := self._open) is not None:
            self._open, self._problem = None, "it is closed"
            connection.close()

    def _usable(self) -> _Timed:
        """A restart is noticed before a write is sent, since afterwards its fate is unknown."""
        if (connection := self._open) is not None and not self.in_transaction:
            try:
                connection.pgconn.consume_input()  # the database's farewell,
                connection.pgconn.consume_input()  # and the end of the stream
            except psycopg.Error as problem:
                self._lose(connection, problem, _TO_RECONNECT)
        if self._open is None:
            raise UnavailableError(self._problem)
        return self._open

    def _lose(self, connection: _Timed, problem: Exception, wait: float) -> None:
        self._open, self._problem, tried = None, _plainly(problem), threading.Event()
        connection.close()
        threading.Thread(target=self._reconnect, args=[tried], daemon=True).start()
        tried.wait(wait)

    def _reconnect(self, tried: threading.Event) -> None:
        while not self._closed.is_set():
            try:
                self.open()
                break
            except UnavailableError as problem:
                self._problem = str(problem)
            finally:
                tried.set()
            self._closed.wait(_RETRY_SECONDS)
        if self._closed.is_set():
            self.close()


def _parsed(url: str) -> dict[str, Any]:
    with suppress(psycopg.Error, UnicodeError):  # whose text quotes the URL
        parts: dict[str, Any] = conninfo_to_dict(url)
        if _ONE_USER.fullmatch(url) and re.fullmatch(r"[\d,]*", parts.get("port", "")):
            return parts
    raise InputError(
        "The database's URL is not valid. Write it like postgresql://USER@HOST:5432/NAME. "
        "Give a password in PGPASSWORD, or percent-encode it."
    )


def _plainly(problem: Exception) -> str:
    """The first line alone, since the others may quote a row."""
    return " ".join(str(problem).partition("\n")[0].split()).rstrip(".")
