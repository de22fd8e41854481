from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from helpers import MONDAY, SHARED, dated, needs_real_data, steady

from footfall import find_visits, traffic


def day(number):
    return (MONDAY + timedelta(days=number)).date()


def flags(activity):
    return traffic.coverage_flags(activity).select("flag", "place", "first_day", "last_day").rows()


def test_only_complete_weeks_are_compared_with_the_week_and_year_before():
    weeks = traffic.weekly(
        find_visits(dated(*steady(369, 10, first=2), *steady(10, 12, first=371)))
    )
    assert (weeks["week"][0], weeks["week"][-1]) == (day(7), day(371))
    assert weeks.select("week_change", "year_change").row(-1) == pytest.approx((0.2, 0.2))


def test_a_log_that_stops_on_sunday_morning_has_not_completed_that_week():
    log = dated(*steady(20), ("early", 20, 10, 5, "shop"))
    assert traffic.weekly(find_visits(log))["week"].to_list() == [day(0), day(7)]


def test_a_silent_sensor_is_flagged_and_spoils_only_comparisons_across_it():
    activity = find_visits(dated(*steady(42), *steady(21, 5, "upstairs")))
    assert flags(activity) == [("silent sensor", "upstairs", day(21), day(41))]
    weeks = traffic.weekly(activity)
    assert weeks["week_withheld"].to_list() == [None, None, None, "silent sensor", None, None]
    assert weeks["week_change"].to_list() == [None, 0, 0, None, 0, 0]
    upstairs = traffic.places(activity).filter(place="upstairs")
    assert upstairs.select("days", "visits_per_day", "share").row(0) == (21, 5, 0.2)


def test_lift_counts_only_the_days_on_which_both_were_heard():
    both = [(who, d, hour + 0.2, 10, "b") for who, d, hour, *_ in steady(21, 5, "a")]
    activity = find_visits(dated(*steady(84), *steady(21, 5, "a"), *both))
    assert traffic.together(activity)["lift"].item() == pytest.approx(5)


def test_a_tenant_who_left_or_shuts_on_sundays_is_not_a_silent_sensor():
    places = pl.DataFrame({"place": ["gone"], "open_until": [day(20)]})
    weekdays = [row for row in steady(42, 60, "bank") if row[1] % 7 != 6]
    assert (
        flags(find_visits(dated(*steady(42, 90), *steady(21, 9, "gone"), *weekdays), places=places))
        == []
    )


def test_a_sudden_shift_is_flagged_on_its_day():
    activity = find_visits(dated(*steady(31, 40), *steady(25, 15, first=31)))
    assert flags(activity) == [("shift in volume", None, day(31), day(31))]
    assert traffic.weekly(activity)["week_withheld"].is_not_null().arg_true().to_list() == [4, 5]


def test_an_outage_is_no_data_and_no_shift():
    activity = find_visits(dated(*steady(24), *steady(25, first=31)))
    assert flags(activity) == [("no data", None, day(24), day(30))]


def test_noise_seasons_and_closed_sundays_raise_no_flag():
    counts = np.random.default_rng(3).poisson(25 + 12 * np.sin(np.arange(365) / 40))
    rows = [
        row for d, count in enumerate(counts) if d % 7 != 6 for row in steady(1, count, first=d)
    ]
    assert flags(find_visits(dated(*rows))) == []


@needs_real_data
@pytest.mark.parametrize("store", ["store-a", "store-b"])
def test_the_stores_known_faults(store):
    found = flags(find_visits(SHARED / store, timezone="Asia/Seoul"))
    assert [first for flag, _, first, _ in found if flag == "shift in volume"] == [
        date(2017, 10, 29)
    ]
    silent = ("silent sensor", "2f", date(2017, 4, 4), date(2017, 12, 31))
    assert (silent in found) == (store == "store-a")


def test_a_period_is_judged_and_compared_against_the_whole_log():
    log = dated(*steady(28, 40), *steady(28, 15, first=28), *steady(14, 5, "upstairs"))
    activity = find_visits(log, from_=day(28), to=day(41))
    assert flags(activity) == [
        ("shift in volume", None, day(28), day(28)),
        ("silent sensor", "upstairs", day(28), day(41)),
    ]
    weeks = traffic.weekly(activity).select("week_withheld", "week_change")
    assert weeks.rows() == [("shift in volume", None), (None, 0)]


def test_a_sensor_down_to_a_trickle_is_silent():
    log = dated(*steady(28, 150), *steady(21, 40, "b"), *steady(7, 1, "b", first=21))
    assert flags(find_visits(log)) == [("silent sensor", "b", day(21), day(27))]
