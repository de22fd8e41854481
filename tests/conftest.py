import pytest
from browsing import browser  # noqa: F401
from clusters import postgres, postgres_url  # noqa: F401
from hypothesis import HealthCheck, settings
from object_storage import bucket, object_store  # noqa: F401

import footfall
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
