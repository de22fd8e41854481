"""The database of live events."""

import random
import re
import sqlite3
from contextlib import closing

import pytest

from footfall import InputError
from footfall.io.clock import Clock
from footfall.store.database import Row, default_url, open_database
from footfall.store.events import Event, decode, encode, mark
from footfall.store.folders import ANALYSIS


def row(visitor, time=0, retry=None, query="shoes"):
    return Row(mark(visitor), retry, encode(Event("search", visitor, time, query=query)))


@pytest.fixture
def url(tmp_path):
    return f"sqlite:///{tmp_path}/live/events.sqlite"


@pytest.fixture
def database(url):
    with closing(open_database(url, create=True)) as opened:
        yield opened


def test_a_retry_is_stored_once_for_each_visitor(database):
    batches = [[row("a", 1, 7), row("a", 2, 7), row("b", 3, 7)], [row("a", 1, 7), row("a", 4)] * 2]
    assert database.add(batches) == [2, 2]
    assert [decode(each.event).time for each in database.of_visitor(mark("a"))] == [1, 4, 4]


def test_another_connection_learns_of_a_commit_and_reads_only_what_is_new(database, url):
    database.add([[row("a", time) for time in range(1200)]])
    with closing(open_database(url)) as other:
        version, read = other.version(), other.last_number()
        assert other.version() == version
        database.add([[row("a", 5000), row("b")]])
        assert other.version() != version
        assert [decode(each.event).time for each in other.of_visitor(mark("a"), read)] == [5000]
        assert [decode(e.event).time for e in other.of_visitor(mark("a"), most=2)] == [1199, 5000]


def test_erasing_leaves_no_bytes_however_the_pages_were_split(database, tmp_path):
    rng = random.Random(1)
    visitors = [f"{rng.getrandbits(96):024x}" for _ in range(600)]
    for _ in range(20):
        some = rng.choices(visitors, k=500)
        lengths = rng.choices([1, 5, 200], [10, 10, 1], k=500)  # the longest spill over a page
        rows = zip(some, lengths, strict=True)
        database.add([[row(v, 0, rng.getrandbits(60), f"{v} " * n) for v, n in rows]])
    for first in range(0, 300, 10):
        assert database.erase([mark(visitor) for visitor in visitors[first : first + 10]]) > 0
    data = b"".join(file.read_bytes() for file in (tmp_path / "live").iterdir()).decode("latin-1")
    assert set(re.findall("[0-9a-f]{24}", data)) & set(visitors) == set(visitors[300:])
    assert [each for _, each in database.erasures()] == list(map(mark, visitors[:300]))


def test_its_files_are_its_owners_alone(database, tmp_path):
    database.add([[row("a")]])
    folder = tmp_path / "live"
    assert all(path.stat().st_mode & 0o077 == 0 for path in (folder, *folder.iterdir()))


def test_events_keep_to_one_key_and_one_kind_of_time(database):
    database.bind("first", Clock())
    database.bind("key", Clock("Asia/Seoul"))  # nothing is stored yet
    database.add([[row("a")]])
    database.bind("key", Clock("Europe/Paris"))
    with pytest.raises(InputError, match="another key"):
        database.bind("other", Clock("Asia/Seoul"))
    with pytest.raises(InputError, match="are instants, but the analysis has plain seconds"):
        database.bind("key", Clock(elapsed=True))


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 2", "newer footfall"),
        ("PRAGMA application_id = 5", "another program"),
    ],
)
def test_a_file_that_is_not_this_releases_is_left_alone(database, tmp_path, statement, message):
    database.close()
    path = tmp_path / "live" / "events.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(statement)
    before = path.read_bytes()
    with pytest.raises(InputError, match=message):
        open_database(str(path), create=True)
    assert path.read_bytes() == before


def test_places_that_would_lose_events_are_refused(tmp_path):
    with ANALYSIS.writing(tmp_path / "results", {}):
        (tmp_path / "notes.txt").write_text("not a database, though long enough to look at")
    for url, message in {
        f"sqlite:///{tmp_path}/results/live/events.db": "the next analysis replaces",
        "sqlite:///:memory:": "cannot be used",
        "mysql://user:secret@127.0.0.1/events": "The database mysql://… cannot",
        str(tmp_path / "notes.txt"): "cannot be opened",
    }.items():
        with pytest.raises(InputError, match=message):
            open_database(url, create=True)
    with pytest.raises(InputError, match=r"no database at .*results\.live"):
        open_database(default_url(tmp_path / "results"))
