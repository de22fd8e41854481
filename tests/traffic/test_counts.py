from collections import Counter, defaultdict
from itertools import combinations, pairwise

import polars as pl
import pytest
from helpers import dated, presence, steady
from hypothesis import given, settings
from hypothesis import strategies as st

from footfall import InputError, find_visits, traffic

VISITS = st.dictionaries(
    st.tuples(st.sampled_from("uvwx"), st.integers(0, 3), st.sampled_from([9, 12, 15])),
    st.lists(st.sampled_from("abcd"), min_size=1, max_size=5),
    min_size=1,
)


@given(VISITS)
@settings(max_examples=40)
def test_tables_match_plain_counting(visits):
    rows = [
        (who, day, hour + n / 6, 10, place)
        for (who, day, hour), places in visits.items()
        for n, place in enumerate(places)
    ]
    activity = find_visits(dated(*rows))

    def counted(keys_of):
        events = defaultdict(list)
        for visit, places in visits.items():
            for key in set(keys_of(visit, places)):
                events[key].append(visit[0])
        return {key: (len(who), len(set(who))) for key, who in events.items()}

    def table(frame, *key):
        return {
            row[:-2]: row[-2:]
            for row in frame.filter(pl.col("visits") > 0).select(*key, "visits", "visitors").rows()
        }

    assert table(traffic.daily(activity), pl.col("day").dt.day() - 5) == counted(
        lambda v, _: [(v[1],)]
    )
    assert table(traffic.weekday_hours(activity), "weekday", "hour") == counted(
        lambda v, _: [(v[1] + 1, v[2])]
    )
    by_place = counted(lambda _, places: [(place,) for place in places])
    assert table(traffic.places(activity), "place") == by_place
    moves = counted(lambda _, places: [move for move in pairwise(places) if move[0] != move[1]])
    assert table(traffic.flows(activity), "origin", "destination") == moves
    together = traffic.together(activity)
    assert table(together, "place", "other") == counted(
        lambda _, places: combinations(sorted(set(places)), 2)
    )
    for place, other, both, _, lift in together.rows():
        assert lift == pytest.approx(both * len(visits) / by_place[place,][0] / by_place[other,][0])
    minutes = Counter(row[4] for row in rows)
    assert dict(
        traffic.places(activity).select("place", pl.col("dwell_total") / 600).rows()
    ) == pytest.approx(minutes)


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(1, 30)), min_size=1, max_size=12))
def test_occupancy_matches_counting_each_second(spans):
    log = presence(
        *((str(n), start, start + length, "a") for n, (start, length) in enumerate(spans))
    )
    table = traffic.occupancy(find_visits(log), every=10)
    for time, mean, peak in table.rows():
        levels = [sum(s <= t < s + n for s, n in spans) for t in range(int(time), int(time) + 10)]
        assert (mean, peak) == (pytest.approx(sum(levels) / 10), max(levels))
    assert table["mean"].sum() * 10 == pytest.approx(sum(length for _, length in spans))


def test_floors_categories_paths_and_entrances():
    places = pl.DataFrame(
        {
            "place": ["door", "a", "hall", "b"],
            "floor": [0, 0, 1, 1],
            "category": [None, "Shoes", None, "Shoes"],
            "kind": ["entrance", None, "corridor", None],
        }
    )
    route = ["door", "a", "hall", "b", "door"]
    activity = find_visits(
        presence(*(("v", 100 * n, 100 * n + 100, p) for n, p in enumerate(route))), places=places
    )
    assert traffic.categories(activity).select("category", "visits", "dwell_total").rows() == [
        ("Shoes", 1, 200)
    ]
    assert traffic.floor_flows(activity).select("origin", "destination").rows() == [
        ("0", "1"),
        ("1", "0"),
    ]
    assert traffic.paths(activity)["path"].to_list() == [["door", "a", "b"], ["a", "b", "door"]]
    assert traffic.entrances(activity).rows() == [("door", "door", 1, 1)]


def test_capture_rate_leaves_staff_out():
    places = pl.DataFrame({"place": ["shop", "street"], "kind": [None, "outside"]})
    clerk = [("clerk", day, 9, 480, "shop") for day in range(3)]
    activity = find_visits(dated(*steady(3, 5), *steady(3, 15, "street"), *clerk), places=places)
    assert traffic.daily(activity)["capture_rate"].to_list() == [0.25] * 3
    assert traffic.summary(activity).select("visits", "passes", "staff").row(0) == (15, 45, 1)


@pytest.mark.parametrize("hourly", [True, False])
def test_a_door_counter_calibrates_over_the_times_it_covers(hourly):
    log = dated(*steady(6, 16))
    times = dated(
        *(("", day, hour, 0, "") for day in (1, 2) for hour in ((10, 11, 12) if hourly else (0,)))
    )
    doors = times.select("time", entries=3 if hourly else 24).join(
        pl.DataFrame({"door": ["n", "s"]}), how="cross"
    )
    activity = find_visits(log, counts=doors)
    assert traffic.calibration(activity)["people_per_device"].to_list() == [3]
    assert traffic.daily(activity)["people"].to_list() == [48] * 6


def test_a_log_of_plain_seconds_has_no_days():
    with pytest.raises(InputError, match="no date"):
        traffic.daily(find_visits(presence(("a", 0, 5, "x"))))


def test_weekly_totals_and_a_row_for_each_entry_calibrate_alike():
    log = dated(*steady(17, 16))
    weeks = dated(*(("", 7 * week, 0, 0, "") for week in range(3))).select("time", entries=7 * 32)
    jitter = pl.duration(seconds=pl.int_range(pl.len()) ** 2 % 47)
    each = log.select(pl.col("time") + jitter, entries=2)
    for counts in (weeks, each):
        assert traffic.calibration(find_visits(log, counts=counts))["people_per_device"].item() == 2


def test_counter_files_that_disagree_are_two_doors(tmp_path):
    days = dated(*(("", day, 0, 0, "") for day in range(2))).select("time")
    days.with_columns(entries=pl.Series([20, 10])).write_csv(tmp_path / "north.csv")
    days.with_columns(entries=pl.Series([20, 30])).write_csv(tmp_path / "south.csv")
    assert traffic.summary(find_visits(dated(*steady(2)), counts=tmp_path))["people"].item() == 80


def test_a_running_total_is_refused():
    hours = dated(*(("", day, hour, hour, "") for day in range(3) for hour in range(9, 20)))
    with pytest.raises(InputError, match="running total"):
        find_visits(dated(*steady(3)), counts=hours.select("time", entries="dwell"))
