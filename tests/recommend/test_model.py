import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from recommend.logs import START, facts, micros, topic_facts, topical, topics_of, visit

from footfall import InputError, Recommender
from footfall.recommend.options import METHODS
from footfall.recommend.scale import Scale

SPORTS = [f"sport{n}" for n in range(1, 9)]
REGULAR = pl.concat(
    [visit("new", 70, SPORTS[:4]), visit("new", 71, SPORTS[4:]), visit("new", 80, ["toy1", "toy2"])]
)


@pytest.fixture(scope="module")
def model():
    return Recommender().fit(topical(), items=topic_facts())


@pytest.fixture(scope="module")
def rated():
    return Recommender().fit(topical(rated=True), items=topic_facts())


def test_the_visit_outweighs_the_past(model):
    answers = model.predict(REGULAR, top=5)
    assert answers.columns == ["visitor", "rank", "item", "score", "reason", "context"]
    assert topics_of(answers["item"]) == ["toy"] * 5
    assert answers["rank"].to_list() == [1, 2, 3, 4, 5]
    assert answers["score"].is_sorted(descending=True)
    assert not answers["reason"].str.contains("sport|popular").any()


@pytest.mark.parametrize(
    ("method", "options", "topics"),
    [
        ("sto", {}, {"c"}),
        ("gcm", {}, {"c"}),
        ("sllt", {}, {"b", "c"}),
        ("sllt", {"last_visits": 2}, {"a", "b", "c"}),
        ("sflt", {}, {"a", "b", "c"}),
        ("sclt", {}, {"a", "c"}),
        ("sllt0", {}, {"b"}),
        ("sflt0", {}, {"a", "b"}),
        ("sclt0", {}, {"a"}),
    ],
)
def test_each_method_goes_by_its_own_memory(method, options, topics):
    log = pl.concat(visit(topic, 0, [f"{topic}1", f"{topic}2"]) for topic in "abcd")
    items = facts(("a1", "kind", "x"), ("b1", "kind", "y"), ("c1", "kind", "x"))
    asked = pl.concat(visit("new", day, [f"{topic}1"]) for day, topic in enumerate("abc", 1))
    answers = Recommender(method).fit(log, items=items, **options).predict(asked)
    assert set(topics_of(answers.filter(pl.col("reason") != "popular")["item"])) == topics


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_answers_alike_and_holds_no_visitor_id(method, tmp_path):
    log = topical(20, rated=True).with_columns(visitor="secret-" + pl.col("visitor"))
    model = Recommender(method).fit(log, items=topic_facts())
    model.save(tmp_path / "model")
    assert Recommender.load(tmp_path / "model").predict(log).equals(model.predict(log))
    assert not any(b"secret" in file.read_bytes() for file in (tmp_path / "model").iterdir())


ROWS = st.lists(
    st.tuples(
        st.sampled_from([0, 1, 60, 5_000, 5_001, 90_000]),
        st.sampled_from(["toy1", "toy2", "book3", "sport0", "unheard of", "nor this"]),
        st.sampled_from([None, 1.0, 5.0]),
        st.sampled_from([None, 1.0, 2.0]),
    ),
    min_size=1,
    max_size=8,
)


@settings(max_examples=40)
@given(ROWS)
def test_one_call_answers_as_the_batch_does(rated, rows):
    schema = {"time": pl.Int64, "item": pl.String, "rating": pl.Float64, "order": pl.Float64}
    log = pl.DataFrame(rows, schema, orient="row").with_columns(pl.col("time") + START, visitor=7)
    batch, log = rated.predict(log), log.reverse()
    _, items, ratings, orders, _ = log.to_dict(as_series=False).values()
    answer = rated.live.recommend(micros(log), items, ratings, orders=orders)
    assert list(answer[:4]) == [batch[n].to_list() for n in ("item", "score", "reason", "rating")]
    assert answer.context == batch["context"][0]


def test_a_dislike_is_not_a_like(rated):
    items = ["toy1", "toy2", "book1", "book2"]
    for ratings, topic in {(1, 1, 5, 5): "book", (5, 5, 1, 1): "toy"}.items():
        answers = rated.predict(visit("new", 80, items, ratings), top=8)
        assert topics_of(answers["item"]) == [topic] * 8
        assert f"{topic}0" not in answers["item"]  # others dislike it
    assert "toy" not in topics_of(rated.predict(visit("new", 80, items[:2], [1, 1]))["item"])


