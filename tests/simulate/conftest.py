import json

import polars as pl
import pytest
import shapely

from footfall.simulate import simulate


class Mall:
    """A simulation's tables, read back from its folder."""

    def __init__(self, folder):
        self.folder = folder
        features = json.loads((folder / "places.geojson").read_bytes())["features"]
        self.places = pl.DataFrame([f["properties"] for f in features], infer_schema_length=None)
        self.shapes = {
            f["properties"]["place"]: shapely.geometry.shape(f["geometry"]) for f in features
        }

    def __getitem__(self, table):
        return pl.read_parquet(self.folder / f"{table}.parquet")

    def visits(self, kind):
        minutes = (pl.col("end") - pl.col("start")).dt.total_seconds() / 60
        return self["truth/visits"].filter(kind=kind).with_columns(minutes=minutes)

    def during(self, log, spans):
        """The rows of a log that fall within a visitor's spans, with the spans' columns."""
        rows = log.sort("time").join_asof(
            spans.sort("start"),
            left_on="time",
            right_on="start",
            by="visitor",
            check_sortedness=False,
        )
        return rows.filter(pl.col("time") <= pl.col("end"))

    def outside_sensors(self):
        walls = self.shapes["boundary-0"]
        return [s for s, x, y, _ in self["sensors"].rows() if not shapely.contains_xy(walls, x, y)]


@pytest.fixture(scope="session")
def mall(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mall")
    simulate(folder, format="parquet")
    return Mall(folder)
