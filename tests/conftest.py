import tarfile
from pathlib import Path

import pytest
from browsing import browser  # noqa: F401
from clusters import postgres, postgres_url  # noqa: F401
from hypothesis import HealthCheck, settings
from object_storage import bucket, object_store, seaweedfs  # noqa: F401
from polars.testing import assert_frame_equal

import footfall
from footfall.analysis import building
from footfall.analysis.results import Results
from footfall.simulate import simulate

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def test_key():
    """No test reads or makes the user's own key."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FOOTFALL_KEY", "a key for tests")
        yield


@pytest.fixture(scope="session")
def mall_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    simulate(folder, visitors=2000, seed=7, format="parquet")
    return folder


@pytest.fixture(scope="session")
def mall_analysis(mall_folder, tmp_path_factory):
    return footfall.analyze(mall_folder, out=tmp_path_factory.mktemp("results") / "mall")


@pytest.fixture
def format_1(tmp_path):
    """What the code of format version 1 made of 60 simulated devices, with the key above.

    `logs` is the input, `results` its analysis, `tables` an import, and `results.live` has a search
    each by user-00000003 and newcomer, and the erasure of gone.
    """
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path / "format-1", filter="data")
    return tmp_path / "format-1"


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