def test_ratings_follow_the_item_and_the_visitor(rated):
    def predicted(rating):
        answers = rated.predict(visit("new", 80, SPORTS, [rating] * 8), top=99)
        assert answers.height == 36 - 8  # all but those already rated
        return dict(answers.select("item", "rating").rows())

    kind, harsh = predicted(5), predicted(3)
    assert 1 <= harsh["toy0"] < kind["toy0"] < 2.5 < harsh["toy5"] < 4 < kind["toy5"] <= 5


@pytest.mark.parametrize(
    ("ratings", "liked_from"),
    [
        *[([1, 5], 3), ([0.5, 5], 2.75), ([4, 5], 3), ([0, 1], 0.5), ([-1, 1], 0), ([1, 10], 5.5)],
        *[([0] * 500 + [1], 0.5), ([1] * 500 + [2], 1.5), ([-1] + [0, 1] * 250, 0)],  # lopsided
        *[([2] * 20 + [900], 2), ([1] * 80 + [2] * 15 + [3, 3, 4, 6], 1)],  # counts
        *[([1, 2, 3, 4, 5] * 40 + [stray], 3) for stray in (10, 99, -1, -99)],
    ],
)
def test_where_liking_begins(ratings, liked_from):
    assert Scale.of(np.array(ratings, float), None).liked_from == liked_from


def test_liking_may_begin_below_zero():
    log = topical(20, rated=True).with_columns(pl.col("rating") - 6)
    answers = Recommender("popular").fit(log, liked_from=-2).predict(REGULAR, top=20)
    assert not answers["item"].str.contains("[a-z]0$").any()


def test_a_visit_that_shows_no_preference_is_given_no_driver(model):
    assert model.contexts["context"].str.starts_with("topic").all()
    assert model.live.recommend([0], ["toy1"]).context == "no clear driver"
    assert model.live.recommend([0, 1, 2], SPORTS[:3]).context.startswith("topic")


def test_a_value_that_is_a_sensitive_place_is_never_named():
    landmarks = {"toy": "hospice", "sport": "stadium", "book": "college"}
    beside = [(f"{t}{n}", "beside", place) for t, place in landmarks.items() for n in range(20)]
    items = facts(*beside, ("hospice", "sensitive", "yes"))
    model = Recommender().fit(topical(30), items=items)
    log = pl.concat(visit(topic, 80, [f"{topic}1", f"{topic}2"]) for topic in landmarks)
    for said in (model.predict(log, top=60)["reason"], model.contexts["typical"]):
        assert said.str.contains("stadium").any() and not said.str.contains("hospice").any()


def test_repeats_follow_the_log_unless_told():
    twice = pl.concat([topical(20), topical(20).with_columns(pl.col("time") + 10**7)])

    def repeats(log, **options):
        answers = Recommender("popular").fit(log, **options).predict(REGULAR, top=99)
        return "toy1" in answers["item"]

    assert repeats(twice) and not repeats(twice, repeats="never")
    assert repeats(topical(20), repeats="allow") and not repeats(topical(20))


def test_new_visitors_and_new_items_get_an_answer(model):
    assert len(model.live.recommend([], []).items) == 10
    assert model.predict(visit("new", 80, ["unheard of"]))["reason"].str.contains("popular").all()
    news = facts(("toy90", "topic", "toy"), ("toy91", "topic", "toy"))
    answers = model.predict(visit("new", 80, ["toy90"]), items=news, top=13)
    assert set(topics_of(answers["item"][:5])) == {"toy"}
    assert answers.filter(item="toy91")["reason"].to_list() == ["same topic as toy90: toy"]


def test_a_visitor_is_not_their_own_neighbour():
    own = pl.concat([visit("me", 0, ["a", "secret"]), visit("me", 1, ["a", "b"])])
    log = pl.concat([own, visit("other", 2, ["a", "c"])])
    for method in ("sto", "gcm"):
        answers = Recommender(method).fit(log, repeats="allow").predict(own)
        assert set(answers.filter(pl.col("score") > 0.01)["item"]) == {"a", "c"}
    own = pl.concat([visit("me", -0.01, ["door"]), own[:2]])
    answer = Recommender("sto").fit(log, repeats="allow").live.recommend(micros(own), own["item"])
    assert answer.reasons[answer.items.index("b")] == "popular"


def test_forgetting_is_as_if_never_trained(tmp_path):
    log, gone = topical(20, rated=True), pl.col("visitor").is_in(["v3", "v7"])
    log = pl.concat([log, log.filter(visitor="v3").with_columns(visitor=pl.lit("v7"))]).filter(
        (pl.col("visitor") != "v7") | pl.col("time").is_duplicated()
    )
    model = Recommender("sflt").fit(log)
    assert model.live.without([0], ["toy1"]) is model.live
    model.forget(log.filter(gone)).save(tmp_path / "model")
    never = Recommender("sflt").fit(log.filter(~gone))
    assert Recommender.load(tmp_path / "model").predict(log).equals(never.predict(log))
    model.forget(log).save(tmp_path / "model")
    assert len(Recommender.load(tmp_path / "model").live.memory.rows.item) == 0
    assert model.predict(REGULAR).height == 10


