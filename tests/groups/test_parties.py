import numpy as np
import polars as pl
import pytest
from crowds import composed_crowd, pair_scores, pairs_in, simulated_pairs
from helpers import SHARED, needs_real_data, presence

from footfall import find_groups, find_parties


def walks(routes, noise=0.05):
    """Fixes each half second along each visitor's corners (time, x, y)."""
    random, frames = np.random.default_rng(0), []
    for who, corners in routes.items():
        times, xs, ys = np.array(corners, float).T
        time = np.arange(times[0], times[-1], 0.5)
        x, y = (
            np.interp(time, times, axis) + random.normal(0, noise, len(time)) for axis in (xs, ys)
        )
        frames.append(pl.DataFrame({"visitor": who, "time": time, "x": x, "y": y}))
    return pl.concat(frames)


def with_companion(routes, who):
    return routes | {"friend": [(time, x, y + 0.6) for time, x, y in routes[who]]}


def test_a_queue_is_no_party_but_two_who_join_it_together_are():
    routes = {}
    for n in range(20):
        joins, angle = 15 * n, n * 2.4
        far = (20 * np.cos(angle), 20 * np.sin(angle))
        routes[f"q{n}"] = [
            (joins - 15, *far),
            (joins, 8, 0),
            (joins + 150, 0, 0),
            (joins + 165, *far[::-1]),
        ]
    assert pairs_in(find_parties(walks(with_companion(routes, "q7")))) == {("friend", "q7")}


@pytest.mark.parametrize("serving", [3, 30])
def test_a_queue_is_no_party_where_only_the_till_is_seen(serving):
    routes = {}
    for n in range(40):
        joins, leaves = serving * n, serving * (n + 10)
        routes[f"q{n}"] = [(joins - 5, 14, 0), (joins, 8, 0), (leaves, 0, 0), (leaves + 5, 0, 6)]
    assert find_parties(walks(routes, noise=0)).is_empty()


