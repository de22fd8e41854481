"""Rankings for a whole log, as a table, each made by the call that the server makes."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import polars as pl

from footfall.learning.chances import sigmoid
from footfall.ranking.live import LiveRanker
from footfall.ranking.logs import Logs
from footfall.ranking.replay import after_last_rows

_RANKING = {"person": pl.UInt32, "rank": pl.Int64, "item": pl.String, "score": pl.Float64}
_TERMS = dict.fromkeys(("logit", "uncalibrated"), pl.Float64) | {
    "feature": pl.String,
    "value": pl.Float64,
    "weight": pl.Float64,
}
_BATCH = 100_000


def predictions(
    ranker: LiveRanker,
    logs: Logs,
    context: Mapping[str, Any],
    at: int | None,
    top: int,
    explain: bool,
) -> pl.DataFrame:
    """For each id that clicked or searched. Linked ids get the same ranking."""

    def rows() -> Iterator[tuple[Any, ...]]:
        for person, last, visitor in after_last_rows(logs, ranker.recipe):
            features = ranker.features(visitor, context, last if at is None else at)
            logits = ranker.logits(features)
            for rank, (item, score) in enumerate(zip(*ranker.best(logits, top), strict=True), 1):
                row = (person, rank, ranker.weights.items[item], score)
                if explain:
                    sums = (float(logits[item]), float(sigmoid(logits[item])))
                    yield from ((*row, *sums, *t) for t in ranker.contributions(features, item))
                else:
                    yield row

    schema, source = _RANKING | (_TERMS if explain else {}), rows()
    parts = [pl.DataFrame(schema=schema)]
    while batch := list(islice(source, _BATCH)):
        parts.append(pl.DataFrame(batch, schema, orient="row"))
    table = pl.concat(parts)
    if explain:
        table = table.with_columns(contribution=pl.col("value") * pl.col("weight"))
    ids = pl.concat(
        log.select("visitor", "person").unique().sort("visitor").cast({"visitor": pl.String})
        for log in (logs.clicks, logs.searches)
    ).unique(maintain_order=True)
    return ids.join(table, "person", maintain_order="left_right").drop("person")
