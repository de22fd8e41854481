import zipfile
from datetime import date

import pytest
from formats.reading import not_used
from formats.writers import feature, imdf
from helpers import box

import footfall


def square(n):
    return box(13.4 + n / 1e4, 52.5, 13.4 + (n + 1) / 1e4, 52.5001)["geometry"]


def let(name, anchor, start=None, end=None):
    validity = {"start": start and f"{start}T09:00:00Z", "end": end and f"{end}T09:00:00Z"}
    names = {"en": name.upper(), "de": name}
    return feature(name, name=names, category="coffee", anchor_id=anchor, validity=validity)


def venue(path):
    door = {"type": "LineString", "coordinates": [[13.4, 52.5], [13.4, 52.5001]]}
    categories = {"shop": "room", "hall": "foodservice", "way": "walkway.island", "post": "column"}
    return imdf(
        path,
        level=[
            feature("up", box(13.4, 52.5, 13.401, 52.5001)["geometry"], ordinal=1),
            feature("yard", square(20), ordinal=0, outdoor=True),
        ],
        unit=[
            feature(id, square(n), level_id="up", category=category)
            for n, (id, category) in enumerate(categories.items())
        ],
        kiosk=[feature("cart", square(5), level_id="up", anchor_id="c")],
        anchor=[feature("s", unit_id="shop"), feature("h", unit_id="hall")],
        occupant=[
            let("New", "s", start="2026-02-01"),
            let("Old", "s", end="2026-02-01"),
            *(let(name, "h") for name in ("Wok", "Pie")),
            let("Nuts", "c"),
            let("Lost", "nowhere"),
        ],
        opening=[
            feature(id, door, level_id="up", category=category)
            for id, category in (("gate", "pedestrian.principal"), ("hatch", "service"))
        ],
    )


def test_tenants_kiosks_and_doors(tmp_path):
    path = venue(tmp_path / "mall.zip")
    places = footfall.read_table(path, "places")
    assert places.select("place", "name", "kind", "parent", "open_until").rows() == [
        ("up", None, "boundary", None, None),
        ("shop", "Old", None, None, date(2026, 1, 31)),
        ("shop", "New", None, None, None),
        ("hall", None, None, None, None),
        ("Wok", "Wok", None, "hall", None),
        ("Pie", "Pie", None, "hall", None),
        ("way", None, "corridor", None, None),
        ("cart", "Nuts", None, None, None),
        ("gate", None, "entrance", None, None),
    ]
    assert set(places["floor"]) == {"1"}
    assert sum(not_used(path, "places").values()) == 4


def test_an_unpacked_archive_beside_a_log(tmp_path):
    zipfile.ZipFile(venue(tmp_path / ".mall.zip")).extractall(tmp_path / "map")
    (tmp_path / "log.csv").write_text(
        "visitor,time,dwell,place\nv,2026-01-05 10:00,60,shop\nv,2026-02-05 10:00,60,shop\n"
    )
    assert footfall.find_visits(tmp_path).stays["place"].to_list() == ["shop", "shop@2026-02-01"]


@pytest.mark.parametrize("name", ["../unit.geojson", "/tmp/a", "a/../../b", "..\\a", "C:a"])
def test_a_path_that_leaves_the_archive_is_refused(tmp_path, name):
    with zipfile.ZipFile(path := venue(tmp_path / "mall.zip"), "a") as archive:
        archive.writestr(name, "{}")
    with pytest.raises(footfall.InputError, match="leads out of the archive"):
        footfall.read_table(path, "places")


@pytest.mark.parametrize(("claimed", "message"), [(1 << 31, "unpacks to over"), (9, "damaged")])
def test_a_bomb_is_refused_whatever_size_it_claims(tmp_path, claimed, message):
    with zipfile.ZipFile(path := tmp_path / "mall.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("unit.geojson", b" " * 5_000_000)
        archive.infolist()[0].file_size = claimed
    with pytest.raises(footfall.InputError, match=message):
        footfall.read_table(path, "places")
