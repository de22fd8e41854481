"""A value in a request is read as the same value in a file would be."""

from datetime import datetime

import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from serving import Workers

import footfall
from footfall.io.clock import Clock
from footfall.io.ids import VisitorNames, clean_text, marked
from footfall.options import ReadOptions
from footfall.server import spelling
from footfall.server.times import Times
from footfall.store.key import user_hasher

_PAIRS = st.lists(st.text("0aF", min_size=1, max_size=4), min_size=3, max_size=6)
MACS = st.builds(str.join, st.sampled_from([":", "-", ".", " ", ""]), _PAIRS)
PADDED = st.text(' "\t\u00a0\ufeff\x00ae\u0301-', max_size=5)


@settings(max_examples=400)
@given(MACS | PADDED | st.text(max_size=20))
@example("AABBCCDDEEFF")
@example(' "AABBCCDDEEFF"')
@example("aabb.cc00.1122")
@example("a:b:c:0:11:22")
@example("AA:bb-cc 001122")
@example("NULL")
def test_ids_and_text(text):
    assert spelling.clean(text) == clean_text(pl.Series([text])).item()
    assert spelling.visitor_key(text) == VisitorNames(lambda keys: keys)(pl.Series([text])).item()


@pytest.mark.parametrize(
    "written",
    [
        "2026-03-31T14:05:00+09:00",
        "2026-03-31T14:05:00.25Z",
        "2026-03-31 14:05",
        "2026-03-29 02:30:00",  # skipped by the clocks
        "2026-10-25 02:30:00",  # comes twice
        "2026-03-31",
        "2026/03/31 9:05:00",
        " 2026-03-31 14:05:00 UTC",
        "Tue, 31 Mar 2026 14:05:00 GMT",
        "Tue Mar 31 14:05:09 +0900 2026",
        "31 March 2026 2:05 pm",
        202603311405,  # and not milliseconds in 1976
        "20260331140500",
        1774958700,
        1774958700.5,
        "1774958700123",
        1774958700123456,
        1774958700123456000,
    ],
)
def test_times(written):
    row = pl.DataFrame({"visitor": ["a"], "time": [written], "place": ["p"]})
    read = footfall.read_table(row, "presence", timezone="Europe/Berlin")["time"]
    times = Times(Clock("Europe/Berlin"))
    assert times.read(written) == read.to_physical().item()
    assert datetime.fromisoformat(times.written(times.read(written))).timestamp() == (
        read.item().timestamp()
    )


@pytest.mark.parametrize(
    ("clock", "good", "bad", "message"),
    [
        (Clock(), "2026-03-31 14:05", "2026-03-31T14:05Z", "no time zone"),
        (Clock(), "2026-03-31 14:05", 1774958700, "no time zone"),
        (Clock(elapsed=True), 90.5, "2026-03-31 14:05", "plain seconds"),
        (Clock("UTC"), 1774958700, 90.5, "has dates"),
        (Clock("UTC"), 1774958700, "9999-01-01 00:00", "out of range"),
        (Clock("UTC"), 1774958700, "31/03/2026", "--day-first"),
        (Clock("UTC"), 1774958700, "14:05", "not a time"),
        (Clock("UTC"), 1774958700, "2026-02-30 14:05", "not a time"),
        (Clock("UTC"), 1774958700, "nan", "not a time"),
    ],
)
def test_a_time_must_suit_the_analysed_log(clock, good, bad, message):
    times = Times(clock)
    assert times.read(times.written(times.read(good))) == times.read(good)
    with pytest.raises(ValueError, match=message):
        times.read(bad)


def test_a_day_comes_before_its_month_as_in_the_analysis():
    def read(**order):
        times = Times(Clock(), ReadOptions(**order))
        return times.written(times.read("01/02/2026 14:05"))

    assert read(day_first=True) == "2026-02-01T14:05:00"
    assert read(month_first=True) == "2026-01-02T14:05:00"


@pytest.mark.parametrize("keep_ids", [False, True])
def test_imported_ids_and_the_analysis_options_hold_for_events(plain_log, tmp_path, keep_ids):
    hasher = user_hasher(tmp_path)
    log = plain_log.with_columns(badge=marked(hasher(plain_log["visitor"]), hasher.fingerprint))
    options = {"column": {"visitor": "badge"}, "floor_name": ["roof=3"], "keep_ids": keep_ids}
    analysis = footfall.analyze(log.drop("visitor"), out=tmp_path / "results", **options)
    row = {"type": "position", "time": "2026-01-08 10:00", "x": 1, "y": 2, "floor": "Roof"}
    with Workers(analysis.folder) as server:
        server.send([row | {"badge": log["badge"][0]}])
        stored = server.visitor(log["visitor"][0])
    assert [event["floor"] for event in stored["events"]] == ["3"]
    assert len(stored["history"]["presence"]) == 3
