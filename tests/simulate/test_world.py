"""The floor plan and the truth."""

from datetime import date, timedelta
from itertools import combinations

import numpy as np
import polars as pl
import pytest
import shapely
from polars import col

from footfall.simulate import geometry, sites
from footfall.simulate.clock import Calendar
from footfall.simulate.world import make_world


def test_places_fill_each_floor_without_overlapping(mall):
    assert mall.places["place"].is_unique().all()
    assert all(shape.is_valid for shape in mall.shapes.values())
    inside = mall.places.filter(
        ~col("kind").fill_null("").is_in(["boundary", "outside"]), col("open_from").is_null()
    )
    for floor in "012":
        walls = mall.shapes[f"boundary-{floor}"]
        shapes = [mall.shapes[place] for place in inside.filter(floor=floor)["place"]]
        assert all(walls.contains(shape) for shape in shapes)
        assert max(a.intersection(b).area for a, b in combinations(shapes, 2)) < 1
        assert sum(shape.area for shape in shapes) > 0.97 * walls.area
    assert mall.shapes["pavement"].intersection(mall.shapes["boundary-0"]).area < 3
    assert len(mall.outside_sensors()) == 2


def test_shops_vary_and_include_a_chain(mall):
    shops = mall.places.filter(col("kind").is_null())
    areas = [mall.shapes[place].area for place in shops["place"]]
    assert 50 <= len(shops) <= 60
    assert max(areas) > 15 * min(areas)
    assert shops["name"].is_duplicated().sum() == 2


def test_a_unit_changes_tenant_and_each_is_visited_only_while_open(mall):
    old, new = (
        mall.places.drop_nulls(bound).row(0, named=True) for bound in ("open_until", "open_from")
    )
    opening = date.fromisoformat(new["open_from"])
    assert mall.shapes[old["place"]] == mall.shapes[new["place"]]
    assert date.fromisoformat(old["open_until"]) == opening - timedelta(days=1)
    stays = mall["truth/stays"]
    assert stays.filter(place=old["place"])["end"].max().date() < opening
    assert stays.filter(place=new["place"])["start"].min().date() >= opening


def test_the_population(mall):
    devices = mall["truth/visitors"]
    kinds = dict(devices["kind"].value_counts().rows())
    assert kinds == {"visitor": 2187, "passer-by": 750, "staff": 60, "fixed": 3}
    assert devices["visitor"].n_unique() == 3000
    assert devices["visitor"].str.contains(r"^[0-9a-f][02468ace](:[0-9a-f]{2}){5}$").all()
    assert 0.5 < devices["visitor"].str.contains("^.[26ae]").mean() < 0.7
    listed = mall["visitors"].drop_nulls("staff").join(devices, on="visitor")
    assert set(listed["kind"]) == {"staff"}
    assert len(listed) < 15


def test_a_devices_visits_lie_more_than_45_minutes_apart(mall):
    absence = (col("start") - col("end").shift()).over("visitor", order_by="visit")
    assert mall["truth/visits"].select(absence.min()).item() > timedelta(minutes=45)


def test_stays_lie_within_their_visit_and_never_overlap(mall):
    stays = mall["truth/stays"].join(mall["truth/visits"], on=["visitor", "visit"], suffix="_visit")
    assert len(stays) == len(mall["truth/stays"])
    assert (stays["start_visit"] <= stays["start"]).all()
    assert (stays["start"] < stays["end"]).all()
    assert (stays["end"] <= stays["end_visit"]).all()
    assert "passer-by" not in stays["kind"]
    walk = (col("start") - col("end").shift()).over("visitor", order_by="start")
    assert stays.select(walk.min()).item() > timedelta(0)


def test_shoppers_keep_to_opening_hours_on_both_sides_of_the_clock_change(mall):
    sunday = col("start").dt.weekday() == 7
    assert (
        mall.visits("visitor")
        .filter(
            (col("start").dt.hour() < pl.when(sunday).then(11).otherwise(9))
            | (col("end").dt.hour() >= pl.when(sunday).then(19).otherwise(22))
        )
        .is_empty()
    )


def test_lunch_after_work_and_saturday_are_the_peaks(mall):
    start = mall.visits("visitor")["start"]
    hours = np.bincount(start.filter(start.dt.weekday() <= 5).dt.hour())
    assert min(hours[12], hours[17]) > 1.5 * hours[14]
    assert np.bincount(start.dt.weekday()).argmax() == 6


