"""Exports that cut through sessions give what one export of everything does."""

import random
from itertools import pairwise

import polars as pl
import pytest
from formats import writers
from formats.reading import ANA, BO, T0, saved, stays_in
from polars.testing import assert_frame_equal

import footfall
from footfall.analysis import earlier, tracing
from footfall.server.shelves import PackedLog
from footfall.store.history import History

pytestmark = pytest.mark.usefixtures("without_models")
DAY = 86_400
CUTS = (T0 + 5 * DAY + 4_000, T0 + 5 * DAY + 6_500)
NEVER = T0 + 99 * DAY
UTC = {"timezone": "UTC", "hash_scope": "one"}


def sessions():
    """Each is a device and the stays of one path. Ana's stays for two days, and Bo's for all."""
    chance, found = random.Random(1), [(ANA, [(T0 + 3 * DAY, T0 + 5 * DAY + 5_000, "hall")])]
    moves = pairwise((T0 - 99, T0 + DAY, T0 + 5 * DAY + 4_100, T0 + 5 * DAY + 9_000))
    found.append((BO, [(*stay, ("hall", "till")[n % 2]) for n, stay in enumerate(moves)]))
    for day, device in ((day, device) for day in range(6) for device in range(30)):
        time, path = T0 + day * DAY + chance.randrange(6_000), []
        for place in chance.sample(["hall", "cafe", "books", "shoes"], chance.randint(1, 4)):
            path.append((time, time := time + chance.randrange(100, 2_000), place))
        found.append((f"02:00:00:00:01:{device:02x}", path))
    return found


def as_known(since, until):
    """The sessions that were open in that time, as they stood at its end."""
    for device, path in sessions():
        if path[0][0] < until and path[-1][1] >= since:
            stays = [(device, a, min(b, until), place) for a, b, place in path if a < until]
            yield stays, path[-1][1] > until


def detail(since, until):
    """Packets come a little late, and some Starts and Stops never."""
    chance, packets = random.Random(2), []
    for number, (device, path) in enumerate(sessions()):
        began, (_, end, last) = path[0][0], path[-1]
        steps = [(at, place) for a, b, place in path for at in range(a, b, 600)] + [(end, last)]
        for at, place in steps:
            status = {began: "Start", end: "Stop"}.get(at, "Interim-Update")
            packet = writers.packet(status, device, place, at - began, f"{number % 40:X}")
            if status == "Interim-Update" or chance.random() > 0.15:
                packets.append((at + chance.choice([0, 0, 1, 2]), packet))
    packets.sort(key=lambda each: each[0])
    return writers.detail_of(each for each in packets if since <= each[0] < until)


def radacct(since, until):
    rows = {True: [], False: []}
    for stays, is_open in as_known(since, until):
        rows[is_open].append((*stays[0][:2], stays[-1][2], stays[0][3]))
    still_open = writers.radacct(rows[True], acctstoptime="NULL").split("\n", 1)[1]
    return writers.radacct(rows[False]) + still_open


def unifi(since, until):
    found = []
    for stays, is_open in as_known(since, until):
        (session,) = writers.unifi_sessions(stays)
        session["_id"] = f"{stays[0][:2]}"
        if is_open and len(stays) > 1:
            session["roaming_sessions"].pop()  # a hop is listed once it is over
        found.append(session)
    return writers.lines(found)


def mist(topic, events, since, until):
    return writers.mist_payloads(topic, [event for at, event in events if since <= at < until])


def zones(since, until):
    events = [
        (at, {"mac": device, "zone_id": place, "trigger": trigger, "timestamp": at})
        for device, path in sessions()
        for start, end, place in path
        for trigger, at in (("enter", start), ("exit", end))
    ]
    return mist("zone", events, since, until)


def joins(since, until):
    stays = [
        (start, end, {"mac": device, "ap": place, "connect": start})
        for device, path in sessions()
        for start, end, place in path
    ]
    joined = [(start, event) for start, _, event in stays]
    left = [(end, event | {"disconnect": end}) for _, end, event in stays]
    return mist("client-join", joined, since, until) + mist("client-sessions", left, since, until)


