from datetime import date

import polars as pl
import pytest
import shapely
from helpers import SHARED, box, dated, needs_real_data, presence, standing, write_plan

from footfall import InputError, find_visits

ANY_LOG = presence(("a", 0, 60, "x"))


def test_the_smallest_polygon_on_the_floor_wins_and_nests(tmp_path):
    plan = write_plan(
        tmp_path,
        box(0, 0, 40, 40, place="store", floor=0),
        box(0, 0, 10, 10, place="counter", floor=0),
        box(0, 0, 5, 5, place="upstairs", floor="1;2"),
    )
    log = standing(("a", 0, 100, 2, 2, 0), ("b", 0, 100, 30, 30, 0), ("c", 0, 100, 2, 2, 2))
    activity = find_visits(log, places=plan)
    assert activity.stays["place"].to_list() == ["counter", "store", "upstairs"]
    assert activity.venue.places["parent"].to_list() == [None, "store", None]


def test_floors_that_never_match_are_named(tmp_path):
    plan = write_plan(tmp_path, box(0, 0, 40, 40, place="store", floor="L1"))
    with pytest.raises(InputError, match="floors '1', but the places on 'L1'"):
        find_visits(standing(("a", 0, 100, 2, 2, 1)), places=plan)


def test_noise_at_the_wall_makes_no_visit_but_walking_in_does(tmp_path):
    plan = write_plan(tmp_path, box(0, 0, 50, 50, kind="boundary"), box(0, 0, 50, 20, place="shop"))
    past = [(0, 30, 9, -2), (40, 40, 9, 1), (50, 90, 9, -2)]
    log = standing(*(("past", *s) for s in past), ("in", 0, 60, 9, -2), ("in", 70, 80, 9, 12))
    visits = find_visits(log, places=plan).visits
    assert visits.select("visitor", "kind").rows() == [("in", "visitor"), ("past", "passer-by")]


@needs_real_data
def test_a_real_openstreetmap_plan():
    activity = find_visits(ANY_LOG, places=SHARED / "floor-plans/grand-place.geojson")
    venue, places = activity.venue, activity.venue.places
    assert venue.outline("1").area == pytest.approx(78_000, rel=0.02)
    assert activity.row_counts["places"].used < 200
    assert places.filter(name="Brioche Dorée")["place"].n_unique() == 2
    assert places.filter(category="clothes").height == 40
    assert places.filter(name="Pizza Show")["kind"].item() == "outside"
    assert {"entrance", "corridor"} <= set(places["kind"])
    assert not {"Grand'Place Nord", "Grand'Place"} & set(places["name"])


@needs_real_data
def test_a_real_plan_with_no_usable_categories():
    venue = find_visits(ANY_LOG, places=SHARED / "floor-plans/hangzhou-f1.geojson").venue
    assert (len(venue.outlines), venue.drawn.sum(), venue.places["category"].count()) == (1, 172, 0)


def test_sensors_share_out_their_own_floor_and_cover_its_places(tmp_path):
    plan = write_plan(
        tmp_path,
        box(0, 0, 100, 20, kind="boundary"),
        box(0, 0, 40, 20, place="west", name="Books", category="Books", floor=0),
        box(45, 0, 75, 20, place="middle", floor=0),
        box(0, 0, 100, 20, place="roof", floor=1),
    )
    sensors = pl.DataFrame(
        {
            "sensor": ["s1", "s2", "s3", "kerb"],
            "x": [25, 75, 50, 50],
            "y": [10, 10, 10, -9],
            "floor": [0, 0, 1, 0],
        }
    )
    venue = find_visits(presence(("a", 0, 60, "s1")), places=plan, sensors=sensors).venue
    assert shapely.area(venue.shapes[3:6]).tolist() == pytest.approx([1000, 1000, 2000])
    covered = {(sensor, place): area for sensor, place, area, _ in venue.coverage.rows()}
    expected = {
        ("s1", "west"): 800,
        ("s1", "middle"): 100,
        ("s2", "middle"): 500,
        ("s3", "roof"): 2000,
    }
    assert covered == pytest.approx(expected)
    assert venue.places.filter(place="s1").select("parent", "category").row(0) == ("west", "Books")
    assert venue.places.filter(place="kerb")["kind"].item() == "outside"


def test_a_unit_goes_to_the_tenant_of_the_day():
    places = pl.DataFrame(
        {
            "place": "u1",
            "name": ["Old", "New"],
            "open_from": [None, date(2026, 1, 9)],
            "open_until": [date(2026, 1, 6), None],
        }
    )
    activity = find_visits(dated(*(("a", day, 10, 5, "u1") for day in (1, 2, 4))), places=places)
    assert activity.stays["place"].to_list() == ["u1", "u1@2026-01-09"]
    assert activity.visits.height == 3


@pytest.mark.parametrize(
    ("places", "message"),
    [
        ({"place": ["a", "b"], "parent": ["b", "a"]}, "lies within itself"),
        ({"place": ["a", "a"], "name": ["One", "Two"]}, "comes twice"),
    ],
)
def test_contradictory_places_are_refused(places, message):
    with pytest.raises(InputError, match=message):
        find_visits(ANY_LOG, places=pl.DataFrame(places))


def test_case_does_not_hide_a_place_its_kind_or_its_category():
    places = pl.DataFrame(
        {
            "place": ["Street", "b", "c"],
            "kind": ["OUTSIDE", None, None],
            "category": ["Café", "Café", "café"],
        }
    )
    activity = find_visits(presence(("a", 0, 60, "street")), places=places)
    assert activity.visits["kind"].to_list() == ["passer-by"]
    assert set(activity.venue.places["category"]) == {"Café"}


@pytest.mark.parametrize(
    ("category", "sensitive"),
    [
        *(
            (name, True)
            for name in (
                "Home (private)",
                "Home",
                "Doctor's Office",
                "place_of_worship",
                "Medical Center",
                "Residential Building (Apartment / Condo)",
                "Synagogue",
            )
        ),
        *(
            (name, False)
            for name in ("Furniture / Home Store", "Steakhouse", "Modern Art Museum", "Hospitality")
        ),
    ],
)
def test_which_categories_are_sensitive(category, sensitive):
    places = pl.DataFrame({"place": ["x"], "category": [category]})
    assert find_visits(ANY_LOG, places=places).venue.places["sensitive"].item() == sensitive


def test_a_name_can_tell_where_the_category_does_not():
    names = ["St Mary Church", "Prayer Room", "Fertility Centre", "Church Street Entrance"]
    places = pl.DataFrame({"place": list("wxyz"), "name": names, "category": "Services"})
    sensitive = find_visits(ANY_LOG, places=places).venue.places["sensitive"]
    assert sensitive.to_list() == [True, True, True, False]


def test_tenants_dates_as_spreadsheets_and_databases_write_them():
    def last_day(value):
        places = pl.DataFrame({"place": ["x"], "open_until": [value]})
        return find_visits(ANY_LOG, places=places).venue.places["open_until"].item()

    assert [last_day(46112), last_day("9999-12-31")] == [date(2026, 3, 31), None]
    with pytest.raises(InputError, match="'2027' is not a date"):
        last_day(2027)


def test_a_log_that_misses_its_places_table_is_doubted():
    activity = find_visits(presence(("a", 0, 60, "1")), places=pl.DataFrame({"place": ["01"]}))
    assert "100% of the log's rows name a place that no table describes" in activity.doubts[0]
