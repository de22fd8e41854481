"""Training and serving see the same features, and neither sees the future."""

from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from footfall.options import ReadOptions
from footfall.ranking.cases import find_cases
from footfall.ranking.features import Column, Recipe
from footfall.ranking.live import LiveRanker
from footfall.ranking.logs import read_logs
from footfall.ranking.visitor import CLICK, PRESENCE, SEARCH
from footfall.tables import DAY, MINUTE, SECOND

START = 1_774_735_200  # three hours before the clocks go forward in Berlin
RECIPE = Recipe((Column("device"), Column("km", (1.0, 5.0))), 1800.0, "Europe/Berlin", True)
SERVER = LiveRanker(RECIPE, weights=None)
EVENTS = st.lists(
    st.tuples(
        st.sampled_from(["ann", "bob", "bobs-phone"]),
        st.integers(0, 30).map(lambda step: START + 600 * step),
        st.sampled_from([PRESENCE, SEARCH, CLICK, CLICK]),
        st.sampled_from(["a", "b", "Red Shoes"]),
        st.sampled_from([None, "iOS", " ios", "Cafe\u0301", ""]),
        st.sampled_from([None, 0.5, 5.0]),
    ),
    min_size=5,
    max_size=30,
    unique_by=lambda event: (event[0][:3], *event[1:4]),
).map(lambda events: [*events, ("ann", START - 60, CLICK, "a", None, None)])


def trained_on(events):
    """The features of each click, from tables as training reads them."""
    types = {"visitor": str, "time": int, "kind": int, "text": str, "device": str, "km": float}
    rows = pl.DataFrame(events, types, orient="row")
    tables = {
        "presence": rows.filter(kind=PRESENCE).select("visitor", "time", place="text"),
        "searches": rows.filter(kind=SEARCH).select("visitor", "time", query="text"),
        "links": pl.DataFrame({"id": ["bob"], "visitor": ["bobs-phone"]}),
    }
    clicks = rows.filter(kind=CLICK).drop("kind").rename({"text": "item"})
    cases = find_cases(read_logs(clicks, tables, ReadOptions(timezone="Europe/Berlin")), RECIPE)
    return [
        (time, cases.items[item], {f: v for f, v in zip(cases.features, row, strict=True) if v})
        for time, item, row in zip(cases.time, cases.item, cases.matrix.toarray(), strict=True)
    ]


def served(events):
    """The same from the server's calls, with a new state for each click."""
    for who, time, kind, item, device, km in events:
        if kind != CLICK:
            continue
        visitor = SERVER.visitor()
        own = [e[1:] for e in events if e[0][:3] == who[:3] and e[1:3] < (time, CLICK)]
        for then, what, text, *context in sorted(own, key=lambda event: event[:3]):
            if what == CLICK:
                values = dict(zip(("device", "km"), context, strict=True))
                SERVER.click(visitor, then * SECOND, text, values)
            else:
                (visitor.arrive if what == PRESENCE else visitor.search)(then * SECOND, text)
        context = {"device": device, "km": km, "unknown": 1}
        yield time * SECOND, item, SERVER.features(visitor, context, time * SECOND)


def in_order(cases):
    return sorted((time, item, sorted(features.items())) for time, item, features in cases)


@settings(max_examples=60)
@given(EVENTS)
def test_training_and_serving_compute_the_same_features(events):
    assert in_order(trained_on(events)) == in_order(served(events))


@settings(max_examples=25)
@given(EVENTS, st.integers(0, 30))
def test_later_rows_change_no_feature(events, step):
    until = START + 600 * step
    whole = [case for case in trained_on(events) if case[0] <= until * SECOND]
    assert in_order(whole) == in_order(trained_on([e for e in events if e[1] <= until]))


def test_the_features_of_a_known_visit():
    now = int(datetime(2026, 7, 3, 22, 30, tzinfo=UTC).timestamp()) * SECOND
    visitor = SERVER.visitor()
    SERVER.click(visitor, now - 90 * DAY - 9 * MINUTE, "food", {"km": 9})
    visitor.search(now - 9 * MINUTE, "Paris")
    visitor.arrive(now - 60 * MINUTE, "gate", end=now - 8 * MINUTE)
    for minutes, query in ((7, "cheap flights"), (6, "PARIS"), (5, "Cheap Flight")):
        visitor.search(now - minutes * MINUTE, query)
    for minutes, item in ((3, "hotels"), (2, "flights"), (1, "flights")):
        SERVER.click(visitor, now - minutes * MINUTE, item, {"device": "iOS"})
    ones = [
        *("clicks=3-4", "clicked=hotels", "clicked=flights", "last=flights", "place=gate"),
        *("last=flights & run=2", "last=flights & before=hotels", "search=cheap", "search=flight"),
        *("context device=ios", "weekday=Sat", "hours=00-03"),
    ]
    amounts = {"searches": 2, "recent=hotels": 0.147, "recent=flights": 0.51, "past=food": 2 / 3}
    assert SERVER.features(visitor, {}, now) == pytest.approx(dict.fromkeys(ones, 1) | amounts)

    next_day = SERVER.features(visitor, {}, now + DAY)
    assert next_day["past=flights"] == pytest.approx(2 * next_day["past=hotels"])
    assert {name.split("=")[0] for name in next_day} == {"clicks", "past", "weekday", "hours"}


def test_a_visitors_state_is_bounded():
    visitor, time = SERVER.visitor(), START * SECOND
    for step, pause in enumerate(np.random.default_rng(0).exponential(10 * MINUTE, 2000)):
        time += int(pause)
        visitor.search(time, f"thing{step} " + " ".join(f"w{n}" for n in range(50)))
        SERVER.click(visitor, time, f"item{step}", {})
        assert len(SERVER.features(visitor, {}, time)) <= 40
    assert sum(len(repr(getattr(visitor, slot))) for slot in visitor.__slots__) < 2000
