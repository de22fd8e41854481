from datetime import UTC, datetime, timedelta

import pandas
import polars as pl
import pytest
from helpers import dated, steady

from footfall import InputError, find_visits, read_table

INSTANT = datetime(2026, 3, 14, 9, 0, tzinfo=UTC)
EPOCH = int(INSTANT.timestamp())


def log(*times, **more):
    return pl.DataFrame({"visitor": "a", "time": times, "place": "x", **more})


@pytest.mark.parametrize(
    "time",
    [
        *(EPOCH * 1000**power for power in range(4)),
        f"{EPOCH}.0",
        "2026-03-14T09:00:00Z",
        "2026-03-14 14:30:00+05:30",
        "2026-03-14T04:00:00.000-0500",
        "2026-03-14 10:00",
        "Sat, 14 Mar 2026 09:00:00 GMT",
        "Sat Mar 14 09:00:00 +0000 2026",
        "14/Mar/2026:10:00:00 +0100",
        "2026-03-14 11:00 UTC+02:00",
    ],
)
def test_spellings_of_one_instant(time):
    assert read_table(log(time), "presence", timezone="Europe/Berlin")["time"][0] == INSTANT


def test_small_numbers_stay_plain_seconds():
    assert read_table(log(52.4, 0.8), "presence")["time"].to_list() == [0.8, 52.4]


def test_absolute_times_need_a_zone_and_wall_times_do_not():
    with pytest.raises(InputError, match="--timezone"):
        find_visits(log(EPOCH))
    assert find_visits(log("2026-03-14 10:00")).visits["start"][0] == datetime(2026, 3, 14, 10)


def test_the_zone_comes_from_coordinates():
    places = pl.DataFrame({"place": ["x"], "lat": [37.57], "lon": [126.98]})
    assert find_visits(log(EPOCH), places=places).visits["start"].dt.hour()[0] == 18


def test_the_repeated_hour_loses_no_rows_and_splits_no_visit():
    hours = ("01", "02", "02", "03")
    times = [f"2026-10-25 {hour}:{minute}" for hour in hours for minute in ("00", "20", "40")]
    activity = find_visits(log(*times), timezone="Europe/Berlin", visit_gap="30m")
    assert activity.row_counts["presence"].used == 12
    assert activity.visits["dwell"].to_list() == [11 * 1200]


def test_an_end_in_the_repeated_hour_follows_its_start():
    table = read_table(
        log("2026-10-25 02:50", end="2026-10-25 02:10"), "presence", timezone="Europe/Berlin"
    )
    assert (table["end"] - table["time"])[0] == timedelta(minutes=20)


def test_the_skipped_hour_loses_no_rows():
    table = read_table(
        log("2026-03-29 01:30", "2026-03-29 02:30"), "presence", timezone="Europe/Berlin"
    )
    assert table["time"].diff()[1] == timedelta(hours=1)


def test_an_unset_clock_does_not_stretch_the_log():
    activity = find_visits(dated(*steady(3), ("reset", -9000, 0, 1, "shop")))
    assert activity.row_counts["presence"].not_used == {"time over a year from all others": 1}


def test_dates_and_plain_seconds_do_not_mix():
    counts = pl.DataFrame({"time": [5], "entries": [1]})
    with pytest.raises(InputError, match="plain seconds"):
        find_visits(log("2026-03-14 10:00"), counts=counts)


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"time": [202603141030, 202603150005]}, {}),
        ({"time": ["20260314103000", "20260315000500"]}, {}),
        ({"Date": ["2026-03-14", "2026-03-15"], "Time": [1030, 5]}, {"column": "time=Date+Time"}),
        (
            {"Date": ["14.3.2026", "15.3.2026"], "Zeit": ["10.30", "0.05"]},
            {"column": "time=Date+Zeit"},
        ),
    ],
)
def test_times_written_as_bare_digits(columns, options):
    table = read_table(
        pl.DataFrame({"visitor": "a", "place": "x", **columns}), "presence", **options
    )
    assert table["time"].to_list() == [datetime(2026, 3, 14, 10, 30), datetime(2026, 3, 15, 0, 5)]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"Date": ["2026-03-14"], "Uhrzeit": ["10:30"]}, r"time=Date\+Uhrzeit"),
        ({"Date": ["2026-03-14"], "Time": [1030]}, r"time=Date\+Time"),
        ({"time": [f"26-03-{day} 10:30" for day in range(10, 20)]}, "two-digit year"),
    ],
)
def test_half_a_time_is_not_taken_for_a_whole_one(columns, message):
    with pytest.raises(InputError, match=message):
        read_table(pl.DataFrame({"visitor": "a", "place": "x", **columns}), "presence")


def test_a_session_over_midnight_with_one_date():
    rows = pl.DataFrame(
        {"visitor": "a", "place": "x", "D": ["2026-03-14"], "In": "23:50", "Out": "00:20"}
    )
    table = read_table(rows, "presence", column={"time": "D+In", "end": "D+Out"})
    assert table["end"][0] == datetime(2026, 3, 15, 0, 20)


def test_a_pandas_frame_with_a_fixed_offset_and_gaps():
    times = pandas.to_datetime(["2026-03-14 14:30+05:30", None])
    frame = pandas.DataFrame({"visitor": pandas.array([7, None]), "time": times, "place": [1, "b"]})
    assert read_table(frame, "presence").row(0) == ("7", INSTANT, "1")
