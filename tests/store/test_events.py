"""The database of live events."""

import random
import re
import sqlite3
from contextlib import closing

import pytest

from footfall import InputError
from footfall.io.clock import Clock
from footfall.store import sqlite
from footfall.store.database import Row, default_url, open_database
from footfall.store.events import Event, decode, encode, mark
from footfall.store.folders import ANALYSIS


@pytest.fixture(params=["sqlite", "postgres"])
def backend(request):
    return request.param


def row(visitor, time=0, retry=None, query="shoes"):
    return Row(mark(visitor), retry, encode(Event("search", visitor, time, query=query)))


def hashes_in(data):
    return {each.decode() for each in re.findall(b'"([0-9a-f]{24})', data)}


on_sqlite = pytest.mark.parametrize("backend", ["sqlite"])


@pytest.fixture
def url(backend, tmp_path, request):
    if backend == "sqlite":
        return f"sqlite:///{tmp_path}/live/events.sqlite"
    return request.getfixturevalue("postgres_url")


@pytest.fixture
def on_disk(backend, tmp_path, request):
    """Gives all the bytes of the database's files."""
    if backend == "sqlite":
        return lambda: b"".join(file.read_bytes() for file in (tmp_path / "live").iterdir())
    return request.getfixturevalue("postgres").table_bytes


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


def test_erasing_leaves_no_bytes_however_the_pages_were_split(database, on_disk):
    rng = random.Random(1)
    visitors = [f"{rng.getrandbits(96):024x}" for _ in range(600)]
    for _ in range(20):
        some = rng.choices(visitors, k=500)
        lengths = rng.choices([1, 5, 200], [10, 10, 1], k=500)  # the longest spill over a page
        rows = zip(some, lengths, strict=True)
        database.add([[row(v, 0, rng.getrandbits(60), f"{v} " * n) for v, n in rows]])
    assert hashes_in(on_disk()) >= set(visitors)
    step = 150 if database.is_shared else 10
    for first in range(0, 300, step):
        assert database.erase([mark(visitor) for visitor in visitors[first : first + step]]) > 0
    assert hashes_in(on_disk()) & set(visitors) == set(visitors[300:])
    assert [each for _, each in database.erasures()] == list(map(mark, visitors[:300]))


def test_expired_events_leave_no_bytes_and_the_others_stay(database, on_disk):
    rng = random.Random(2)
    times = {f"{rng.getrandbits(96):024x}": rng.randrange(-50, 50) for _ in range(2000)}
    database.add([[row(v, time, 1, "q" * rng.choice([1, 5000])) for v, time in times.items()]])
    kept = [visitor for visitor, time in times.items() if time >= 10]
    removals, last = database.removals(), database.last_number()
    assert hashes_in(on_disk()) >= times.keys()
    assert database.expire(10) == len(times) - len(kept)
    assert hashes_in(on_disk()) & times.keys() == set(kept)
    assert [decode(each.event).visitor for each in database.between(0, last)] == kept
    assert (database.last_number(), database.erasures()) == (last, [])
    assert (later := database.removals()) > removals
    assert (database.expire(10), database.removals()) == (0, later)


@on_sqlite
def test_the_file_stops_growing_while_events_expire(database, on_disk, monkeypatch):
    monkeypatch.setattr(sqlite, "_A_SWEEP", 3000)
    database.add([[row(timeless := "f" * 24, 10**6)]])
    sizes = []
    for day in range(8):
        database.add([[row(f"{day:012}{n:012}", day) for n in range(10_000)]])
        assert database.expire(day) == 10_000 * bool(day)
        sizes.append(len(data := on_disk()))
        assert {visitor[:12] for visitor in hashes_in(data)} == {f"{day:012}", timeless[:12]}
    assert sizes[-1] < 1.25 * sizes[2]
    assert len(database.between(0, database.last_number())) == 10_001


@on_sqlite
def test_its_files_are_its_owners_alone(database, tmp_path):
    database.add([[row("a")]])
    folder = tmp_path / "live"
    assert all(path.stat().st_mode & 0o077 == 0 for path in (folder, *folder.iterdir()))


def test_events_keep_to_one_key_and_one_kind_of_time(database):
    database.bind("key" if database.is_shared else "first", Clock())
    database.bind("key", Clock("Asia/Seoul"))  # nothing is stored yet
    database.add([[row("a")]])
    database.bind("key", Clock("Europe/Paris"))
    with pytest.raises(InputError, match="another key"):
        database.bind("other", Clock("Asia/Seoul"))
    with pytest.raises(InputError, match="are instants, but the analysis has plain seconds"):
        database.bind("key", Clock(elapsed=True))


@on_sqlite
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
