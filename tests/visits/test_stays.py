from itertools import groupby, pairwise

import polars as pl
from helpers import presence, standing
from hypothesis import given, settings
from hypothesis import strategies as st

from footfall import find_visits, traffic

PARENT = {"in": None, "1f": "in", "a": "1f", "b": "1f", "cafe": "in", "out": None}
PLACES = pl.DataFrame(
    {"place": list(PARENT), "parent": list(PARENT.values()), "kind": [None] * 5 + ["outside"]}
)
RANK = {"in": 0, "1f": 1, "cafe": 2, "a": 3, "b": 3}
ROWS = st.lists(
    st.tuples(
        st.sampled_from("uv"), st.integers(0, 90), st.integers(1, 25), st.sampled_from(list(PARENT))
    ),
    min_size=1,
    max_size=14,
).map(lambda rows: [(who, start, start + length, place) for who, start, length, place in rows])


def stays(*rows, **options):
    return (
        find_visits(presence(*rows), places=PLACES, **options)
        .stays.select("place", "start", "end")
        .rows()
    )


def slow_runs(rows, gap):
    runs = []
    for row in sorted(rows):
        if runs and runs[-1][0][0] == row[0] and row[1] - max(r[2] for r in runs[-1]) <= gap:
            runs[-1].append(row)
        else:
            runs.append([row])
    return runs


def slow_stays(visit):
    """Second by second: the deepest place, then the row that ends last, then the first listed."""
    owners = []
    for second in range(120):
        claims = [row for row in visit if row[1] <= second < row[2]]
        if claims:
            best = max(claims, key=lambda row: (RANK[row[3]], row[2], -list(PARENT).index(row[3])))
            owners.append((best[3], second))
    for place, seconds in groupby(owners, key=lambda owner: owner[0]):
        held = [second for _, second in seconds]
        yield visit[0][0], place, held[0], held[-1] + 1


@given(ROWS, st.integers(0, 20))
@settings(max_examples=150)
def test_visits_passes_and_stays_match_a_slow_reading(rows, gap):
    activity = find_visits(presence(*rows), places=PLACES, visit_gap=gap, min_stay=0)
    visits = slow_runs([row for row in rows if row[3] != "out"], gap)
    passes = [run for run in slow_runs(rows, gap) if all(row[3] == "out" for row in run)]
    expected = [
        (run[0][0], run[0][1], max(row[2] for row in run), kind)
        for kind, runs in (("visitor", visits), ("passer-by", passes))
        for run in runs
    ]
    assert activity.visits.select("visitor", "start", "end", "kind").rows() == sorted(expected)
    found = activity.stays.select("visitor", "place", "start", "end").rows()
    assert found == [stay for visit in visits for stay in slow_stays(visit)]


@given(ROWS, st.integers(1, 15), st.randoms())
def test_smoothed_stays_never_overlap_and_ignore_the_order_of_rows(rows, min_stay, random):
    rows = [(who, start, None if end % 4 == 0 else end, place) for who, start, end, place in rows]
    options = {"places": PLACES, "visit_gap": 20, "min_stay": min_stay}
    activity = find_visits(presence(*rows), **options)
    for visit in activity.visits.rows(named=True):
        own = activity.stays.filter(visit=visit["visit"]).with_columns(pl.coalesce("end", "start"))
        times = [
            visit["start"],
            *(t for stay in own.select("start", "end").rows() for t in stay),
            visit["end"],
        ]
        assert all(earlier <= later for earlier, later in pairwise(times))
    random.shuffle(rows)
    assert find_visits(presence(*rows, rows[0]), **options).stays.equals(activity.stays)


def test_flapping_between_two_access_points_is_not_movement():
    flaps = [("v", 10 * n, 10 * n + 10, "ab"[n % 2]) for n in range(60)]
    assert stays(*flaps, ("v", 600, 900, "cafe")) == [("a", 0, 600), ("cafe", 600, 900)]


def test_flapping_in_rows_with_no_end_is_not_movement_either():
    assert stays(*(("v", 60 * n, None, "ab"[n % 2]) for n in range(11))) == [("a", 0, 600)]


def test_a_session_whose_stop_was_lost_does_not_hide_later_moves():
    rows = ("v", 0, 3000, "a"), ("v", 900, 2400, "b")
    assert stays(*rows) == [("a", 0, 900), ("b", 900, 2400), ("a", 2400, 3000)]


def test_a_real_trip_there_and_back_is_two_moves():
    rows = ("v", 0, 300, "a"), ("v", 300, 400, "b"), ("v", 400, 700, "a")
    assert [place for place, *_ in stays(*rows)] == ["a", "b", "a"]


def test_roll_ups_take_only_what_is_left_and_are_no_move():
    rows = ("v", 0, 900, "in"), ("v", 0, 900, "1f"), ("v", 100, 300, "a"), ("v", 500, 900, "b")
    assert stays(*rows) == [("1f", 0, 100), ("a", 100, 300), ("1f", 300, 500), ("b", 500, 900)]
    activity = find_visits(presence(*rows), places=PLACES)
    assert traffic.flows(activity).select("origin", "destination").rows() == [("a", "b")]
    dwell = dict(traffic.places(activity).select("place", "dwell_total").rows())
    assert dwell == {"in": 900, "1f": 900, "a": 200, "b": 400, "cafe": None}


def test_contested_time_is_shared_with_rivals_not_with_parents():
    rows = ("v", 0, 400, "1f"), ("v", 0, 200, "a"), ("v", 150, 400, "b")
    table = traffic.places(find_visits(presence(*rows), places=PLACES))
    contested = dict(table.select("place", "contested").rows())
    assert (contested["a"], contested["b"], contested["1f"]) == (0.25, 0.2, 0)


def test_unmeasured_dwell_is_null():
    activity = find_visits(
        presence(("v", 0, None, "a"), ("v", 300, None, "b"), ("w", 0, None, "a"))
    )
    assert activity.stays.select("end", "dwell").rows() == [(300, 300), (None, None), (None, None)]
    assert activity.visits["dwell"].to_list() == [300, None]


def test_checkins_are_each_a_stay():
    activity = find_visits(presence(("v", 0, None, "a"), ("v", 5, None, "a")), checkins=True)
    assert activity.stays.select("start", "dwell").rows() == [(0, None), (5, None)]
    assert activity.visits["dwell"].to_list() == [None]


def test_slow_sampling_lengthens_the_visit_gap():
    hourly = find_visits(presence(*(("v", 3600 * n, None, "a") for n in range(12))))
    assert (hourly.rules.visit_gap, hourly.visits.height) == (4 * 3600, 1)
    assert find_visits(presence(("v", 0, None, "a"), ("v", 3600, None, "a"))).visits.height == 2


def test_with_no_polygons_stays_are_stops_at_the_nearest_place():
    walk = [("v", t, t, t - 100, 0) for t in range(110, 200, 10)]
    log = standing(("v", 0, 100, 0, 0), *walk, ("v", 200, 300, 100, 0))
    found = find_visits(log, places=pl.DataFrame({"place": ["kiosk"], "x": [1], "y": [1]})).stays
    assert found.select("place", "start").rows() == [("kiosk", 0), ("spot (105, 5)", 200)]
