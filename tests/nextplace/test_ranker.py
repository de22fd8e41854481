from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from helpers import SHARED, log_of, needs_real_data
from hypothesis import given, settings
from hypothesis import strategies as st

import footfall
from footfall import InputError, NextPlace, evaluate_next_place
from footfall.nextplace.options import NextPlaceOptions
from footfall.nextplace.ranker.candidates import nearest_places, surroundings
from footfall.nextplace.ranker.columns import column
from footfall.nextplace.ranker.everyone import count_everyone
from footfall.nextplace.ranker.features import describe
from footfall.nextplace.reading import read_log
from footfall.nextplace.setting import Setting
from footfall.nextplace.steps import before, queries_for
from footfall.tables import SECOND

START = datetime(2026, 1, 5)
ROUTES = st.dictionaries(
    st.sampled_from("uvw"), st.text("abcde", min_size=4, max_size=12), min_size=2
)


def features_of(log, cut, time_known=False, **options):
    """Of each step from the cut on, by visitor, time and candidate."""
    activity = footfall.find_visits(log, **options)
    setting, steps = Setting.with_steps(activity, {}, NextPlaceOptions())
    ground, cases = setting.ground, np.flatnonzero(steps.time >= cut * SECOND)
    everyone = count_everyone(before(steps, cut * SECOND), ground, 1)
    lists = surroundings(everyone, ground, nearest_places(ground))
    described = describe(ground, everyone, lists, steps, queries_for(steps, cases, time_known), 40)
    case, names = cases.repeat(np.diff(described.edges)), [*setting.venue.places["place"], None]
    return {
        (activity.visitor_ids[int(steps.visitor[n])], steps.time[n] // SECOND, names[place]): row
        for n, place, row in zip(case, described.place, described.features[:, None], strict=True)
    }


@given(ROUTES)
@settings(max_examples=25)
def test_features_match_a_slow_reading(routes):
    known = [route[:3] for route in routes.values()]
    for (who, time, place), row in features_of(log_of(routes), 300, checkins=True).items():
        if place is None:
            continue
        past = routes[who][: time // 100]

        def moves(route, to=place, here=past[-1]):
            return sum(a == here and to in (b, None) for a, b in pairwise(route))

        expected = {
            "times": past.count(place),
            "ever": past.count(place) / (len(past) + 0.5),
            "times_from_here": moves(past),
            "steps_since": past[::-1].index(place) if place in past else 1e12,
            "visitors": sum(place in route for route in known),
            "movers": sum(moves(route) > 0 for route in known),
            "moves": sum(map(moves, known)) / (sum(moves(route, None) for route in known) + 1),
            "history": len(past),
        }
        assert {name: column(row, name).item() for name in expected} == pytest.approx(expected)


@given(ROUTES, st.text("abcde", min_size=12, max_size=12), st.integers(0, 60), st.booleans())
@settings(max_examples=25)
def test_no_feature_depends_on_the_case_or_on_what_follows(routes, future, delay, time_known):
    everywhere = {"all": "abcde"}
    changed = {who: route[:3] + future[: len(route) - 3] for who, route in routes.items()}
    later = pl.col("time") + (pl.col("time") >= 300) * delay * (not time_known)
    logs = log_of(routes | everywhere), log_of(changed | everywhere).with_columns(later)
    first, second = (
        {
            (who, place): row.tolist()
            for (who, time, place), row in features_of(log, 300, time_known, checkins=True).items()
            if time < 400
        }
        for log in logs
    )
    assert first == second


def test_the_test_period_does_not_reach_the_model():
    log = commuters(60, 20)
    scored = log.filter(pl.col("time").dt.day() == 20).select("visitor", "time")
    shuffled = pl.when(pl.col("time").dt.day() > 20).then(pl.col("place").shuffle(0))
    tables = [
        evaluate_next_place(
            each, checkins=True, test_from="2026-01-20", scored=scored, method="ranker"
        )
        for each in (log, log.with_columns(place=shuffled.otherwise("place")))
    ]
    assert tables[0].equals(tables[1])


def commuters(people, days):
    """Each has a place for the morning, one for noon and one for the evening; some days, any."""
    random, rows = np.random.default_rng(0), []
    for who in range(people):
        own = random.choice(60, 3, replace=False)
        for day in range(days):
            for hour, place in zip((8, 13, 18), own, strict=True):
                if random.random() < 0.7:
                    time = START + timedelta(days=day, hours=hour + random.uniform(-1, 1))
                    chosen = place if random.random() < 0.8 else random.integers(60)
                    rows.append((f"v{who}", time, f"p{chosen}"))
    return pl.DataFrame(rows, ["visitor", "time", "place"], orient="row")


@pytest.fixture(scope="module")
def city():
    log = commuters(150, 30)
    is_known = pl.col("time") < START + timedelta(days=22)
    return log, is_known, NextPlace().fit(log.filter(is_known), checkins=True)


def test_it_knows_where_people_are_at_a_time_of_day(city):
    log, _, model = city
    evenings = log.filter(pl.col("time").dt.hour() >= 17).group_by("visitor")
    usual = evenings.agg(pl.col("place").mode().first())
    for at, low, high in (("18:00", 0.95, 1), ("08:00", 0, 0.05)):
        answers = model.predict(log, at=at, top=1)
        assert low <= answers.join(usual, on=["visitor", "place"]).height / 150 <= high
    assert answers["time"].unique().to_list() == [START + timedelta(days=30, hours=8)]


def test_scores_are_calibrated(city):
    log, is_known, model = city
    later = log.filter(~is_known)
    answers = model.predict(log, requests=later.select("visitor", "time"), top=5)
    answers = answers.join(later, on=["visitor", "time"]).with_columns(
        hit=pl.col("place") == pl.col("place_right"), band=(pl.col("score") * 4).floor()
    )
    bands = answers.group_by("band").agg(pl.col("score", "hit").mean(), pl.len())
    error = ((bands["score"] - bands["hit"]).abs() * bands["len"]).sum() / answers.height
    assert error < 0.02
    assert answers.filter(rank=1)["score"].mean() == pytest.approx(0.8, abs=0.03)


def test_reasons_are_true_of_the_visitor(city):
    log, _, model = city
    answers = model.predict(log, at="18:00", reasons=True)
    times = log.group_by("visitor", "place").len()
    answers = answers.join(times, on=["visitor", "place"], how="left").fill_null(0)
    assert answers.filter(rank=1)["reasons"].str.contains("at about this time").mean() > 0.8
    assert answers.filter(pl.col("reasons").str.contains("often"))["len"].min() >= 3
    assert not answers.filter(len=0)["reasons"].str.contains("goes there|before|recently").any()


def test_new_rows_count_without_training_again(city):
    log, _, model = city
    habit = [("new", START + timedelta(days=day, hours=18), "unheard-of") for day in range(30, 35)]
    answer = model.predict(pl.DataFrame(habit, log.schema, orient="row"), at="18:00", top=1)
    assert answer["place"].item() == "unheard-of"


def shoppers(count, route_of, seconds=None):
    """Each takes the route that a function gives for their number, on one of twenty days."""
    rows = []
    for who in range(count):
        time = START + timedelta(days=who % 20, hours=10, minutes=who // 20)
        for place in route_of(who):
            stay = timedelta(seconds=(seconds or {}).get(place, 300))
            rows.append((f"v{who}", time, time + stay, place))
            time += stay
    return pl.DataFrame(rows, ["visitor", "time", "end", "place"], orient="row")


def test_the_rest_of_a_visit():
    leaves = np.random.default_rng(0).random(3000) < 0.2
    log = shoppers(3000, lambda who: "ab" if leaves[who] else "abcd", {"b": 120, "c": 900})
    model = NextPlace().fit(log)
    rest = model.rest_of_visit(shoppers(1000, lambda who: "a" if who else "abcd"))
    is_done = pl.col("visitor") == "v0"
    path = (
        rest.filter(~is_done)
        .group_by("step", "place")
        .agg(pl.mean("dwell", "leaving"))
        .sort("step")
    )
    assert path["place"].to_list() == list("bcd")
    assert np.allclose(path["dwell"], [120, 900, 300], rtol=0.1)
    assert np.allclose(path["leaving"], [0, 0.2, 0], atol=0.05)
    assert rest.filter(is_done)["leaving"].item() > 0.9


def test_a_search_tells_the_next_shop():
    shops = {"Shoes": "running shoes", "Books": "crime novel", "Toys": "lego set"}
    wants = np.random.default_rng(0).choice(list(shops), 900)
    log = shoppers(900, lambda who: ["hall", f"unit {list(shops).index(wants[who])}"])
    places = pl.DataFrame({"place": ["unit 0", "unit 1", "unit 2"], "category": list(shops)})
    first = log.filter(place="hall")
    login = pl.format("login-{}", "visitor")
    searches = first.select("time", visitor=login, query=pl.Series([shops[each] for each in wants]))
    clues = {"searches": searches, "links": first.select("visitor", id=login)}
    model = NextPlace().fit(log, places=places, encoder="tfidf", **clues)
    answers = model.predict(first, top=1, reasons=True, **clues)
    right = answers.join(log, on=["visitor", "place"])
    assert right.height > 850
    assert right["reasons"].str.contains("searched").all()


def test_companions_tell_new_places():
    """A guide has been to a shop of their own; after a walk together, the other goes there."""
    rows, parties = [], []
    for pair in range(600):
        day, shop = START + timedelta(hours=pair), f"shop {pair * 7 % 30}"
        walk, visit = day + timedelta(days=1), day + timedelta(days=2)
        guide, other = f"guide {pair}", f"other {pair}"
        rows += [(guide, day, shop), (guide, walk, "hall"), (other, walk, "hall")]
        rows += [(other, visit, "hall"), (other, visit + timedelta(minutes=5), shop)]
        parties += [(pair, who, walk, walk + timedelta(minutes=9)) for who in (guide, other)]
    log = pl.DataFrame(rows, ["visitor", "time", "place"], orient="row")
    parties = pl.DataFrame(parties, ["party", "visitor", "start", "end"], orient="row")
    alone, told = (
        evaluate_next_place(log, method="ranker", parties=given)["acc@1"].item()
        for given in (None, parties)
    )
    assert alone < 0.2 < 0.9 < told


def test_what_only_the_ranker_can_do_is_refused_for_others():
    log = log_of({"u": "abc"})
    model = NextPlace("markov").fit(log)
    for ask in (lambda: model.predict(log, reasons=True), lambda: model.rest_of_visit(log)):
        with pytest.raises(InputError, match="needs the ranker"):
            ask()


@needs_real_data
@pytest.mark.parametrize(("name", "checkins"), [("phoenix", True), ("store-b", False)])
def test_it_beats_every_baseline_on_real_logs(name, checkins):
    ranker, *baselines = evaluate_next_place(SHARED / name, checkins=checkins)["mrr"]
    assert ranker >= 1.1 * max(baselines)


def test_a_companions_clinic_gives_no_hint():
    walk = START + timedelta(days=1)
    rows = [("guide", START, "clinic"), ("guide", START + timedelta(hours=2), "shop")]
    rows += [("guide", walk, "hall"), ("other", walk, "hall")]
    log = pl.DataFrame(rows, ["visitor", "time", "place"], orient="row")
    parties = log.tail(2).select("visitor", party=1, start="time", end="time")
    activity, clues, options = read_log(log, {"checkins": True, "parties": parties})
    setting, steps = Setting.with_steps(activity, clues, options)
    assert setting.venue.places["place"].gather(steps.hints.place).to_list() == ["shop"]


def test_in_nested_zones_predict_scores_as_evaluate_does():
    places = pl.DataFrame({"place": list("abc"), "parent": ["up", "up", None]})
    log = shoppers(400, lambda who: ["c", "up", "ab"[who % 3 == 0], "c"])
    is_known = pl.col("time") < START + timedelta(days=16)
    cases = log.filter(~is_known, ~pl.col("visitor").is_first_distinct())
    model = NextPlace().fit(log.filter(is_known), places=places)
    answers = model.predict(log, requests=cases.select("visitor", "time"))
    ranks = cases.join(answers, on=["visitor", "time", "place"])["rank"]
    row = evaluate_next_place(log, places=places, test_from="2026-01-21", time_known=True)[0]
    assert len(ranks) == cases.height == row["cases"].item()
    assert (1 / ranks).mean() == pytest.approx(row["mrr"].item())


def test_asking_for_more_changes_no_answer(city):
    log, _, model = city
    assert model.predict(log, top=500).filter(pl.col("rank") <= 10).equals(model.predict(log))
