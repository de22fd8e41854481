import os
import sys

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from recommend.logs import micros, topic_facts, topical

from footfall import Recommender
from footfall.recommend import predictions
from footfall.recommend.processes import in_processes

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(pl, "thread_pool_size", lambda: 2)


def test_tasks_run_elsewhere_and_come_back_in_order():
    tasks, processes = zip(*in_processes(lambda task: (task, os.getpid()), 9), strict=True)
    assert tasks == tuple(range(9)) and os.getpid() not in processes


def test_a_failure_in_a_child_is_raised():
    with pytest.raises(ZeroDivisionError):
        list(in_processes(lambda task: 1 / (task - 5), 9))


def test_many_cores_answer_as_one_does(monkeypatch):
    log = topical(30, rated=True)
    model = Recommender().fit(log, items=topic_facts())
    alone = model.predict(log)
    monkeypatch.setattr(predictions, "_BATCH", 4)
    assert_frame_equal(model.predict(log), alone, check_exact=True)


@pytest.mark.parametrize("method", ["auto", "sclt", "popular"])
def test_a_warm_model_has_no_more_use_for_polars(method, tmp_path):
    """A forked child that used it would hang."""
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
