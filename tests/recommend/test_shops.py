import io
from datetime import date

import polars as pl
import pytest
from helpers import dated
from recommend.logs import facts, micros, topic_facts, topical, topics_of, visit

import footfall
from footfall import Recommender
from footfall.cli import main

PLACES = pl.DataFrame(
    [
        ("door", None, "entrance", None),
        ("cafe", "Café", None, None),
        ("shoes", "Fashion", None, None),
        ("coats", "Fashion", None, None),
        ("hats", "Fashion", None, None),
        ("doctor", "Clinic", None, None),
        ("gone", "Fashion", None, date(2026, 1, 12)),
    ],
    ["place", "category", "kind", "open_until"],
    orient="row",
)


def walk(visitor, day, *places):
    return [(visitor, day, 10 + step / 4, 10, place) for step, place in enumerate(places)]


def mall(visitors=20):
    route = ("door", "cafe", "doctor", "shoes", "coats")
    rows = [walk(f"v{n}", n, *route, *["gone"] * (n < 8)) for n in range(visitors)]
    return dated(*(row for each in rows for row in each))


def test_shops_that_may_be_suggested(tmp_path):
    Recommender().fit(mall(), places=PLACES).save(tmp_path / "model")
    asked = dated(*walk("new", 2, "cafe"), *walk("patient", 3, "doctor"), *walk("idle", 3, "door"))
    answers = Recommender.load(tmp_path / "model").predict(asked)
    offered = {who: set(items) for who, items in answers.group_by("visitor").agg("item").rows()}
    shops = {"cafe", "shoes", "coats", "hats"}
    assert offered == {"new": shops, "idle": shops, "patient": shops | {"doctor"}}
    assert not answers["reason"].str.contains("doctor").any()


def test_a_shop_is_not_described_by_the_sensitive_place_that_holds_it():
    wings = pl.DataFrame({"place": ["hospice", "arcade"], "category": ["Hospital", None]})
    parents = {"cafe": "hospice", "shoes": "hospice", "coats": "arcade", "hats": "doctor"}
    places = PLACES.with_columns(parent=pl.col("place").replace_strict(parents, default=None))
    model = Recommender().fit(mall(), places=pl.concat([places, wings], how="diagonal"))
    assert not model.live.memory.catalogue.facts["value"].str.contains("hospice|doctor").any()


def test_a_tenant_is_suggested_until_its_last_day_ends():
    live = Recommender().fit(mall(), places=PLACES).live
    midnight = (date(2026, 1, 13) - date(1970, 1, 1)).days * 86_400_000_000
    assert "gone" in live.recommend([], [], at=midnight - 1).items
    assert "gone" not in live.recommend([], [], at=midnight).items


def test_a_long_stay_does_not_end_the_visit():
    live = Recommender("sto").fit(mall(), places=PLACES).live
    hour, places = 3_600_000_000, ["cafe", "hats"]
    assert live.recommend([0, 2 * hour], places).reasons[0] == "popular"
    assert live.recommend([0, 2 * hour], places, ends=[2 * hour, None]).reasons[0] != "popular"


def test_what_only_a_closed_or_sensitive_shop_sells_is_not_suggested():
    sold = {"tea": ["cafe"], "pills": ["doctor"], "caps": ["gone"], "socks": ["gone", "shoes"]}
    items = facts(*[(item, "shop", shop) for item, shops in sold.items() for shop in shops])
    log = pl.concat(visit(str(n), n, list(sold)) for n in range(20))
    model = Recommender().fit(log, items=items, places=PLACES)
    assert model.predict(visit("new", 20, ["tea"]))["item"].to_list() == ["socks"]


def test_an_analysis_trains_it_and_reports_contexts(mall_analysis, mall_folder):
    page, contexts = mall_analysis.report.read_text(), mall_analysis["contexts"]
    assert "category" in contexts["context"] and "Suggesting items" in page
    assert contexts.filter(context="category")["typical"][0] in page
    recall = dict(mall_analysis["recommendation_accuracy"].select("method", "recall@5").rows())
    assert recall["auto"] > 1.5 * recall["popular"]
    clicks = footfall.read_table(next(mall_folder.glob("interactions*")), "interactions")
    own = clicks.filter(visitor=clicks["visitor"].mode().min())
    model = Recommender.load(mall_analysis.folder)
    assert set(model.predict(own)["visitor"]) == set(own["visitor"])
    rows = len(model.live.memory.rows.item)
    assert len(model.forget(own).live.memory.rows.item) <= rows - own.height


@pytest.mark.parametrize("visitors", [4, 20])
def test_the_report_keeps_a_handful_and_a_clinic_private(tmp_path, visitors):
    places = pl.concat([PLACES, PLACES[5].with_columns(place=pl.lit("nurse"))])
    rows = [row for n in range(visitors) for row in walk(f"v{n}", n, "doctor", "nurse")]
    rows += [row for n in range(9) for row in walk(f"w{n}", n, "cafe")]
    analysis = footfall.analyze(dated(*rows), places=places, out=tmp_path / "results")
    page = analysis.report.read_text()
    assert analysis["contexts"]["visitors"].sum() == visitors
    assert ("What drives the visit" in page) == ("Suggesting shops" in page) == (visitors >= 5)
    assert "Clinic" not in page


def test_the_commands(tmp_path, capfd, monkeypatch):
    def run(line):
        with pytest.raises(SystemExit) as stopped:
            main(["recommend", *line.split()])
        printed = capfd.readouterr()
        assert stopped.value.code == 0, printed.err
        return pl.read_csv(io.StringIO(printed.out), raise_if_empty=False)

    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop").mkdir()
    topical(40).write_csv("shop/interactions.csv")
    topic_facts().write_csv("shop/items.csv")
    now = visit("007", 80, ["book1", "book2"])
    now.write_csv("now.csv")
    run("train shop --out model")
    answers = run("predict model now.csv --top 3")
    assert topics_of(answers["item"]) == ["book"] * 3
    live = Recommender.load("model").live
    assert live.recommend(micros(now), ["book1", "book2"], top=3).items == answers["item"].to_list()
    assert run("contexts model")["context"][0] == "topic"
    assert run("evaluate shop/interactions.csv --by length --top 5")["length"][0] == "3-5"


def test_stays_at_sensors_and_in_corridors_are_enough_to_forget_a_visitor(mall_folder, tmp_path):
    presence, sensors = (next(mall_folder.glob(f"{name}*")) for name in ("presence", "sensors"))
    tables = {"places": mall_folder / "places.geojson", "sensors": sensors}
    activity = footfall.find_visits(presence, **tables)
    Recommender("sto").fit(activity).save(tmp_path / "model")
    model, stays = Recommender.load(tmp_path / "model"), activity.stays.filter(kind="visitor")
    live, batch = model.live, model.predict(activity, top=3)
    assert set(stays["place"]) & set(live.stands_for)
    for visitor in batch["visitor"].unique(maintain_order=True)[:20]:
        own = stays.filter(visitor=visitor).with_columns(pl.col("start", "end").dt.epoch("us"))
        live = live.without(own["start"].to_list(), own["place"].to_list())
    assert len(live.memory.visitors.time) == len(model.live.memory.visitors.time) - 20
