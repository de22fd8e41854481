import sys
from itertools import islice

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from recommend.logs import micros, topic_facts, topical

from footfall import Recommender
from footfall.recommend import predictions
from footfall.recommend.processes import in_processes


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(pl, "thread_pool_size", lambda: 2)


def test_a_failure_in_a_child_is_raised_after_the_results_before_it():
    results = in_processes("abcde".__getitem__, 20)
    assert list(islice(results, 5)) == list("abcde")
    with pytest.raises(IndexError) as failure:
        next(results)
    assert "_process_worker" in str(failure.value.__cause__)


def test_many_cores_answer_as_one_does(monkeypatch):
    log = topical(30, rated=True)
    model = Recommender().fit(log, items=topic_facts())
    alone = model.predict(log)
    monkeypatch.setattr(predictions, "_BATCH", 1)
    assert alone["visitor"].n_unique() >= 20
    assert_frame_equal(model.predict(log), alone, check_exact=True)


@pytest.mark.parametrize("method", ["auto", "sclt", "popular"])
def test_a_warm_model_has_no_more_use_for_polars(method, tmp_path):
    log = topical(30, rated=True)
    Recommender(method).fit(log, items=topic_facts()).save(tmp_path / "model")
    live, files = Recommender.load(tmp_path / "model").live, set()
    asked = [(micros(rows), rows["item"].to_list()) for rows in log.partition_by("visitor")]
    live.warm()
    sys.setprofile(lambda frame, *_: files.add(frame.f_code.co_filename))
    try:
        for rows in asked:
            live.recommend(*rows, top=30)
    finally:
        sys.setprofile(None)
    assert files and not [name for name in files if name.startswith(pl.__path__[0])]
