import polars as pl
import pytest
from helpers import dated, log_of

from footfall import InputError, evaluate_next_place


def test_cases_are_split_and_what_is_left_out_is_counted():
    log = log_of({"u": "aabab", "v": "ababc"}).vstack(log_of({"w": "d"}).with_columns(time=400.0))
    keywords = {"checkins": True, "test_from": 300, "method": "frequent"}
    row = evaluate_next_place(log, **keywords).row(0, named=True)
    assert (row["cases"], row["returns"], row["left_out"]) == (4, 3, 1)
    assert (row["acc@1_returns"], row["mrr_first_visits"]) == (pytest.approx(1 / 3), 0)
    kinds = evaluate_next_place(log, breakdown=True, **keywords)
    assert dict(kinds.select("among", "cases").rows()) == {
        "all": 4,
        "returns": 3,
        "first visits": 1,
        "popular places": 1,
        "less popular places": 3,
    }


def test_a_short_history_hides_the_earlier_days_of_the_test_period():
    rows = [("u", 0, 9, 1, "old"), ("u", 0, 10, 1, "old"), ("u", 0, 11, 1, "old")]
    rows += [("u", day, hour, 1, "new") for day in range(2, 9) for hour in (9, 10)]
    log = dated(*rows)
    last = log.tail(1).select("visitor", "time")
    keywords = {"checkins": True, "test_from": "2026-01-06", "method": "frequent", "scored": last}
    hits = [evaluate_next_place(log, short_history=each, **keywords) for each in (False, True)]
    assert pl.concat(hits)["acc@1"].to_list() == [1, 0]


def test_an_unknown_method_is_named():
    with pytest.raises(InputError, match="--method 'markow' is not valid: choose ranker"):
        evaluate_next_place(log_of({"u": "abc"}), method="markow")
