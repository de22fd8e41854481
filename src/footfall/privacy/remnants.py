"""What a visitor leaves in an analysis under no id: their queries, and their visits in a model."""

import shutil
from pathlib import Path

import polars as pl

from footfall.intent.evidence import PLAIN_QUERY
from footfall.io.paths import copy
from footfall.privacy.holdings import Holdings
from footfall.recommend.model import Recommender
from footfall.store.history import History
from footfall.tables import SECOND

_MODEL = "models/recommend/"


def drop_queries(holdings: Holdings, searches: pl.DataFrame, rest: History, draft: Path) -> None:
    """Write the table of queries without those that nobody else has typed."""
    if "queries" not in holdings.index["tables"]:
        return
    others = rest.scan("searches").select(PLAIN_QUERY)
    theirs = searches.lazy().select(PLAIN_QUERY).join(others, "query", how="anti")
    with holdings.reading("queries") as rows, (draft / "queries.parquet").open("wb") as out:
        rows.join(theirs, "query", how="anti", maintain_order="left").sink_parquet(out)


def drop_visits(holdings: Holdings, theirs: dict[str, pl.DataFrame], draft: Path) -> list[str]:
    """Write the recommendation model without them. Gives its earlier files, if it has changed."""
    files = [name for name in holdings.files if name.startswith(_MODEL)]
    if not files or theirs.keys().isdisjoint(("interactions", "stays")):
        return []
    (folder := draft / _MODEL).mkdir(parents=True)
    for name in files:
        copy(holdings.folder / name, draft / name)
    model = Recommender.load(folder)
    for _, own in _as_trained(holdings, theirs, model.live.suggests).group_by("visitor"):
        model.live = model.live.without(own["time"].to_numpy(), own["item"].to_list())
    shutil.rmtree(folder)
    if len(model.live.memory.rows.item):
        model.save(folder)
    return files


def _as_trained(holdings: Holdings, theirs: dict[str, pl.DataFrame], suggests: str) -> pl.DataFrame:
    """visitor, time and item. Clicks go by the first login of their device, and stays by device."""
    if suggests == "shops" and "stays" in theirs:
        start = pl.col("start")
        time = (start * SECOND).round() if holdings.clock.elapsed else start.dt.epoch("us")
        return theirs["stays"].select("visitor", time=time.cast(pl.Int64), item="place")
    if suggests == "items" and "interactions" in theirs:
        clicks, logins = theirs["interactions"], holdings.links().unique("visitor", keep="first")
        owner = holdings.hashes(clicks["visitor"]).replace(logins["visitor"], logins["id"])
        return clicks.select("time", "item", visitor=owner)
    return pl.DataFrame(schema=["visitor", "time", "item"])
