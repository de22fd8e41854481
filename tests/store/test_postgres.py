"""What only a database that several machines share must do."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from clusters import PASSWORD
from serving import eventually

from footfall import InputError
from footfall.io.clock import Clock
from footfall.store.database import Row, UnavailableError, open_database
from footfall.store.events import Event, encode, mark


def row(visitor, retry=None):
    return Row(mark(visitor), retry, encode(Event("search", visitor, 0, query=f"by {visitor}")))


@pytest.fixture
def database(postgres_url):
    with closing(open_database(postgres_url, create=True, patience=0.3)) as opened:
        yield opened


def answers(database):
    try:
        return database.version() >= 0
    except UnavailableError:
        return False


def test_servers_start_together_and_a_follower_misses_no_event(postgres_url):
    def write(writer):
        with closing(open_database(postgres_url, create=True)) as own:
            ready.wait()
            # A large batch that began first would commit after a small one that began later.
            sizes = [1, 200] * 6 if writer else [1] * 100
            return sum(
                own.add([[*(row(f"{writer}-{n}") for n in range(size)), row("shared", turn)]])[0]
                for turn, size in enumerate(sizes)
            )

    ready, seen, read = threading.Barrier(4, timeout=100), [], 0
    with ThreadPoolExecutor(3) as pool:
        writers = [pool.submit(write, writer) for writer in range(3)]
        ready.wait()
        with closing(open_database(postgres_url)) as follower:
            is_done = False
            while not is_done:
                is_done = all(writer.done() for writer in writers)
                seen += follower.between(read, read := follower.last_number())
    assert len(seen) == sum(writer.result() for writer in writers) == 100 + 2 * 6 * 201 + 100


def test_an_erasure_that_an_open_transaction_holds_up_is_finished_by_the_next(database, postgres):
    database.add([[row("a login"), row("its device"), row("another")]])
    with postgres.connect() as reader, reader.transaction():
        reader.execute("SELECT 1")
        with pytest.raises(UnavailableError, match="not overwritten"):
            database.erase([mark("a login"), mark("its device")])
        assert database.of_visitor(mark("its device")) == []
    assert database.erase([mark("a login")]) == 0
    data = postgres.table_bytes()
    assert [each in data for each in (b"a login", b"its device", b"by another")] == [0, 0, 1]


def test_it_outlasts_a_lock_a_restart_and_a_freeze_but_takes_no_other_database(database, postgres):
    with postgres.connect() as other, other.transaction():
        other.execute("LOCK footfall.head")
        with pytest.raises(UnavailableError, match="lock timeout"):
            database.add([[row("a")]])
    assert database.add([[row("a")]]) == [1]
    postgres.stop("immediate")
    assert not answers(database)
    postgres.start()
    eventually(lambda: answers(database))
    with postgres.frozen():
        assert [answers(database) for _ in range(1000)] == [False] * 1000
    eventually(lambda: answers(database))
    assert len(database.of_visitor(mark("a"))) == 1

    postgres.sql("UPDATE footfall.facts SET value = 'other' WHERE name = 'identity'")
    ours = "FROM pg_stat_activity WHERE usename = 'venue'"
    postgres.sql(f"SELECT pg_terminate_backend(pid, 10000) {ours}")
    assert not any(answers(database) for _ in range(3))
    eventually(lambda: postgres.sql(f"SELECT count(*) {ours}") == [(0,)])


def test_it_is_kept_to_one_key_one_venue_and_this_release(database, postgres, postgres_url):
    database.bind("key", Clock())
    with pytest.raises(InputError, match="another key"):
        database.bind("other", Clock())  # though it is empty
    database.claim("north", is_successor=False)
    with pytest.raises(InputError, match="belongs to another analysis"):
        database.claim("south", is_successor=False)
    database.claim("north, renamed", is_successor=True)
    for venue in ("north", "north, renamed"):
        database.claim(venue, is_successor=False)
    for statement, message in {
        "UPDATE footfall.facts SET value = '2' WHERE name = 'format_version'": "newer footfall",
        "DROP TABLE footfall.facts": "another program",
    }.items():
        postgres.sql(statement)
        with pytest.raises(InputError, match=message):
            open_database(postgres_url, create=True)


def test_no_error_shows_a_password(postgres, postgres_url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    here = f"127.0.0.1:{postgres.port}"
    for url, message in {
        postgres_url: "There is no database at postgresql://127.0.0.1",
        postgres_url + "x": "does not exist",
        f"postgresql://venue:s3cret@{here}/postgres": "password authentication failed",
        f"postgres://venue@{here}/postgres?password=s3cret": "password authentication failed",
        f"postgresql://venue:s3cret%zz@{here}/a": "not valid",
        f"postgresql://venue:s3cret%ff@{here}/a": "not valid",
        f"postgresql://venue:a@s3cret@{here}/a": "not valid",
        f"postgresql://venue:1/s3cret@{here}/a": "not valid",
        f"postgresql://{here}/a?password=b&s3cret=c": "not valid",
        "postgresql://venue:s3cret/a": "not valid",
        f"postgresql:/venue:s3cret@{here}/a": "cannot be used",
        f"venue:s3cret@{here}/a?b=c://": "cannot be used",
        "host=127.0.0.1 password=s3cret": "cannot be used",
    }.items():
        with pytest.raises(InputError, match=message) as caught:
            open_database(url, create=url != postgres_url)
        assert "s3cret" not in str(caught.value)
        assert PASSWORD not in str(caught.value)
    assert not list(tmp_path.iterdir())


def test_a_missing_driver_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    for module in ("postgres", "postgres_link"):
        monkeypatch.delitem(sys.modules, f"footfall.store.{module}", raising=False)
    with pytest.raises(InputError, match=r"\[postgres\]"):
        open_database("postgresql:///events")
