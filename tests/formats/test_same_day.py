"""One simulated day in each format gives the visits of its plain tables."""

import gzip
import shutil
from functools import partial

import polars as pl
import pytest
import shapely
from formats import writers
from formats.reading import T0, imported, rows_of, saved

import footfall

ZONE = "Europe/Berlin"
PRESENCE = {
    "radacct.csv": partial(writers.radacct, zone=ZONE),
    "192.0.2.1/detail-20260302": writers.detail,
    "sessions.json": writers.unifi,
    "mist.jsonl": writers.mist_sessions,
}


def found(source, **options):
    activity = footfall.find_visits(source, **{"timezone": ZONE} | options)
    visits = rows_of(activity.visits, "visitor", "start", "end", "kind")
    assert len(visits) > 20
    return visits, rows_of(activity.stays, "visitor", "start", "end", "place")


def plain(rows, *columns):
    return pl.DataFrame(rows, columns, orient="row")


@pytest.fixture
def venue(day, tmp_path):
    shutil.copy(day.folder / "places.geojson", tmp_path)
    return tmp_path


@pytest.fixture(scope="module")
def from_presence(day):
    tables = {"places": day.folder / "places.geojson", "sensors": day.folder / "sensors.parquet"}
    return found(plain(day.stays, "visitor", "time", "end", "place"), **tables)


@pytest.fixture(scope="module")
def from_positions(day):
    fixes = plain(day.fixes, "visitor", "time", "x", "y", "floor")
    return found(fixes, places=day.folder / "places.geojson")


@pytest.mark.parametrize("name", PRESENCE)
def test_sessions(day, venue, from_presence, name):
    shutil.copy(day.folder / "sensors.parquet", venue)
    saved(venue, PRESENCE[name](day.stays), name)
    assert found(venue) == from_presence


def test_records_that_span_blocks_and_files(day, venue, from_presence, monkeypatch):
    monkeypatch.setattr("footfall.io.formats.text._BLOCK", 50_000)
    shutil.copy(day.folder / "sensors.parquet", venue)
    packets = writers.packets(day.stays)
    half = len(packets) // 2
    saved(venue, gzip.compress(writers.detail_of(packets[: half + 99]).encode()), "log/a.gz")
    saved(venue, writers.detail_of(packets[half:]), "log/b")
    assert found(venue) == from_presence
    shutil.rmtree(venue / "log")
    saved(venue, writers.radacct(day.stays, ZONE), "dump.txt")
    assert found(venue) == from_presence


def test_mist_zones(day, tmp_path):
    """A device is in one zone once at a time, so rows that overlap there are left out."""
    stays, left = [], {}
    for visitor, time, end, place in sorted(day.stays):
        if end > time >= left.get((visitor, place), 0):
            stays.append((visitor, time, end, place))
            left[visitor, place] = end
    expected = found(plain(stays, "visitor", "time", "end", "place"))
    assert found(saved(tmp_path, writers.mist_zones(stays))) == expected


def test_meraki_positions(day, venue, from_positions):
    saved(venue, writers.meraki(day.fixes), "scans.jsonl")
    assert found(venue) == from_positions


def test_mist_positions_with_their_maps_named(day, venue, from_positions):
    saved(venue, writers.mist_locations(day.fixes), "hooks.jsonl")
    with pytest.raises(footfall.InputError, match="Name the floors alike"):
        found(venue)
    floors = [f"map-{floor}={floor}" for floor in {fix[-1] for fix in day.fixes}]
    assert found(venue, floor_name=floors) == from_positions


@pytest.mark.parametrize("write", [writers.gowalla, writers.foursquare])
def test_checkins_need_no_options(day, tmp_path, write):
    checkins = [(str(int(v.replace(":", "")[-6:], 16)), t, p[-3:]) for v, t, _, p in day.stays]
    path = saved(tmp_path, write(checkins).encode("latin-1"), "checkins.txt")
    expected = found(plain(checkins, "visitor", "time", "place"), checkins=True)
    assert found(path, timezone=None) == expected
    assert footfall.find_visits(path).calendar.clock.zone == ZONE


@pytest.mark.parametrize("write", [writers.ga4, writers.segment])
def test_app_searches(day, tmp_path, write):
    table = footfall.read_table(saved(tmp_path, write(day.searches)), "searches")
    expected = sorted((visitor, time - T0, query) for visitor, time, query in day.searches)
    assert rows_of(table, "visitor", "time", "query") == expected != []


@pytest.mark.parametrize("name", PRESENCE)
def test_a_proxys_searches_find_their_devices(day, tmp_path, name):
    searches = [
        (v, (t + end) // 2, f"größe {n} & 5%") for n, (v, t, end, _) in enumerate(day.stays)
    ]
    saved(tmp_path / "in", PRESENCE[name](day.stays), name)
    saved(tmp_path / "in", writers.squid(searches), "access.log")
    table = imported(tmp_path / "in", "searches", tmp_path / "out", timezone=ZONE)
    expected = sorted((visitor, time - T0, query) for visitor, time, query in searches)
    assert rows_of(table, "visitor", "time", "query") == expected


def test_an_imdf_venue(day, tmp_path):
    """IMDF is in degrees, and has no word for a pavement, so both plans leave that out."""

    def degrees(x, y):
        return 13.4 + x / 67_700, 52.5 + y / 111_250

    plan, kinds = [], {"level": [], "unit": [], "anchor": [], "occupant": []}
    for each in day.plan:
        shape = shapely.geometry.shape(each["geometry"])
        drawn = shapely.transform(shape, degrees, interleaved=False).__geo_interface__
        it, kind = each["properties"], each["properties"].get("kind")
        id, level = it["place"], f"level-{it['floor']}"
        if kind == "boundary":
            kinds["level"].append(writers.feature(level, drawn, ordinal=int(it["floor"])))
        elif kind == "corridor":
            kinds["unit"].append(writers.feature(id, drawn, level_id=level, category="walkway"))
        elif kind is None:
            named = {"name": {"en": it["name"]}, "category": it.get("category")}
            kinds["unit"].append(writers.feature(id, drawn, level_id=level, category="room"))
            kinds["anchor"].append(writers.feature(f"a-{id}", unit_id=id))
            kinds["occupant"].append(writers.feature(f"o-{id}", anchor_id=f"a-{id}", **named))
        else:
            continue
        plan.append(each | {"geometry": drawn})
    fixes = [(v, time, *degrees(x, y), floor) for v, time, x, y, floor in day.fixes]
    fixes = plain(fixes, "visitor", "time", "lon", "lat", "floor")
    geojson = writers.lines([{"type": "FeatureCollection", "features": plan}])
    expected = found(fixes, places=saved(tmp_path, geojson, "plan.geojson"))
    assert found(fixes, places=writers.imdf(tmp_path / "venue.zip", **kinds)) == expected
