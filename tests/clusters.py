"""A private PostgreSQL on loopback, for the tests and the benchmarks."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

PASSWORD = "only-for-tests"
PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
ABSENT = "PostgreSQL is not installed (Debian's package postgresql)"


class Cluster:
    """Its database belongs to a role with a password, and no special rights."""

    def __init__(self):
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        self.folder = Path(tempfile.mkdtemp(prefix="footfall-"))
        if self._user:
            shutil.chown(self.folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"postgresql://venue:{PASSWORD}@127.0.0.1:{self.port}/events"
        self._program("initdb", "--no-sync", "--no-locale", "-EUTF8", "-Uadmin", "-Areject")
        (self.folder / "pg_hba.conf").write_text(
            "host all admin 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        )
        with (self.folder / "postgresql.conf").open("a") as settings:
            settings.write(
                f"listen_addresses = '127.0.0.1'\nport = {self.port}\n"
                "unix_socket_directories = ''\n"
                "recovery_init_sync_method = syncfs\n"
                # Defaults that would lose or refuse writes, which footfall must overrule.
                "synchronous_commit = off\nwal_writer_delay = 10s\n"
                "default_transaction_isolation = serializable\n"
            )

    def __enter__(self):
        self.start()
        self.sql(f"CREATE ROLE venue LOGIN PASSWORD '{PASSWORD}'", "postgres")
        self.sql("CREATE DATABASE events OWNER venue", "postgres")
        return self

    def __exit__(self, *_):
        self.stop("immediate")
        shutil.rmtree(self.folder)

    def _program(self, name, *words):
        words = [PROGRAMS.with_name(name), "-D", self.folder, *words]
        subprocess.run(words, user=self._user, cwd="/", check=True, stdout=subprocess.DEVNULL)

    def start(self):
        self._program("pg_ctl", "start", "-l", self.folder / "log")

    def stop(self, mode="fast"):
        self._program("pg_ctl", "stop", "-m", mode)

    @contextmanager
    def frozen(self):
        """Connections stay open and get no answer, as when the network is cut."""
        pids = [int((self.folder / "postmaster.pid").read_text().split()[0])]
        clients = "SELECT pid FROM pg_stat_activity WHERE usename = 'venue'"
        pids += [pid for (pid,) in self.sql(clients)]
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            for pid in pids:
                os.kill(pid, signal.SIGCONT)

    def connect(self, name="events"):
        import psycopg

        return psycopg.connect(f"postgresql://admin@127.0.0.1:{self.port}/{name}", autocommit=True)

    def sql(self, statement, name="events"):
        with self.connect(name) as connection:
            connection.execute("SET synchronous_commit = on")
            cursor = connection.execute(statement)
            return cursor.description and cursor.fetchall()

    def empty(self):
        self.sql("DROP SCHEMA IF EXISTS footfall CASCADE")

    def table_bytes(self):
        """Of the database's tables, indexes and catalogue, and the cluster's log."""
        self.sql("ANALYZE")
        self.sql("CHECKPOINT")
        [(oid,)] = self.sql("SELECT oid FROM pg_database WHERE datname = current_database()")
        files = [self.folder / "log", *(self.folder / "base" / str(oid)).iterdir()]
        return b"".join(file.read_bytes() for file in files)


@pytest.fixture(scope="session")
def postgres():
    if PROGRAMS is None:
        pytest.skip(ABSENT)
    with Cluster() as cluster:
        yield cluster


@pytest.fixture
def postgres_url(postgres):
    postgres.empty()
    return postgres.url
