"""Every algorithm and pruning against a slow reading of the definitions."""

import random
from itertools import pairwise

import polars as pl
import pytest
from definitions import kept, tick_moments, trajectory_moments, valid_groups
from helpers import presence
from hypothesis import given, settings
from hypothesis import strategies as st

from footfall import find_groups, mine_groups
from footfall.groups.guidance import choose_limits
from footfall.groups.mining import Groups
from footfall.groups.motion import read_motion
from footfall.options import GroupOptions

WAYS = [("vg-growth", "probe"), ("agp", "cuboid"), ("tvg-growth", "sphere"), ("atgp", "none")]
KEEPS = ("maximal", "closed", "all")
SEEDS = st.integers(0, 10**6).map(random.Random)


def scene(chance, visitors):
    """Whole metres and seconds round a leader, so that thresholds are often met exactly."""
    leader = [(chance.choice([0, 0, 0, 3]), chance.choice([0, 0, 4])) for _ in range(14)]
    stray, missing = chance.choice([0.05, 0.2, 0.5]), chance.choice([0, 0.1, 0.4])
    tracks = {}
    for who in "abcdefgh"[:visitors]:
        beside = chance.choice([0, 0, 1, 3])
        times = [t for t in range(14) if chance.random() >= missing] or [5]
        times = times[:1] if chance.random() < 0.05 else times
        tracks[who] = [
            (
                t,
                leader[t][0] + beside,
                leader[t][1] + chance.choice([4, -4, 9]) * (chance.random() < stray),
                int(chance.random() < stray / 4),
            )
            for t in times
        ]
    return tracks


def frame(tracks, chance):
    rows = [(who, *fix) for who, fixes in tracks.items() for fix in fixes]
    # Rows come again, and so do times: of two positions at one time the first by x counts.
    rows += [
        (who, t, x + extra, y, floor)
        for extra in (0, 50)
        for who, t, x, y, floor in chance.sample(rows, 2)
    ]
    chance.shuffle(rows)
    return pl.DataFrame(rows, ["visitor", "time", "x", "y", "floor"], orient="row")


def as_dict(members):
    groups = members.group_by("group").agg("visitor", pl.col("weight").first())
    assert groups["visitor"].n_unique() == groups.height
    return {tuple(visitors): weight for _, visitors, weight in groups.rows()}


def check(log, expected, **options):
    weights = {group: weight for group, (weight, _) in expected.items()}
    motion, chosen = read_motion(log, None, options)  # once, since reading takes the longest
    limits = choose_limits(motion, chosen)
    for keep in KEEPS:
        ways = (options | {"keep": keep, "algorithm": a, "pruning": p} for a, p in WAYS)
        results = [Groups(motion, GroupOptions.of(way), limits) for way in ways]
        assert as_dict(results[0].members) == pytest.approx(kept(weights, keep), abs=1e-7)
        assert all(a.members.equals(b.members) for a, b in pairwise(results))
    members = results[0].members.group_by("group").agg("visitor")
    for group, visitors in members.rows():
        found = results[0].intervals.filter(group=group).select("start", "end").to_numpy().ravel()
        assert found.tolist() == pytest.approx(
            [t for span in expected[tuple(visitors)][1] for t in span], abs=1e-5
        )


def thresholds(chance):
    return (
        chance.choice([0, 1, 3, 5]),
        chance.choice([0, 1, 2, 2.5, 4]),
        chance.choice([0.01, 0.25, 0.5, 1]),
    )


@given(SEEDS, st.sampled_from(["proportional", "pessimistic", "linear"]))
@settings(max_examples=120)
def test_trajectories(chance, gaps):
    tracks, max_gap = scene(chance, chance.randint(2, 6)), chance.choice([1, 2, 4])
    distance, duration, weight = thresholds(chance)
    times = [fix[0] for fixes in tracks.values() for fix in fixes]
    moments = trajectory_moments(tracks, distance, 99 if gaps == "linear" else max_gap)
    span = max(times) - min(times) if gaps == "pessimistic" else None
    expected = valid_groups(moments, distance, duration, weight, span)
    options = {"max_distance": distance, "min_duration": duration, "min_weight": weight}
    check(frame(tracks, chance), expected, gaps=gaps, max_gap=max_gap, **options)