def test_regulars_and_long_visits_resemble_staff_in_one_respect_only(mall):
    def habits(kind):
        return mall.visits(kind).group_by("visitor").agg(pl.len(), col("minutes").median())

    shoppers, staff = habits("visitor"), habits("staff")
    daily = shoppers.filter(col("len") >= 28)
    assert len(daily) >= 10
    assert daily["minutes"].max() < 30
    assert 0.5 < (shoppers["len"] == 1).mean() < 0.8
    assert 5 < (mall.visits("visitor")["minutes"] > 240).sum() < 100
    assert staff["len"].min() >= 10
    assert 180 < staff["minutes"].min() < 300 < 450 < staff["minutes"].max()
    assert mall.visits("fixed")["minutes"].min() > 41 * 24 * 60


def test_some_passers_by_shop_on_other_days(mall):
    passes, trips = (
        mall.visits(kind).select("visitor", day=col("start").dt.date())
        for kind in ("passer-by", "visitor")
    )
    assert len(set(passes["visitor"]) & set(trips["visitor"])) > 50
    assert passes.join(trips, on=["visitor", "day"]).is_empty()


def test_parties_come_and_go_together_and_sometimes_split(mall):
    members = mall["truth/parties"]
    assert len(members.join(mall.visits("visitor"), on=["visitor", "visit", "start"])) == len(
        members
    )
    routes = mall["truth/stays"].group_by("visitor", "visit").agg(col("place").str.join(" "))
    parties = (
        members.join(routes, on=["visitor", "visit"])
        .group_by("party")
        .agg(pl.len(), col("start", "end", "place").n_unique())
    )
    assert set(parties["len"]) == {2, 3, 4, 5}
    assert set(parties["start"]) == set(parties["end"]) == {1}
    assert 0.05 < (parties["place"] > 1).mean() < 0.5


def test_purpose_and_taste_decide_the_shops(mall):
    stays = mall["truth/stays"].join(mall.places, on="place")
    stays = stays.join(mall.visits("visitor"), on=["visitor", "visit"])
    usual = dict(stays.group_by("purpose").agg(col("category").mode().first()).rows())
    expected = {"fashion": "Clothing", "errand": "Supermarket", "coffee": "Café"}
    assert expected.items() <= usual.items()
    cafes = stays.filter(purpose="coffee", category="Café").filter(pl.len().over("visitor") > 20)
    at_favourite = (col("place") == col("place").mode().first()).mean()
    assert cafes.group_by("visitor").agg(at_favourite)["place"].mean() > 0.8


@pytest.fixture(scope="module")
def paths():
    return make_world(np.random.default_rng(0), range(400), Calendar(7), 0).paths


def test_nobody_runs_or_jumps(paths):
    x, y = geometry.to_metres(paths.along, paths.across)
    seconds, metres = np.diff(paths.tape), np.hypot(np.diff(x), np.diff(y))
    assert seconds.min() > -1e-6
    moves = (np.diff(paths.visit) == 0) & (metres > 0.01)
    speed = metres[moves] / seconds[moves]
    assert 0.8 < np.median(speed) < 1.4
    assert speed.max() < 2.5


def test_floors_change_only_on_escalators(mall, paths):
    rides = np.flatnonzero((np.diff(paths.floor) != 0) & (np.diff(paths.visit) == 0))
    along, across, _ = paths.locate((paths.tape[rides] + paths.tape[rides + 1]) / 2)
    escalators = shapely.union_all([s for place, s in mall.shapes.items() if "escalators" in place])
    assert len(rides) > 100
    assert escalators.distance(shapely.points(*geometry.to_metres(along, across))).max() < 0.5


def test_nobody_walks_through_a_shop_between_stays(mall):
    world = make_world(np.random.default_rng(1), range(200), Calendar(2), 0)
    stops = world.stops
    walks = np.flatnonzero(np.diff(stops.owner) == 0)
    times = np.linspace(stops.leave[walks], stops.arrive[walks + 1], 40, axis=1)
    along, across, floor = world.paths.locate(
        (times + world.paths.shift[stops.owner[walks], None]).ravel()
    )
    x, y = geometry.to_metres(along, across)
    for shop in (site for site in sites.SITES if site.role == "shop"):
        interior = mall.shapes[shop.place].buffer(-1.7)  # companions cross the door abreast
        assert not shapely.contains_xy(interior, x, y)[floor == shop.floor].any(), shop.name
