from datetime import date

import polars as pl
import pytest
from helpers import dated, steady

from footfall import InputError, find_visits


def kinds(*rows, **options):
    visits = find_visits(dated(*rows, ("anchor", 40, 10, 5, "shop")), **options).visits
    return {
        who: reason or kind
        for who, kind, reason in visits.select("visitor", "kind", "reason").rows()
    }


SHIFTS = [("clerk", day, 9, 480, "shop") for day in range(5)]
COFFEE = [("regular", day, 9, 10, "shop") for day in range(30)]


def test_staff_need_repeated_long_stays():
    found = kinds(*SHIFTS, *COFFEE, ("tourist", 3, 9, 480, "shop"), ("brief", 3, 9, 0.05, "shop"))
    assert found == dict.fromkeys(["anchor", "regular", "tourist", "brief"], "visitor") | {
        "clerk": "repeated long days"
    }


def test_a_fixed_device_is_told_even_if_it_only_pings():
    pings = [("sign", 1, hour, 1, "shop") for hour in range(24)]
    found = kinds(("till", 0, 0, 3000, "shop"), *pings)
    assert found["till"] == found["sign"] == "fixed device"


def test_the_visitors_table_overrules_both_ways():
    listed = pl.DataFrame(
        {"visitor": ["clerk", "regular", "absent"], "staff": ["No", "YES", "yes"]}
    )
    found = kinds(*SHIFTS, *COFFEE, visitors=listed)
    assert (found["clerk"], found["regular"]) == ("visitor", "visitors table")


def test_staff_are_not_looked_for_among_checkins():
    assert kinds(*SHIFTS, checkins=True)["clerk"] == "visitor"


def test_returning_looks_back_thirty_days_and_is_unknown_at_first():
    days = [(0, 9), (29, 9), (59, 9), (90, 9), (90, 15), (91, 9)]
    log = dated(*(("v", day, hour, 5, "shop") for day, hour in days))
    assert find_visits(log).visits["returning"].to_list() == [None, None, True, False, False, True]


def test_a_period_keeps_the_history_before_it_and_counts_the_rows_left_out():
    log = dated(*COFFEE, ("regular", 35, 9, 10, "shop"), ("regular", 36, 9, 10, "shop"))
    activity = find_visits(log, from_="2026-02-09", to=date(2026, 2, 9))
    assert activity.visits.select("day", "returning").rows() == [(date(2026, 2, 9), True)]
    assert activity.row_counts["presence"].not_used == {"before --from": 30, "after --to": 1}


def test_late_opening_moves_the_day_and_closed_hours_are_left_out():
    log = dated(
        ("a", 4, 23, 10, "bar"),
        ("b", 5, 1.5, 10, "bar"),
        ("c", 5, 9, 10, "bar"),
        ("d", 6, 23, 10, "bar"),
    )
    activity = find_visits(log, opening_hours="18:00-03:00; Su off")
    assert activity.visits.select("visitor", "day").rows() == [
        ("a", date(2026, 1, 9)),
        ("b", date(2026, 1, 9)),
    ]
    assert activity.row_counts["presence"].not_used == {"outside opening hours": 2}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"opening_hours": "all day"}, "--opening-hours"),
        ({"visit_gap": "a while"}, "--visit-gap"),
        ({"timezone": "Seoul"}, "Asia/Seoul"),
        ({"vist_gap": 5}, "Did you mean visit_gap"),
        ({"from_": "2030-01-01"}, "No visit is left"),
        ({"from_": "2026-02-01", "to": "2026-01-01"}, "is not before"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        find_visits(dated(*steady(1)), **options)
