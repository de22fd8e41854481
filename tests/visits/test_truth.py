"""The simulator's truth is recovered from each of its logs."""

import polars as pl
import pytest

from footfall import find_visits


@pytest.fixture(scope="module", params=["presence", "positions", "both"])
def source(request):
    return request.param


@pytest.fixture(scope="module")
def visits(source, mall_folder):
    log = mall_folder if source == "both" else mall_folder / f"{source}.parquet"
    tables = {"places": mall_folder / "places.geojson", "sensors": mall_folder / "sensors.parquet"}
    return find_visits(log, **tables).visits


@pytest.fixture(scope="module")
def truth(mall_folder):
    return pl.read_parquet(mall_folder / "truth/visits.parquet")


def test_visit_count_and_total_dwell(visits, truth, source):
    found, true = visits.filter(kind="visitor"), truth.filter(kind="visitor")
    assert found.height == pytest.approx(true.height, rel=0.02)
    true_dwell = (true["end"] - true["start"]).dt.total_seconds().sum()
    # Fixes come late and half a minute apart, so alone they miss a little at both ends.
    low, high = (0.965, 1) if source == "positions" else (0.98, 1.02)
    assert low <= found["dwell"].sum() / true_dwell <= high


def test_staff_and_fixed_devices(visits, truth):
    staff = visits.filter(pl.col("reason").ne_missing("fixed device"), kind="staff")
    found, true = set(staff["visitor"]), set(truth.filter(kind="staff")["visitor"])
    assert 2 * len(found & true) / (len(found) + len(true)) >= 0.95
    assert set(visits.filter(reason="fixed device")["visitor"]) == set(
        truth.filter(kind="fixed")["visitor"]
    )