@given(SEEDS)
@settings(max_examples=120)
def test_ticks(chance):
    tracks = scene(chance, chance.randint(2, 8))
    distance, duration, weight = thresholds(chance)
    moments = tick_moments(tracks, 1)
    expected = valid_groups(moments, distance, duration, weight, len(moments))
    options = {"max_distance": distance, "min_duration": duration, "min_weight": weight}
    check(frame(tracks, chance), expected, model="ticks", tick=1, **options)


@given(SEEDS, st.sampled_from(["proportional", "pessimistic", "ticks"]))
@settings(max_examples=60)
def test_presence(chance, way):
    rows = []
    for who in "abcde":
        cuts = sorted(chance.sample(range(20), 6))
        rows += [
            (who, a, b, chance.choice("xxxy")) for a, b in pairwise(cuts) if chance.random() < 0.85
        ]
    first, last = min(row[1] for row in rows), max(row[2] for row in rows)

    def at(who, time):
        held = [p for v, a, b, p in rows if v == who and a <= time < b + (way == "ticks")]
        return (0, 0, held[-1]) if held else None

    moments = [(t, t + 1, {who: at(who, t) for who in "abcde"}) for t in range(first, last + 1)]
    _, duration, weight = thresholds(chance)
    span = {"proportional": None, "pessimistic": last - first, "ticks": last - first + 1}[way]
    options = {"model": "ticks", "tick": 1} if way == "ticks" else {"gaps": way}
    expected = valid_groups(moments, 0, duration, weight, span)
    check(presence(*rows), expected, min_duration=duration, min_weight=weight, **options)


@given(SEEDS)
@settings(max_examples=10)
def test_prunings_agree_on_a_crowd_with_wild_fixes(chance):
    rows = []
    for who in range(150):
        time, x, y = chance.uniform(0, 30), chance.uniform(-20, 20), chance.uniform(-20, 20)
        for _ in range(25):
            time, x, y = (
                time + chance.uniform(0.2, 3),
                x + chance.gauss(0, 1),
                y + chance.gauss(0, 1),
            )
            rows.append((who, time, x + 5000 * (chance.random() < 0.02), y, chance.random()))
    log = pl.DataFrame(rows, ["visitor", "time", "x", "y", "z"], orient="row")
    options = {"max_distance": 3, "min_duration": chance.choice([0, 1, 6]), "min_weight": 0.1}
    first, *others = (find_groups(log, pruning=pruning, **options) for _, pruning in WAYS)
    assert first.height > 50
    assert all(first.equals(other) for other in others)


def test_the_worked_value_for_ticks():
    close = {1, 2, 3, 6, 7, 8}
    rows = [(who, t, 0 if who == "a" or t in close else 99, 0) for who in "ab" for t in range(10)]
    log = pl.DataFrame(rows, ["visitor", "time", "x", "y"], orient="row")
    found = find_groups(log, max_distance=10, min_duration=3, min_weight=0.5, model="ticks")
    assert found.rows() == [(1, "a", 0.6), (1, "b", 0.6)]


@pytest.mark.parametrize(("gaps", "weight"), [("proportional", 0.625), ("pessimistic", 0.5)])
def test_the_worked_values_for_trajectories(gaps, weight):
    corners = {
        "o1": [[(0, 1, 1), (3, 10, 4), (5, 12, 14)], [(6, 34, 15), (9, 46, 24)]],
        "o2": [[(0, 2, 2), (3, 8, 5), (5, 12, 17)], [(6, 14, 17), (10, 26, 25)]],
    }
    rows = [
        (
            who,
            *(
                a + (b - a) * half / (2 * (end[0] - start[0]))
                for a, b in zip(start, end, strict=True)
            ),
        )
        for who, parts in corners.items()
        for part in parts
        for start, end in pairwise(part)
        for half in range(2 * (end[0] - start[0]) + 1)
    ]
    log = pl.DataFrame(rows, ["visitor", "time", "x", "y"], orient="row")
    mined = mine_groups(log, max_distance=3, min_duration=1, min_weight=0.1, max_gap=0.5, gaps=gaps)
    assert mined.members["weight"].to_list() == [weight] * 2
    assert mined.intervals.rows() == [(1, 0, 5)]
