"""One small mall, analysed up to a moment in its last afternoon, and a server over it."""

import shutil
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from helpers import dated, steady
from serving import Server, Workers

import footfall
from footfall.simulate import simulate

KINDS = {
    "presence": "presence",
    "positions": "position",
    "searches": "search",
    "interactions": "interaction",
}


class Mall:
    """`whole` has every row, `early` those before `cut`, and `results` is the analysis of those."""

    cut = datetime(2026, 3, 14, 14, tzinfo=ZoneInfo("Europe/Berlin"))

    def __init__(self, root):
        self.whole, self.early, self.results = root / "whole", root / "early", root / "results"
        self.served = root / "served"
        simulate(self.whole, visitors=700, days=13, seed=3, format="parquet")
        with (self.whole / "footfall.toml").open("a") as settings:
            settings.write('encoder = "tfidf"\n')
        shutil.copytree(self.whole, self.early)
        for name in (*KINDS, "labels"):
            self.table(name).filter(pl.col("time") < self.cut).write_parquet(
                self.early / f"{name}.parquet"
            )
        footfall.analyze(self.early, out=self.results)

    def table(self, name):
        return pl.read_parquet(self.whole / f"{name}.parquet")

    def events(self, since=timedelta(0)):
        """The rows that the analysis has not seen; with `since`, some that it has too."""
        return [
            {
                "type": kind,
                **{k: v.isoformat() if isinstance(v, datetime) else v for k, v in row.items()},
            }
            for name, kind in KINDS.items()
            for row in self.table(name).filter(pl.col("time") >= self.cut - since).to_dicts()
        ]


@pytest.fixture(scope="session")
def mall(tmp_path_factory):
    return Mall(tmp_path_factory.mktemp("served"))


@pytest.fixture(scope="session")
def server(mall):
    """Shared, so a test keeps to visitors of its own. Over a copy, which erasing changes."""
    with Server(shutil.copytree(mall.results, mall.served), "--workers", 2) as running:
        yield running


@pytest.fixture(scope="session")
def plain_log():
    """Wall-clock times, and no other table."""
    rows = [
        (visitor, day, hour + step / 4, minutes, place)
        for visitor, day, hour, minutes, _ in steady(3)
        for step, place in enumerate(["books", "cafe", "shoes"])
    ]
    return dated(*rows)


@pytest.fixture(scope="session")
def plain_analysis(plain_log, tmp_path_factory):
    out = tmp_path_factory.mktemp("plain") / "results"
    return footfall.analyze(plain_log, out=out, timezone="Europe/Berlin").folder


@pytest.fixture
def plain(plain_analysis, tmp_path):
    """A copy, with no database yet."""
    return shutil.copytree(plain_analysis, tmp_path / "results")


@pytest.fixture
def worker(plain):
    with Workers(plain) as made:
        yield made
