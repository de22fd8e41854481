import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import dated, log_of, presence
from polars.testing import assert_frame_equal

from footfall import InputError, NextPlace
from footfall.nextplace.options import METHODS

LOG = log_of({"u": "abcabc", "v": "abdabd", "007": "ab"}, end=100)
PLACES = pl.DataFrame(
    {
        "place": list("abcde"),
        "category": ["Shoes", "Cafe", "Clinic", "Cafe", "Shoes"],
        "x": [0, 10, 20, 300, 30],
        "y": 0,
        "open_until": [None, None, None, "2026-01-10", None],
    }
)
DAYS = dated(*((f"v{d}", d, 10 + n, 60, p) for d in range(9) for n, p in enumerate("abcdea")))


@pytest.fixture(scope="module", params=METHODS)
def method(request):
    return request.param


@pytest.fixture(scope="module")
def model(method):
    return NextPlace(method).fit(LOG)


@pytest.fixture(scope="module")
def mapped(method):
    return NextPlace(method).fit(DAYS, places=PLACES)


def test_a_saved_model_predicts_the_same(model, tmp_path):
    model.save(tmp_path / "model")
    assert NextPlace.load(tmp_path / "model").predict(LOG).equals(model.predict(LOG))


def test_a_model_holds_no_visitor(mapped, tmp_path):
    mapped.save(tmp_path / "model")
    assert not any(b'"v3"' in file.read_bytes() for file in (tmp_path / "model").iterdir())


def test_a_damaged_model_is_refused(model, tmp_path):
    model.save(tmp_path / "model")
    venue = json.loads((tmp_path / "model/venue.json").read_text())
    venue["places"] = {name: values[:2] for name, values in venue["places"].items()}
    (tmp_path / "model/venue.json").write_text(json.dumps(venue | {"shapes": [None] * 2}))
    with pytest.raises(InputError, match="damaged"):
        NextPlace.load(tmp_path / "model")


def test_staying_put_is_not_offered(model):
    answer = model.predict(LOG).filter(visitor="007")
    assert set(answer["place"]) == set("acd")
    assert answer["score"].sum() == pytest.approx(1)


def test_new_visitors_and_places_get_an_answer(model):
    requests = pl.DataFrame({"visitor": ["stranger", "w"], "time": [5, 500]})
    answers = model.predict(log_of({"w": "z"}), requests=requests, top=2)
    assert answers["visitor"].to_list() == ["stranger"] * 2 + ["w"] * 2
    assert answers["place"].is_in(list("abcd")).all()


def test_later_rows_change_no_prediction(model):
    requests = pl.DataFrame({"visitor": ["w"], "time": [110]})
    past = [("w", 0, 100, "a"), ("w", 100, 110, "b")]
    futures = [], [("w", 110, 900, "b")], [("w", 110, 900, "a"), ("x", 0, 900, "d")]
    first, *others = (model.predict(presence(*past, *rows), requests=requests) for rows in futures)
    assert all(first.equals(other) for other in others)


def test_a_clinic_is_offered_only_to_those_who_have_been(mapped, method):
    log = dated(("u", 0, 10, 60, "c"), ("u", 0, 11, 60, "b"), ("v", 0, 11, 60, "b"))
    offered = mapped.predict(log).filter(place="c")["visitor"].to_list()
    assert offered == ["u"] or (not offered and method in ("popular", "cf", "cf-semantic"))


def test_a_tenant_who_has_left_is_not_offered(mapped):
    requests = pl.DataFrame({"visitor": "v0", "time": ["2026-01-10 09:00", "2026-01-11 09:00"]})
    answers = mapped.predict(DAYS, requests=requests)
    assert answers.filter(place="d")["time"].dt.day().to_list() == [10]


@pytest.mark.parametrize(
    ("wish", "places"),
    [({"only_new": True}, "de"), ({"category": "cafe"}, "d"), ({"radius": 25}, "ae")],
)
def test_a_wish_narrows_the_answer_and_leaves_its_scores(mapped, wish, places):
    log = dated(("u", 0, 10, 60, "a"), ("u", 0, 11, 60, "b"))
    everything, narrowed = mapped.predict(log), mapped.predict(log, **wish)
    assert set(narrowed["place"]) == set(places)
    same = everything.filter(pl.col("place").is_in(list(places)))
    assert np.allclose(narrowed["score"], same["score"])


def test_one_visitor_live_gets_the_answer_of_the_batch(mapped):
    rows = DAYS.filter(visitor="v2").head(4)
    micros = rows.select("place", pl.col("time").cast(pl.Datetime("us")).to_physical())
    micros = micros.with_columns(end=pl.col("time") + 3_600_000_000)
    live = mapped.live
    trail = live.trail({"presence": pl.concat([micros.reverse(), micros])})
    at = micros["time"][2] + 60_000_000
    for answer, batch in [
        (live.predict(trail), mapped.predict(rows)),
        (live.predict(trail, at=at), mapped.predict(rows, at="2026-01-07 12:01")),
    ]:
        assert [each[:2] for each in answer] == batch.select("place", "score").rows()


def test_a_model_of_the_first_format_predicts_as_it_did():
    stored = Path(__file__).with_name("format-1")
    expected = pl.read_csv(stored / "predictions.csv", schema_overrides={"visitor": pl.String})
    assert_frame_equal(NextPlace.load(stored / "model").predict(LOG), expected)
