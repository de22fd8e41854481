import pytest
from polars.testing import assert_frame_equal

from footfall.analysis import building, intake, parting
from footfall.analysis.results import Results


@pytest.fixture
def in_small_parts(monkeypatch):
    def shrink(rows):
        monkeypatch.setattr(intake, "ROWS_A_BATCH", rows * 3 // 2)
        monkeypatch.setattr(parting, "ROWS_A_PART", rows)

    return shrink


@pytest.fixture
def without_models(monkeypatch):
    """They take most of the time on a small log."""
    facts = {"recommendations": None, "trained_until": None}
    monkeypatch.setattr(building, "_models", lambda *_, **__: Results(facts=facts))


@pytest.fixture
def same_tables():
    def check(one, other, but=()):
        names = [name for name in one.tables if not any(word in name for word in but)]
        assert names == [name for name in other.tables if not any(word in name for word in but)]
        for name in names:
            try:
                assert_frame_equal(one[name], other[name], rel_tol=1e-9)
            except AssertionError as difference:
                raise AssertionError(f"{name}: {difference}") from None
        for fact in ("rules", "span", "timezone"):
            assert one.manifest[fact] == other.manifest[fact]

    return check
