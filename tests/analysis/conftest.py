import pytest

from footfall.analysis import intake, parting


@pytest.fixture
def in_small_parts(monkeypatch):
    def shrink(rows):
        monkeypatch.setattr(intake, "ROWS_A_BATCH", rows * 3 // 2)
        monkeypatch.setattr(parting, "ROWS_A_PART", rows)

    return shrink
