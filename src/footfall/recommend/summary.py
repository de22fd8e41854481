"""From each case's scores to means with 95% intervals."""

import numpy as np
import polars as pl

from footfall.recommend.catalogue import Catalogue

_Z = 1.96
_RESAMPLES = 200


def summarised(scores: pl.DataFrame, by: list[str], top: int, catalogue: Catalogue) -> pl.DataFrame:
    """Each case is another visitor's and counts once, so intervals are over visitors."""
    names = {name: f"{name}@{top}" for name in ("recall", "precision", "ndcg")}
    measures = [end for name in names for end in _interval(pl.col(name), names[name], name, 1)]
    if scores["mae"].count():
        measures += _interval(pl.col("mae"), "mae", "mae")
        measures += [end.sqrt() for end in _interval(pl.col("mse"), "rmse", "rmse")]
    if "auto" in scores["method"]:
        autos = pl.col("recall").filter(method="auto").first().over("visitor")
        scores = scores.with_columns(behind=autos - pl.col("recall"))
        measures += _interval(pl.col("behind"), "behind_auto", "behind_auto", 1, least=-1)
    table = scores.group_by(by).agg(*measures, "items", cases=pl.len().cast(pl.Int64)).sort(by)
    columns = [f"coverage@{top}", "coverage_low", "coverage_high"]
    covered = [_coverage(lists, int(catalogue.is_offered.sum())) for lists in table["items"]]
    table = table.drop("items").hstack(pl.DataFrame(covered, columns, orient="row"))
    ends = pl.selectors.ends_with("_low", "_high")
    first = pl.selectors.by_name(*by, "cases", *names.values(), columns[0])
    table = table.select(first, ~first & ~ends, ends)
    return table.with_columns(pl.col(pl.Enum).cast(pl.String))


def _interval(
    values: pl.Expr, name: str, stem: str, most: float | None = None, least: float = 0
) -> list[pl.Expr]:
    mean, error = values.mean(), _Z * values.std() / values.count().sqrt()
    ends = {"low": mean - error, "high": mean + error}
    return [
        mean.alias(name),
        *(at.clip(least, most).alias(f"{stem}_{e}") for e, at in ends.items()),
    ]


def _coverage(lists: pl.Series, offered: int) -> tuple[float, float, float]:
    """The share of the items on offer that some list holds.

    A resample holds fewer distinct lists and so covers less, so only its spread is used.
    """
    case = np.repeat(np.arange(len(lists)), lists.list.len())
    distinct, item = np.unique(lists.explode(empty_as_null=False).to_numpy(), return_inverse=True)
    drawn = np.random.default_rng(0).poisson(size=(_RESAMPLES, len(lists))) > 0
    error = _Z * np.std([np.count_nonzero(np.bincount(item[each[case]])) for each in drawn])
    low, high = np.clip([len(distinct) - error, len(distinct) + error], 0, offered).tolist()
    return len(distinct) / offered, low / offered, high / offered
