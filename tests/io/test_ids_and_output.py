import io

import polars as pl
import pytest

from footfall import InputError, find_visits
from footfall.io.ids import VisitorNames
from footfall.io.output import write_csv, write_table


def test_spellings_of_a_mac_address_are_one_visitor_under_the_users_own_id():
    spellings = ["AA:BB:CC:00:11:22", "aa-bb-cc-00-11-22", "aabb.cc00.1122", "aabbcc001122"]
    log = pl.DataFrame({"mac": [*spellings, "Abc", "abc"], "time": range(6), "place": "x"})
    assert find_visits(log).visits["visitor"].to_list() == ["AA:BB:CC:00:11:22", "Abc", "abc"]


@pytest.mark.parametrize(
    ("ids", "share"),
    [
        (["02:00:00:00:00:01", "00:00:00:00:00:01", "04:00:00:00:00:01", "de:00:00:00:00:01"], 0.5),
        (["120000000001", "100000000002"], None),
        (["anna", "7"], None),
    ],
)
def test_the_randomised_share_is_of_mac_addresses_only(ids, share):
    names = VisitorNames()
    names(pl.Series(ids))
    assert names.randomised_share == share


def test_csv_defuses_formulas_and_leaves_ids_alone():
    stream = io.BytesIO()
    write_csv(pl.DataFrame({"place": ["=1+1", "@SUM(A1)", "-2+cmd|x", "-7", "@shop"]}), stream)
    assert stream.getvalue().decode().split()[1:] == [
        "'=1+1",
        "'@SUM(A1)",
        "'-2+cmd|x",
        "-7",
        "@shop",
    ]


def test_an_unknown_ending_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.csv, \.parquet, \.json or \.xlsx"):
        write_table(pl.DataFrame(), tmp_path / "result.doc")