@pytest.mark.parametrize("noise", [0.05, 1])
@pytest.mark.parametrize("seen_walking", [True, False])
def test_neighbours_in_a_cafe_are_no_party(seen_walking, noise):
    routes = {}
    for n in range(12):
        seat, sits = (n % 4 * 0.9, n // 4 * 0.9), 40 * n * seen_walking
        routes[f"c{n}"] = [(sits, *seat), (sits + 1800, *seat)]
        if seen_walking:
            routes[f"c{n}"] = [(sits - 20, -25, 0), *routes[f"c{n}"], (sits + 1820, -25, 0)]
    assert find_parties(walks(routes, noise)).is_empty()


def test_a_coach_party_is_one_party_and_someone_passing_is_not_in_it():
    routes = {
        f"p{n}": [(0, n // 3, n % 3 * 0.8), (60, 70 + n // 3, n % 3 * 0.8)] for n in range(60)
    }
    parties = find_parties(walks(routes | {"passing": [(0, 90, 1), (60, 0, 1)]}))
    assert (parties["party"].n_unique(), set(parties["visitor"])) == (1, set(routes))
    assert 0.5 < parties["confidence"][0] <= 1


def test_confidence_falls_as_evidence_does():
    routes = {"a": [(0, 0, 0), (60, 70, 0)], "c": [(0, 0, 50), (60, 70, 50)]}
    routes |= {"b": [(0, 0, 0.6), (60, 70, 0.6)], "d": [(0, 0, 50.6), (30, 35, 50.6), (60, 70, 60)]}
    confidence = dict(find_parties(walks(routes)).select("visitor", "confidence").rows())
    assert confidence["a"] > 0.99 > confidence["c"] > 0.5


def test_shared_moves_make_a_party_in_a_small_wifi_log():
    route = [(0, 300, "door"), (300, 900, "shoes"), (900, 2000, "cafe")]
    rows = [
        (who, start + lag, end + lag, at)
        for who, lag in (("a", 0), ("b", 8))
        for start, end, at in route
    ]
    parties = find_parties(presence(*rows, ("c", 700, 2600, "cafe"), ("d", 100, 1500, "books")))
    assert parties.select("party", "visitor", "start", "end").rows() == [
        (1, "a", 0, 2000),
        (1, "b", 8, 2008),
    ]


def test_strangers_in_step_on_a_one_way_route_are_no_party():
    random, rows = np.random.default_rng(0), []
    for who, enters in enumerate(random.uniform(0, 20_000, 600)):
        times = enters + np.cumsum([0, *random.normal(120, 3, 5)])
        rows += [(str(who), times[n], times[n + 1], f"room-{n}") for n in range(5)]
    assert find_parties(presence(*rows)).height < 20


def test_an_audience_is_mostly_apart_but_a_guided_tour_is_a_party():
    random, rows = np.random.default_rng(0), []
    for who in range(200):
        film = 10_000 * (who % 4)
        times = film + random.uniform([0, 1200, 7500, 7600], [1200, 1500, 7590, 7700])
        rows += [
            (str(who), times[n], times[n + 1], at) for n, at in enumerate(("foyer", "hall", "exit"))
        ]
    parties = find_parties(presence(*rows))
    assert parties.height < 200 / 3  # some neighbours in the queue do look alike
    tour = [
        (
            f"t{who}",
            *(45_000 + 300 * (room + side) + random.normal(0, 5) for side in (0, 1)),
            f"room-{room}",
        )
        for who in range(30)
        for room in range(8)
    ]
    on_tour = find_parties(presence(*rows, *tour)).filter(pl.col("visitor").str.starts_with("t"))
    assert (on_tour["party"].n_unique(), on_tour.height) == (1, 30)


def test_slow_devices_among_fast_ones_are_still_followed():
    routes = {f"tag{n}": [(0, 0, 50 * n + 50), (600, 700, 50 * n + 50)] for n in range(5)}
    log = walks(with_companion(routes | {"slow": [(0, 0, 0), (600, 700, 0)]}, "slow"))
    log = log.filter(pl.col("visitor").str.starts_with("tag") | (pl.col("time") % 15 == 0))
    assert pairs_in(find_parties(log)) == {("friend", "slow")}
    assert find_groups(log)["visitor"].to_list() == ["friend", "slow"]


@pytest.mark.parametrize("log", ["presence", "positions"])
def test_the_simulators_parties_which_split_and_rejoin(mall_folder, log):
    tables = {"places": mall_folder / "places.geojson", "sensors": mall_folder / "sensors.parquet"}
    parties = find_parties(mall_folder / f"{log}.parquet", **tables)
    assert parties["visit"].is_unique().all()
    assert pair_scores(*simulated_pairs(parties, mall_folder))[2] >= 0.95


@needs_real_data
def test_filmed_walkers_with_their_own_labels():
    scenes = [SHARED / "walkers" / scene for scene in ("eth", "zara01", "students03")]
    found = [pairs_in(find_parties(scene / "positions.csv")) for scene in scenes]
    true = [pairs_in(pl.read_csv(scene / "true-parties.csv")) for scene in scenes]
    assert np.mean([pair_scores(*pair)[2] for pair in zip(found, true, strict=True)]) >= 0.88


@needs_real_data
@pytest.mark.parametrize("store", ["store-a", "store-b"])
def test_companions_in_a_composed_crowd(store):
    log, true = composed_crowd(SHARED / store, seed=7)
    assert pair_scores(pairs_in(find_parties(log)), true)[2] >= 0.9


def test_parties_do_not_depend_on_what_visitors_are_called(mall_folder):
    log = pl.read_parquet(mall_folder / "presence.parquet")
    plain = find_parties(log)
    renamed = find_parties(log.with_columns(visitor="x" + pl.col("visitor").str.reverse()))
    assert plain.height > 1000
    assert plain["confidence"].sort().equals(renamed["confidence"].sort())
