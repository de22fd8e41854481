import logging
from datetime import timedelta
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from helpers import SHARED, dated, needs_real_data, presence, standing
from hypothesis import given, settings
from hypothesis import strategies as st

from footfall import InputError, find_calendar_groups, find_groups, mine_groups, sweep_groups
from footfall.groups import candidates

LIMITS = {"max_distance": 5, "min_duration": 10, "min_weight": 0.5}
COACH = [(n, 0, 600, n % 8 * 0.3, n // 8 * 0.3) for n in range(60)]


def sets(members, key="group"):
    return {frozenset(group) for group in members.group_by(key).agg("visitor")["visitor"].to_list()}


@pytest.mark.parametrize("algorithm", ["vg-growth", "agp"])
@pytest.mark.parametrize("keep", ["maximal", "closed"])
def test_a_coach_party_is_one_group(algorithm, keep):
    found = find_groups(standing(*COACH), keep=keep, algorithm=algorithm, **LIMITS)
    assert (found["group"].n_unique(), found.height) == (1, 60)


def test_a_coach_party_with_two_who_keep_apart_and_a_line_of_people():
    found = find_groups(standing(*COACH, (60, 0, 600, -2, 1), (61, 0, 600, 4, 1)), **LIMITS)
    assert found.group_by("group").len()["len"].to_list() == [61, 61]
    order = np.random.default_rng(0).permutation(80).tolist()
    line = find_groups(standing(*((who, 0, 60, n / 8, 0) for n, who in enumerate(order))), **LIMITS)
    assert sets(line) == {frozenset(map(str, order[n : n + 41])) for n in range(40)}


def test_explosions_are_refused_with_the_option_to_change(monkeypatch):
    with pytest.raises(InputError, match="--keep maximal"):
        find_groups(standing(*COACH), keep="all", **LIMITS)
    # Each is away at a time of their own, so any half of them is a maximal group.
    away = pl.col("time") == 10 * pl.col("visitor")
    wanderers = standing(*COACH).with_columns(x=pl.col("x") + 99 * away)
    with pytest.raises(InputError, match="--min-weight"):
        find_groups(wanderers, model="ticks", **LIMITS)
    monkeypatch.setattr(candidates, "_MOST_MEETINGS", 1000)
    with pytest.raises(InputError, match=r"close to everyone.*--max-distance"):
        find_groups(standing(*((n, 0, 600, 0, 0) for n in range(200))), **LIMITS)


def test_years_of_silence_cost_nothing():
    years = 3 * 10**7
    rows = [(n, t, t + 20, n // 2 * 50, 0) for n in range(400) for t in (0, 3 * years)]
    for options in ({"model": "ticks", "min_weight": 1e-8}, {"gaps": "linear"}):
        assert find_groups(standing(*rows), **LIMITS | options)["group"].n_unique() == 200


def test_lat_lon_across_the_date_line_and_on_the_far_side_of_the_earth():
    spots = {"a": (0, 179.99998), "b": (0, -179.99998), "c": (0, -179.9999)}
    spots |= {"d": (50, 10), "e": (50.00004, 10), "f": (50.0001, 10)}
    rows = [(who, time, *spot) for who, spot in spots.items() for time in (0, 10, 20)]
    log = pl.DataFrame(rows, ["visitor", "time", "lat", "lon"], orient="row")
    assert sets(find_groups(log, **LIMITS)) == {frozenset("ab"), frozenset("de")}


def test_a_zone_and_a_place_within_it_are_neither_close_nor_far():
    places = pl.DataFrame({"place": ["floor", "x"], "parent": [None, "floor"]})
    log = presence(
        ("a", 0, 300, "x"), ("b", 0, 100, "x"), ("b", 0, 200, "floor"), ("b", 200, 300, "y")
    )
    assert find_groups(log, places=places, **LIMITS)["weight"].to_list() == [0.5, 0.5]


def test_rows_with_no_end_are_ticks_or_last_until_the_next():
    log = presence(
        *((who, t, None, "x" if who == "a" or t < 6 else "y") for who in "ab" for t in range(10))
    )
    options = {"min_duration": 2, "min_weight": 0.1}
    assert find_groups(log, model="ticks", **options)["weight"][0] == 0.6
    assert find_groups(log, **options)["weight"][0] == pytest.approx(6 / 9)


def test_simplified_tracks_stay_traced_and_smoothing_rescues_noisy_ones():
    straight = standing(("a", 0, 600, 0, 0), ("b", 0, 600, 0, 1)).with_columns(x=pl.col("time"))
    assert mine_groups(straight, simplify=0.5, **LIMITS).intervals.rows() == [(1, 0, 600)]
    noisy = straight.with_columns(
        y=pl.col("y") + np.random.default_rng(0).normal(0, 6, straight.height)
    )
    assert find_groups(noisy, **LIMITS).is_empty()
    assert find_groups(noisy, smooth=True, **LIMITS).height == 2


CHAIN = standing(
    *((who, 0, 60, x, 0) for who, x in {"a": 0, '<b&"': 4, "c": 8, "y": 99, "z": 99}.items())
)


def test_overlapping_groups_merge_into_communities():
    mined = mine_groups(CHAIN, **LIMITS)
    assert sets(mined.communities(), "community") == {
        frozenset(["a", '<b&"', "c"]),
        frozenset("yz"),
    }
    assert sets(mined.communities(min_shared=2), "community") == sets(mined.members)


def test_the_network_is_valid_graphml(tmp_path):
    mine_groups(CHAIN, **LIMITS).write_graphml(tmp_path / "net.graphml")
    root = ElementTree.parse(tmp_path / "net.graphml")
    edges = {
        frozenset((edge.get("source"), edge.get("target"))) for edge in root.findall(".//{*}edge")
    }
    assert edges == sets(find_groups(CHAIN, **LIMITS))
    assert len(root.findall(".//{*}node")) == 5


def test_no_groups_is_an_empty_result_of_every_kind(tmp_path):
    mined = mine_groups(standing(("a", 0, 0, 0, 0), ("b", 0, 90, 500, 0)))
    assert [
        table.height for table in (mined.members, mined.intervals, mined.pairs, mined.communities())
    ] == [0] * 4


def test_a_sweep_varies_each_threshold():
    table = sweep_groups(CHAIN, **LIMITS)
    by_distance = table.filter(varied="max_distance").select("max_distance", "groups", "largest")
    assert by_distance.rows() == [(2.5, 1, 2), (3.5, 1, 2), (5, 3, 2), (7, 3, 2), (10, 2, 3)]
    assert set(table["varied"]) == set(LIMITS)


def test_thresholds_left_out_follow_the_noise_and_are_explained(caplog):
    random = np.random.default_rng(0)
    calm = standing(*((n, 0, 900, n // 2 * 80, n % 2) for n in range(20)))
    noisy = calm.with_columns(pl.col(axis) + random.normal(0, 3, calm.height) for axis in "xy")
    with caplog.at_level(logging.INFO, "footfall"):
        chosen = [mine_groups(log) for log in (calm, noisy)]
    assert [mined.thresholds["max_distance"] for mined in chosen] == pytest.approx(
        [1.5, 10.5], abs=1
    )
    assert sets(chosen[0].members) == {frozenset((str(n), str(n + 1))) for n in range(0, 20, 2)}
    assert all(
        f"--{name}" in caplog.text
        for name in ("max-distance", "min-duration", "min-weight", "max-gap")
    )


@needs_real_data
@pytest.mark.parametrize("name", ["grand-central", "ships", "store-b"])
def test_real_logs_need_no_options(name):
    assert find_groups(SHARED / name)["group"].n_unique() > 5


@given(
    st.lists(st.text("xxy-", min_size=4, max_size=4), min_size=15, max_size=22),
    st.sampled_from([0.3, 0.6, 1]),
)
@settings(max_examples=25)
def test_calendar_groups_match_mining_each_day_alone(days, ratio):
    rows = [
        (who, day, 10, 60, place)
        for day, at in enumerate(days)
        for who, place in zip("abcd", at, strict=True)
        if place != "-"
    ]
    log = dated(*rows, *(("keeper", day, 9, 5, "gate") for day in range(3)))
    covered = sorted({row[1] for row in rows} | {0, 1, 2})
    found = find_calendar_groups(log, min_match_ratio=ratio, min_duration=60, keep="all")
    patterns = {"*/*/*/*": covered}
    for weekday, name in enumerate(("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")):
        if len(own := [day for day in covered if day % 7 == weekday]) >= 3 and own != covered:
            patterns[f"*/*/*/{name}"] = own
    expected = {}
    for pattern, own in patterns.items():
        for group in (g for size in (2, 3, 4) for g in combinations(range(4), size)):
            valid = sum({days[day][n] for n in group} in ({"x"}, {"y"}) for day in own)
            if valid >= ratio * len(own):
                expected[pattern, tuple("abcd"[n] for n in group)] = valid
    groups = found.group_by("pattern", "group").agg("visitor", pl.col("valid_days").first())
    assert {(pattern, tuple(who)): valid for pattern, _, who, valid in groups.rows()} == expected


def test_a_given_pattern_on_positions():
    def day(number, b_at):
        fixes = standing(("a", 0, 600, 0, 0), ("b", 0, 600, b_at, 0))
        return fixes.with_columns(
            time=dated(("", number, 23.9, 0, ""))["time"][0]
            + pl.col("time").cast(pl.Int64) * timedelta(seconds=1)
        )

    log = pl.concat(day(number, 1 if number % 7 == 5 else 50) for number in range(21))
    saturdays = find_calendar_groups(log, pattern="2026/1/*/sat", **LIMITS)
    assert saturdays.rows() == [("2026/1/*/Sat", 1, who, 1.0, 3, 3) for who in "ab"]
    assert find_calendar_groups(log, pattern="Fri", **LIMITS).is_empty()
    with pytest.raises(InputError, match="no day of 2031"):
        find_calendar_groups(log, pattern="2031/*/*/*", **LIMITS)


def test_a_blank_floor_or_height_is_the_last_one():
    log = standing(("a", 0, 90, 0, 0, 3), ("b", 0, 90, 1, 0, 3)).with_columns(z=100.0)
    log = log.with_columns(pl.when(pl.int_range(pl.len()) % 3 > 0).then(pl.col("floor", "z")))
    assert find_groups(log, smooth=True, **LIMITS)["weight"].to_list() == [1, 1]
