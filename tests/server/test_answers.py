"""Live answers are the batch's, whatever order the rows came in and whichever worker is asked."""

import random
from datetime import timedelta

import polars as pl
import pytest
from serving import Workers

import footfall
from footfall.io.ids import canonical
from footfall.ranking.visitor import Visitor as State
from footfall.store.key import hasher_of


@pytest.fixture(scope="module")
def afternoon(mall, tmp_path_factory):
    """Two workers that got the last afternoon shuffled, partly twice, and an hour they knew."""
    rng, rows = random.Random(5), mall.events(since=timedelta(hours=1))
    rows += rng.sample(rows, len(rows) // 10)
    rng.shuffle(rows)
    database = tmp_path_factory.mktemp("afternoon") / "events.sqlite"
    with Workers(mall.results, 2, f"sqlite:///{database}") as server:
        for first in range(0, len(rows), 5000):
            server.send(rows[first : first + 5000])
            for row in rows[:9] * 2:  # so that both hold states that later rows must mend
                server.rank(row["visitor"])
                server.visitor(row["visitor"], "/next")
        yield server


def sample(mall, table, among):
    """Some whose visit spans the cut, some who came after it, and some who did not come again."""
    rows = mall.table(table).filter(pl.col("visitor").cast(pl.String).is_in(list(among)))
    away = pl.col("time") - mall.cut
    times = rows.group_by("visitor").agg(last=away.max(), near=away.abs().min()).sort("visitor")
    later = times.filter(pl.col("last") > timedelta(0)).sort("near", "visitor")["visitor"]
    gone = times.filter(pl.col("last") < timedelta(0))["visitor"]
    assert len(later) > 10
    return [*later.head(15), *later.tail(15), *gone.head(10)]


def assert_same(answer, batch, visitor, column):
    expected = batch.filter(visitor=visitor)
    assert [item["id"] for item in answer["items"]] == expected[column].to_list()
    assert [item["score"] for item in answer["items"]] == pytest.approx(expected["score"].to_list())


def test_ranking(mall, afternoon):
    batch = footfall.Ranking.load(mall.results).predict(mall.whole, given={"screen": "offers"})
    for visitor in sample(mall, "interactions", batch["visitor"]):
        assert_same(afternoon.rank(visitor, context={"screen": "offers"}), batch, visitor, "item")


def test_recommendations(mall, afternoon):
    batch = footfall.Recommender.load(mall.results).predict(mall.whole)
    for visitor in sample(mall, "interactions", batch["visitor"]):
        assert_same(afternoon.visitor(visitor, "/recommendations"), batch, visitor, "item")


def test_next_places(mall, afternoon):
    batch = footfall.NextPlace.load(mall.results).predict(mall.whole)
    for visitor in sample(mall, "presence", batch["visitor"]):
        assert_same(afternoon.visitor(visitor, "/next"), batch, visitor, "place")


def test_intent(mall, afternoon):
    batch = footfall.Intent.load(mall.results).predict(mall.whole).unique("visitor", keep="last")
    verdicts = {row["visitor"]: row for row in batch.to_dicts()}
    searchers = sample(mall, "presence", batch.filter("searched")["visitor"])
    for visitor in {*searchers[::2], *sample(mall, "presence", verdicts)[::3]}:
        expected = verdicts[visitor] | {"start": verdicts[visitor]["start"].isoformat()}
        answer = afternoon.visitor(visitor, "/intent")
        assert answer == {name: expected[name] for name in answer}


def test_a_login_meets_its_device(mall, afternoon):
    known = mall.table("presence").filter(pl.col("time") < mall.cut)["visitor"].implode()
    links = mall.table("links").filter(pl.col("id").is_unique(), pl.col("visitor").is_in(known))
    for login, device in links.head(5).rows():
        assert afternoon.visitor(login)["history"] == afternoon.visitor(device)["history"] != {}
        for route in ("/next", "/recommendations", "/intent"):
            assert afternoon.visitor(login, route) == afternoon.visitor(device, route)


def test_the_next_answer_knows_an_event_from_any_worker(server):
    items = [item["id"] for item in server.rank(top=4)["items"]]
    for second, item in enumerate(items):
        row = {"type": "interaction", "visitor": "keen", "time": 1773572400 + second, "item": item}
        server.send([row])
        for _ in range(4):
            terms = server.rank("keen", explain=True)["items"][0]["terms"]
            assert f"clicked={item}" in [term["feature"] for term in terms]


def test_rows_in_order_are_told_to_the_ranker_once(mall, tmp_path, monkeypatch):
    def tell(state, *row):
        told.append(row)
        original(state, *row)

    told, original = [], State.tell
    monkeypatch.setattr(State, "tell", tell)
    items = footfall.Ranking.load(mall.results).live.weights.items
    rows = [{"type": "interaction", "time": 1773572400 + n, "item": items[n % 3]} for n in range(9)]
    rows[4] = {"type": "presence", "time": rows[4]["time"], "place": "shop-001"}
    with Workers(mall.results, database=f"sqlite:///{tmp_path / 'events.sqlite'}") as worker:
        for visitor, order in {"in order": rows, "late": [*rows[1:], rows[0], rows[-1]]}.items():
            for row in order:
                worker.send([row | {"visitor": visitor}])
                worker.rank(visitor)
            assert (len(told) == len(rows)) == (visitor == "in order")
        worker.send([row | {"visitor": "at once"} for row in rows])
        assert worker.rank("in order") == worker.rank("late") == worker.rank("at once")


def test_a_stranger_gets_what_is_popular_and_a_search_alone_shows_intent(server):
    for route in ("/next?top=3", "/recommendations?top=3"):
        assert len(server.visitor("on-the-way", route)["items"]) == 3
    assert server.visitor("on-the-way", "/intent")["probability"] is None
    server.send([{"type": "search", "visitor": "on-the-way", "time": 1773572400, "query": "Shoes"}])
    intent = server.visitor("on-the-way", "/intent")
    assert (intent["category"], intent["start"]) == ("Shoes", None)
    assert intent["probability"] > 0.5
    assert intent["shops"]


def test_live_events_fed_back_give_the_analysis_of_the_whole_log(mall, afternoon, tmp_path):
    fed = footfall.analyze(mall.early, out=tmp_path / "fed", live=afternoon.database)
    whole = footfall.find_visits(mall.whole)
    hasher = hasher_of(fed.folder, fed.manifest)

    expected = whole.stays.with_columns(hasher(canonical(whole.stays["visitor"])).alias("visitor"))
    assert (
        fed["stays"]
        .drop("visit")
        .sort("visitor", "start")
        .equals(expected.drop("visit").sort("visitor", "start"))
    )
    for name in ("searches", "interactions"):
        kept = pl.read_parquet(fed.folder / "history" / f"{name}.parquet")
        assert kept.shape == mall.table(name).unique().shape
