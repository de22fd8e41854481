from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from helpers import MONDAY, dated

import footfall
from footfall import InputError, Intent, evaluate_intent, find_profiles
from footfall.intent.evidence import read_evidence
from footfall.intent.features import visit_features
from footfall.io.output import write_table

PLACES = pl.DataFrame(
    [
        ("door", "Door", None, "entrance", 0),
        ("near", "Heel Street", "Shoes", None, 10),
        ("far", "Lacework", "Shoes", None, 90),
        ("books", "Foliage", "Books", None, 80),
        ("surgery", "Elm Practice", "Dentist", None, 50),
    ],
    ["place", "name", "category", "kind", "x"],
    orient="row",
).with_columns(y=0)
VENUE = {"places": PLACES, "encoder": "tfidf"}


def searches(*rows):
    """Rows of visitor, day, hour, query."""
    timed = [
        (who, MONDAY + timedelta(days=day, hours=hour), query) for who, day, hour, query in rows
    ]
    return pl.DataFrame(timed, ["visitor", "time", "query"], orient="row")


def trip(who, *places, day=0):
    return [(who, day, 10 + n / 6, 10, place) for n, place in enumerate(places)]


def test_with_no_labels_every_visit_gets_an_answer():
    log = dated(
        *trip("a", "door", "near"),
        *trip("b", "books", "door"),
        *trip("c", "books"),
        *trip("d", "books"),
        *trip("e", "door"),
    )
    asked = searches(
        ("a", 0, 10.05, "Ankle  boots"),
        ("b", 0, 10.05, "ankle boots"),
        ("c", 0, 10.05, "lost luggage"),
        ("e", 0, 10.05, "dog food"),
    )
    found = {
        row["visitor"]: row
        for row in Intent().predict(log, searches=asked, **VENUE).rows(named=True)
    }
    assert [found[who]["probability"] > 0.5 for who in "abce"] == [True, True, False, False]
    assert [found[who]["category"] for who in "abcd"] == ["Shoes", "Shoes", "Books", "Books"]
    assert (found["a"]["shops"], found["b"]["shops"]) == (["near", "far"], ["far", "near"])
    assert [found[who]["reason"].split(", ")[-1] for who in "abcde"] == [
        "and then went to Shoes",
        "which Shoes offers",
        "which is not shopping",
        "no search; 10 min at Books",
        "which the venue seems to lack",
    ]


def test_a_search_finds_its_visit_through_a_login_and_on_the_way():
    log = dated(*trip("phone", "near"), *trip("tablet", "books", day=1), *trip("clerk", "near"))
    links = pl.DataFrame({"id": "login", "visitor": ["phone", "tablet"]})
    staff = pl.DataFrame({"visitor": ["clerk"], "staff": ["yes"]})
    asked = searches(
        ("login", 0, 9.8, "q1"),
        ("login", 1, 10.1, "q2"),
        ("login", 1, 15, "q3"),
        ("nobody", 1, 16, "q4"),
        ("clerk", 0, 10.1, "q5"),
    )
    evidence = read_evidence(log, {"searches": asked, "links": links, "visitors": staff, **VENUE})
    owner = dict(evidence.activity.visits.select("visit", "visitor").rows())
    assert [owner.get(visit) for visit in evidence.searches["visit"]] == [
        "phone",
        "tablet",
        None,
        None,
    ]
    assert evidence.searches["person"].n_unique() == 2
    assert evidence.activity.row_counts["searches"].not_used == {"by staff": 1}


def test_features_of_each_kind_and_complete_visits():
    log = dated(
        *trip("a", "door", "near", "books", "near", "door"), *trip("b", "near", "books", "far")
    )
    given = {
        "searches": searches(("a", 0, 10.05, "ankle boots"), ("a", 0, 10.1, "oasis lyrics")),
        **VENUE,
    }
    evidence = read_evidence(log, given)
    a, b = visit_features(evidence, ["Books", "Shoes"]).rows(named=True)
    assert (a["physical: duration"], a["physical: places"], a["temporal: hour"]) == (3000, 3, 10)
    assert (a["physical: time at Shoes"], b["physical: time at Shoes"]) == pytest.approx(
        (0.4, 2 / 3)
    )
    assert (a["cyber: searches"], b["cyber: searches"]) == (2, 0)
    similarity = a["contextual: similarity to Shoes"]
    assert similarity > a["contextual: similarity to Books"]
    assert a["contextual: similarity by time at Shoes"] == pytest.approx(0.4 * similarity)
    assert Intent().predict(log, complete_visits=True, **given)["visitor"].to_list() == ["a"]


