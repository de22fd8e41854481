"""Folders of tables: what both models find in one, and that they agree with an analysis."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from recommend.logs import START, micros, topical, topics_of, visit

import footfall
from footfall import Ranking, Recommender

LINKS = pl.DataFrame({"id": "ann", "visitor": ["phone", "tablet"]})
ANN = pl.concat(
    [
        visit("phone", 70, ["toy1"]),
        visit("ann", 70.001, ["toy2"]),
        visit("tablet", 70.002, ["toy3"]),
    ]
)


def _folder(path, **tables):
    path.mkdir()
    for name, table in tables.items():
        table.write_csv(path / f"{name}.csv")
    return path


def _presence(visitors):
    return pl.DataFrame({"visitor": visitors, "time": START, "end": START + 600, "place": "hall"})


@pytest.mark.parametrize("kind", [Recommender, Ranking])
@pytest.mark.parametrize("name", ["ratings", "clicks", "purchases"])
def test_interactions_are_found_by_other_names_among_other_files(kind, name, tmp_path):
    tables = {name: topical(9), "presence": _presence(["v1"]), "notes": LINKS}
    folder = _folder(tmp_path / "in", **tables)
    items = kind().fit(folder).predict(folder)["item"]
    assert set(topics_of(items)) == {"sport", "toy", "book"}


@pytest.mark.parametrize("kind", [Recommender, Ranking])
def test_settings_may_name_the_columns_of_tables_that_are_not_read(kind, tmp_path):
    folder = _folder(tmp_path / "in", interactions=topical(9))
    (folder / "footfall.toml").write_text('column = ["entries=Turnstile"]')
    assert kind().fit(folder).predict(folder)["visitor"].n_unique() == 9


def test_linked_ids_get_the_answer_that_their_rows_together_would():
    model = Recommender().fit(topical(30))
    together = model.live.recommend(micros(ANN), ANN["item"].to_list())
    answers = model.predict(ANN, links=LINKS)
    for name in ("ann", "phone", "tablet"):
        assert answers.filter(visitor=name)["item"].to_list() == together.items
    assert "toy3" in model.predict(ANN).filter(visitor="phone")["item"]


def test_train_and_analyze_see_the_same_people(tmp_path, monkeypatch):
    """Only one of the linked devices was ever sensed."""
    monkeypatch.setenv("FOOTFALL_KEY", "test")
    log, presence = pl.concat([topical(30), ANN]), _presence(["phone", "v1"])
    folder = _folder(tmp_path / "in", interactions=log, links=LINKS, presence=presence)
    footfall.analyze(folder, out=tmp_path / "out", timezone="UTC", visit_gap="30m")
    analysed, trained = Recommender.load(tmp_path / "out"), Recommender().fit(folder)
    for model in (analysed, trained):
        assert len(model.live.memory.rows.visitor_edges) - 1 == 31
        by_id = model.predict(folder).partition_by("visitor", as_dict=True, include_key=False)
        assert_frame_equal(by_id["ann",], by_id["tablet",])
        assert len(model.forget(ANN, links=LINKS).live.memory.rows.item) == len(topical(30))