FIRST, SECOND, THIRD = (0, CUTS[0]), CUTS, (CUTS[1], NEVER)
PLANS = {
    "consecutive": (FIRST, SECOND, THIRD),
    "overlapping": (FIRST, (CUTS[0] - 1_500, CUTS[1]), (CUTS[0] - 700, NEVER)),
    "grown": (FIRST, (0, CUTS[1]), (0, NEVER)),
    "late": (FIRST, THIRD, SECOND),
}
WRITERS = (detail, radacct, unifi, zones, joins)


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize("plan", PLANS.values(), ids=PLANS)
def test_imports_made_apart_have_the_sessions_of_one_export(tmp_path, write, plan):
    for number, hours in enumerate(plan):
        export = saved(tmp_path, write(*hours))
        footfall.import_tables(export, out=tmp_path / f"{number}", keep_ids=True, timezone="UTC")
    (tmp_path / "all").mkdir()
    for file in tmp_path.glob("*/presence.parquet"):
        file.rename(tmp_path / "all" / f"{file.parent.name}.parquet")
    assert stays_in(tmp_path / "all") == stays_in(saved(tmp_path, write(0, NEVER)))


@pytest.mark.parametrize(
    ("write", "plan"),
    [
        (detail, "consecutive"),
        (detail, "late"),
        (unifi, "grown"),
        (radacct, "overlapping"),
        (zones, "consecutive"),
    ],
)
def test_updates_give_the_tables_of_one_export(tmp_path, monkeypatch, same_tables, write, plan):
    monkeypatch.setattr(earlier, "_CROWD_ROWS", 1)
    work, continued = tracing._continued, []
    monkeypatch.setattr(tracing, "_continued", lambda *it: (continued.append(1), work(*it))[1])
    first, second, third = (write(*hours) for hours in PLANS[plan])
    footfall.analyze(saved(tmp_path, first), out=tmp_path / "daily", **UTC)
    footfall.import_tables(saved(tmp_path, second), out=tmp_path / "tables")
    footfall.update(tmp_path / "daily", tmp_path / "tables")
    daily = footfall.update(tmp_path / "daily", saved(tmp_path, third))
    afresh = footfall.analyze(saved(tmp_path, write(0, NEVER)), out=tmp_path / "afresh", **UTC)
    assert len(continued) == 2 or write is zones  # an exit reaches back to its entry
    same_tables(daily, afresh, but=("part", "company"))

    def served(analysis):
        ids = afresh["visits"]["visitor"].unique().sort()
        history = History.open(analysis.folder, analysis.manifest)
        log = PackedLog(history, "presence", lambda own: ids.search_sorted(own).to_numpy())
        return pl.concat(log.of(mark).select("time", "end", "place") for mark in range(len(ids)))

    assert_frame_equal(served(daily), served(afresh))


def test_a_search_counts_once_though_a_later_export_lacks_its_device(tmp_path):
    searches = writers.segment([("ana", T0 + 60, "shoes")]).replace(".000Z", ".250Z")
    for name, start in (("first", T0), ("second", T0 + DAY)):
        saved(tmp_path / name, writers.detail([(ANA, start, start + 900, "hall")]), "detail")
        saved(tmp_path / name, searches.replace("203.0.113.9", writers.address(ANA)), "app.json")
    footfall.analyze(tmp_path / "first", out=tmp_path / "out", encoder="tfidf", **UTC)
    updated = footfall.update(tmp_path / "out", tmp_path / "second")
    assert updated.manifest["rows"]["searches"]["not_used"] == {"duplicate": 1}


def test_a_file_of_checkins_keeps_the_places_of_earlier_ones(tmp_path, same_tables):
    first = writers.foursquare([(1, T0, "old"), (2, T0, "both")])
    second = writers.foursquare([(1, T0 + DAY, "both"), (2, T0 + DAY, "new")])
    second = second.replace("Café", "Bar").replace("52.52", "52.71")
    footfall.analyze(saved(tmp_path, first), out=tmp_path / "daily", keep_ids=True)
    daily = footfall.update(tmp_path / "daily", saved(tmp_path, second))
    afresh = footfall.analyze(saved(tmp_path, first + second), out=tmp_path / "all", keep_ids=True)
    assert sorted(daily["places"]["category"]) == ["Bar", "Café", "Café"]
    same_tables(daily, afresh)


def test_an_import_is_added_to_an_analysis_whose_format_was_named(tmp_path):
    first, second = (writers.radacct([(ANA, at, at + 900, "hall")]) for at in (T0, T0 + DAY))
    footfall.analyze(saved(tmp_path, first), out=tmp_path / "out", format="radacct", **UTC)
    footfall.import_tables(saved(tmp_path, second), out=tmp_path / "tables")
    assert footfall.update(tmp_path / "out", tmp_path / "tables")["visits"].height == 2