def test_a_sensor_shares_its_time_among_the_categories_it_covers():
    sensors = pl.DataFrame({"sensor": ["west", "east"], "x": [-60, 85], "y": 0})
    evidence = read_evidence(dated(*trip("a", "east")), {"sensors": sensors, **VENUE})
    assert dict(evidence.time_by_category.select("category", "seconds").rows()) == {
        "Shoes": 200,
        "Books": 200,
    }


def labelled(rule):
    """300 visits to one shop each, labelled by a rule on the visitor and the shop."""
    shops = np.random.default_rng(0).choice(["near", "books"], 300)
    log = dated(
        *((f"v{n % 60}", n // 60, 10 + n % 60 / 10, 5, shop) for n, shop in enumerate(shops))
    )
    labels = log.select(
        "visitor", "time", intentful=pl.Series([rule(n % 60, shop) for n, shop in enumerate(shops)])
    )
    return log, labels


@pytest.mark.parametrize("method", ["boosting", "bayes", "table", "dtnb"])
def test_every_method_learns_labels_and_survives_saving(method, tmp_path):
    log, labels = labelled(lambda _, shop: bool(shop == "near"))
    model = Intent(method).fit(log, labels=labels, **VENUE)
    model.save(tmp_path / "model")
    found = Intent.load(tmp_path / "model").predict(log)
    assert found.equals(model.predict(log))
    assert ((found["probability"] > 0.5) == (found["category"] == "Shoes")).all()


def test_folds_keep_a_visitor_together_so_that_knowing_them_gains_nothing():
    # Each visitor has an hour of their own and a label by lot: only a leak could learn that.
    lots = np.random.default_rng(1).random(60) < 0.5
    log, labels = labelled(lambda visitor, _: bool(lots[visitor]))
    table = evaluate_intent(log, labels=labels, **VENUE)
    assert set(table["classifier"]) == {"majority", "boosting", "bayes", "table", "dtnb"}
    assert table["accuracy"].max() < 0.7


def test_too_few_labels_are_named():
    log, labels = labelled(lambda *_: True)
    with pytest.raises(InputError, match="300 visits are labelled yes and 0 no"):
        Intent().fit(log, labels=labels, **VENUE)


@pytest.mark.parametrize("ending", ["xlsx", "csv"])
def test_a_filled_in_sheet_is_a_labels_table(mall_folder, tmp_path, ending):
    unlabelled = {
        "labels": pl.DataFrame(schema=["visitor", "time", "intentful"]),
        "encoder": "tfidf",
    }
    sheet = Intent().sheet(mall_folder, top=40, **unlabelled)
    found = Intent().predict(mall_folder, **unlabelled).filter("searched")
    doubt = sheet.join(
        found, left_on=["visitor", "time"], right_on=["visitor", "start"], maintain_order="left"
    )["probability"]
    assert (doubt - 0.5).abs().round(6).to_list() == (found["probability"] - 0.5).abs().round(
        6
    ).sort().head(40).to_list()
    write_table(
        sheet.with_columns(intentful=pl.Series(["yes", "No", None, "y"] * 10)),
        tmp_path / f"l.{ending}",
    )
    evidence = read_evidence(mall_folder, unlabelled | {"labels": tmp_path / f"l.{ending}"})
    assert (evidence.labels.height, evidence.labels["intentful"].sum()) == (30, 20)


def test_the_mall_s_intent_is_told_better_than_by_the_majority(mall_analysis):
    accuracy = {
        (name, kinds): right
        for name, kinds, right in mall_analysis["intent_accuracy"]
        .select("classifier", "features", "accuracy")
        .rows()
    }
    assert accuracy["boosting", "all"] > accuracy["majority", "none"] + 0.1
    assert mall_analysis["intent"].height == mall_analysis["summary"]["visits"].item()
    assert mall_analysis["demand"].select(pl.col("demand_share", "supply_share").sum()).row(
        0
    ) == pytest.approx((1, 1))


def test_the_report_shows_a_query_only_if_five_typed_it(tmp_path):
    log = dated(*(row for n in range(9) for row in trip(f"v{n}", "door", "near")))
    asked = [
        (f"v{n}", 0, 10.05, query)
        for n in range(5)
        for query in ("ankle boots", "dog food", "<b>sandals", "elm practice shoes")
    ]
    asked += [(f"v{n % 4}", 0, 10 + n / 100, "purple stilettos") for n in range(20)]
    page = footfall.analyze(
        log, out=tmp_path / "out", searches=searches(*asked), **VENUE
    ).report.read_text()
    assert all(
        text in page
        for text in ("Demand against supply", "ankle boots", "dog food", "&lt;b&gt;sandals")
    )
    assert not any(text in page for text in ("stilettos", "elm practice", "<b>sandals"))


def test_planted_profiles_are_found_and_named():
    commuters = [(f"c{n}", day, 8 + n / 100, 4, "books") for n in range(30) for day in range(5)]
    families = [(f"f{n}", 5, 15 + n / 100, 90 + n, "near") for n in range(30)]
    ids = [f"{kind}{n}" for kind in "cf" for n in range(30)]
    about = pl.DataFrame({"visitor": ids, "email": ids, "age": ["young"] * 30 + ["old"] * 30})
    found = find_profiles(dated(*commuters, *families), places=PLACES, visitors=about, count=2)
    names = dict(found.select(pl.col("visitor").str.head(1), "profile").unique().rows())
    assert (
        found["profile"].n_unique()
        == len(found.select(pl.col("visitor").str.head(1), "profile").unique())
        == 2
    )
    assert "Regulars" in names["c"]
    assert "Regulars" not in names["f"]


def test_attributes_alone_can_make_profiles():
    ids = [str(n) for n in range(40)]
    about = pl.DataFrame({"visitor": ids, "member": ["gold", "none"] * 20})
    found = find_profiles(dated(*((who, 0, 10, 5, "near") for who in ids)), visitors=about)
    assert found["profile"].to_list() == ["Member gold", "Member none"] * 20


def outcomes(places, *queries):
    log = dated(*trip("a", "near"))
    asked = searches(*(("a", 0, 10.05, query) for query in queries))
    found = read_evidence(log, {"searches": asked, "places": places, "encoder": "tfidf"}).searches
    return [found.filter(query=query)["outcome"].item() for query in queries]


def test_only_a_venue_whose_shops_are_known_lacks_anything():
    assert outcomes(PLACES, "sandals", "dog food") == ["offered", "lacking"]
    assert outcomes(None, "sandals", "lost luggage") == ["unknown", "not shopping"]


def test_a_departed_tenant_leaves_a_gap_and_a_clinic_does_not():
    places = pl.DataFrame(
        [
            ("near", "Heel Street", "Shoes", None),
            ("toys", "Spinner", "Toys", "2020-01-01"),
            ("eyes", "Specs Clinic", "Optician", None),
        ],
        ["place", "name", "category", "open_until"],
        orient="row",
    )
    assert outcomes(places, "lego", "contact lenses") == ["lacking", "private"]


def test_the_devices_of_one_login_are_one_person():
    devices = [f"d{n}" for n in range(5)]
    given = {
        "searches": searches(*((who, 0, 10.05, "boots") for who in devices)),
        "links": pl.DataFrame({"id": "login", "visitor": devices}),
    }
    log = dated(*(row for who in devices for row in trip(who, "near")))
    assert read_evidence(log, given | VENUE).searches["person"].n_unique() == 1


def test_a_label_stays_with_its_visit_when_the_next_begins_soon():
    log = dated(("a", 0, 10, 10, "near"), ("a", 0, 10 + 14 / 60, 10, "books"))
    labels = log.select("visitor", "time", intentful=pl.Series([True, False]))
    evidence = read_evidence(log, {"labels": labels, "visit_gap": 180, **VENUE})
    assert evidence.labels.sort("visit")["intentful"].to_list() == [True, False]


def test_predict_uses_labels_and_fit_refuses_to_learn_from_nothing():
    log, labels = labelled(lambda _, shop: bool(shop == "near"))
    found = Intent().predict(log, labels=labels, **VENUE)
    assert ((found["probability"] > 0.5) == (found["category"] == "Shoes")).all()
    with pytest.raises(InputError, match="nothing to learn from"):
        Intent().fit(log, **VENUE)
    with pytest.raises(InputError, match="0 visits are labelled yes"):
        Intent().fit(log, labels=labels.clear(), **VENUE)


def test_protected_attributes_name_no_profile():
    ids = [str(n) for n in range(40)]
    about = pl.DataFrame(
        {"visitor": ids, "religion": ["a", "b"] * 20, "member": ["yes", "no"] * 20}
    )
    found = find_profiles(dated(*((who, 0, 10, 5, "near") for who in ids)), visitors=about)
    assert found["profile"].to_list() == ["Member", "Not member"] * 20