@settings(max_examples=25)
@given(
    st.lists(st.tuples(*[st.integers(0, 2)] * 3, st.sampled_from([None, 1, 5])), min_size=1),
    st.lists(st.tuples(*[st.sampled_from("0123")] * 3), max_size=5),
)
def test_tiny_and_odd_logs_get_answers(rows, described):
    schema = dict.fromkeys(["visitor", "time", "item", "rating"], pl.Int64)
    log = pl.DataFrame(rows, schema, orient="row").with_columns(pl.col("time") * 1500)
    model = Recommender().fit(log, items=facts(*described) if described else None)
    assert model.predict(log)["score"].is_finite().all()
    assert model.contexts["visits"].sum() <= len(rows)
    assert model.live.recommend([], []).items


def test_items_that_are_clinics_are_not_suggested_to_newcomers():
    log = pl.concat(visit(str(n), n, ["cafe", "dentist", "books", "club"]) for n in range(5))
    items = facts(
        *[("dentist", "category", "Dental clinic"), ("club", "sensitive", "yes")],
        *[("books", "category", "Psychology"), ("books", "sensitive", "no")],
    )
    answers = Recommender().fit(log, items=items).predict(visit("new", 9, ["cafe"]))
    assert answers["item"].to_list() == ["books"]


def _edit_json(name, change):
    def damage(folder):
        saved = json.loads((folder / name).read_text())
        change(saved)
        (folder / name).write_text(json.dumps(saved))

    return damage


def _edit_array(name, change):
    def damage(folder):
        arrays = dict(np.load(folder / "visits.npz"))
        np.savez(folder / "visits.npz", **arrays | {name: change(arrays[name])})

    return damage


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: (folder / "visits.npz").write_bytes(b"PK"),
        lambda folder: (folder / "items.json").unlink(),
        _edit_array("item", lambda item: item + 1),
        _edit_array("item", lambda item: item - 1),
        _edit_array("item", lambda item: item / 2),
        _edit_array("rating", lambda rating: rating[1:]),
        _edit_array("visit_edges", lambda edges: edges * 2),
        _edit_array("visitor_edges", lambda edges: edges[::-1]),
        _edit_array("visit_start", lambda starts: starts[:, None]),
        _edit_json("items.json", lambda saved: saved["met"].pop()),
        _edit_json("items.json", lambda saved: saved["facts"]["item"].pop()),
        _edit_json("model.json", lambda saved: saved["settings"].update(neighbours=0)),
        _edit_json("model.json", lambda saved: saved["settings"].pop("depth")),
        _edit_json("model.json", lambda saved: saved["weights"]["next"].pop()),
        _edit_json("model.json", lambda saved: saved["contexts"]["names"].append("more")),
        _edit_json("model.json", lambda saved: saved.update(thresholds=[])),
        _edit_json("model.json", lambda saved: saved.update(trained_until=1e300)),
    ],
)
def test_a_damaged_model_is_refused(rated, tmp_path, damage):
    rated.save(tmp_path / "model")
    damage(tmp_path / "model")
    with pytest.raises(InputError, match="is damaged"):
        Recommender.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda: Recommender("best"), "choose auto"),
        (lambda: Recommender().predict(REGULAR), "not been trained"),
        (lambda: Recommender().fit(REGULAR.drop("item")), "--column item=HEADER"),
        (lambda: Recommender().fit(REGULAR.clear()), "no rows"),
        (lambda: Recommender().fit(topical(3, rated=True), liked_from=9), "nothing liked"),
        (lambda: Recommender().fit(REGULAR, liked_from="nan"), "give a number"),
        (lambda: Recommender().fit(REGULAR).predict(REGULAR, repeats="allow"), "no option"),
        (lambda: Recommender().fit(REGULAR, depth=9), "from 0 to 5"),
        (lambda: Recommender().fit(REGULAR, items=REGULAR), "attribute"),
        (lambda: Recommender().fit(REGULAR).predict(REGULAR, top=0), "--top"),
        (lambda: Recommender().fit(REGULAR).live.recommend([1], []), "as many"),
        (lambda: Recommender().fit(REGULAR).live.recommend([], [], top=0), "--top"),
        (lambda: Recommender().fit(REGULAR.with_columns(rating=1e300)), "rating"),
    ],
)
def test_mistakes_are_named(act, message):
    with pytest.raises(InputError, match=message):
        act()
