import json
import logging
from types import SimpleNamespace

import polars as pl
import pytest

from footfall.simulate import simulate


@pytest.fixture(scope="session")
def day(tmp_path_factory):
    """One simulated day: its folder, and its tables as rows with epoch seconds."""
    folder = tmp_path_factory.mktemp("day")
    simulate(folder, visitors=60, days=1, seed=3, format="parquet")

    def rows(name, *columns):
        table = pl.read_parquet(folder / f"{name}.parquet").select(columns)
        return table.with_columns(pl.col(pl.Datetime).dt.epoch("s")).unique(maintain_order=True)

    return SimpleNamespace(
        folder=folder,
        stays=rows("presence", "visitor", "time", "end", "place").drop_nulls().rows(),
        fixes=rows("positions", "visitor", "time", "x", "y", "floor").rows(),
        searches=rows("searches", "visitor", "time", "query").rows(),
        links=dict(rows("links", "id", "visitor").rows()),
        plan=json.loads((folder / "places.geojson").read_text())["features"],
    )


@pytest.fixture
def notes(caplog):
    caplog.set_level(logging.DEBUG, "footfall")
    return caplog
