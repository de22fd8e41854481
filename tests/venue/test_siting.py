import numpy as np
import polars as pl
import pyproj
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from footfall import InputError, find_visits
from footfall.venue.projection import Projection

EARTH = pyproj.Geod(ellps="WGS84")


@given(
    st.floats(-90, 90), st.floats(-180, 180), st.floats(0, 360), st.sampled_from([1e2, 1e5, 9e6])
)
@example(0, 180, 90, 1e2)
@example(90, 0, 0, 1e2)
def test_short_distances_are_true_anywhere(lat, lon, bearing, away):
    there = EARTH.fwd(lon, lat, bearing, away)
    beside = EARTH.fwd(*there[:2], bearing + 50, 10)
    lons, lats = np.array([[lon, lat]] * 3 + [there[:2], beside[:2]]).T
    projection = Projection.around(lats, lons)
    points = np.column_stack(projection.to_space(*projection.to_metres(lats, lons), np.zeros(5)))
    assert np.linalg.norm(points[3] - points[4]) == pytest.approx(
        10, abs=0.3 if abs(lat) > 89 else 0.01
    )


def fixes(lat, lon):
    return pl.DataFrame({"visitor": "a", "time": [1.7e9, 1.7e9 + 9], "lat": lat, "lon": lon})


@pytest.mark.parametrize(
    ("log", "options", "message"),
    [
        (fixes(126.98, 37.57), {}, "row 1, column 'lat'.*swapped"),
        (fixes([37.5, 37.5], [127.0, 412.0]), {}, "row 2, column 'lon'.*out of range"),
        (fixes(-74.0, 40.7), {}, "swapped, that is in America/New_York"),
        (fixes(2.35, 48.86), {"timezone": "Europe/Paris"}, "only if the two are swapped"),
        (
            fixes(31.2, 29.9),
            {"places": pl.DataFrame({"place": ["p"], "lat": [29.9], "lon": [31.2]})},
            "together if lat and lon are swapped",
        ),
        (
            fixes(31.2, 29.9),
            {"places": pl.DataFrame({"place": ["p"], "x": [1], "y": [2]})},
            "same kind of coordinates",
        ),
    ],
)
def test_wrong_coordinates_are_named(log, options, message):
    with pytest.raises(InputError, match=message):
        find_visits(log, **options)


def test_zero_zero_is_no_fix():
    counts = find_visits(fixes([48.8, 0.0], [2.3, 0.0])).row_counts["positions"]
    assert counts.not_used == {"no coordinates": 1}
