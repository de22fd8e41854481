"""The physical, cyber, contextual and temporal features of each visit."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from footfall.intent.evidence import Evidence
from footfall.tables import DAY, HOUR

_MOST_CATEGORIES = 24
MOVEMENT, ALL = "movement", "all"
FEATURE_SETS = {
    "physical": ("physical",),
    "temporal": ("temporal",),
    MOVEMENT: ("physical", "temporal"),
    "cyber": ("cyber",),
    "contextual": ("contextual",),
    "physical+cyber": ("physical", "cyber"),
    ALL: ("physical", "cyber", "contextual", "temporal"),
}


def main_categories(evidence: Evidence) -> list[str]:
    """Those that get features of their own: a city has hundreds."""
    time = evidence.time_by_category.group_by("category").agg(pl.col("share").sum().round(6))
    return sorted(
        time.sort("share", "category", descending=True).head(_MOST_CATEGORIES)["category"]
    )


def visit_features(
    evidence: Evidence, categories: Sequence[str], feature_set: str = ALL
) -> pl.DataFrame:
    """A row for each of the evidence's visits, and columns named `kind: feature`."""
    tables = []
    for kind in FEATURE_SETS[feature_set]:
        if (key := (kind, *categories)) not in evidence.features:
            table = _KINDS[kind](evidence, categories)
            table.columns = [f"{kind}: {name}" for name in table.columns]
            evidence.features[key] = table
        tables.append(evidence.features[key])
    return pl.DataFrame([column for table in tables for column in table])


def matrix(features: pl.DataFrame, feature_set: str) -> np.ndarray:
    kinds = FEATURE_SETS[feature_set]
    return features.drop(name for name in features.columns if not name.startswith(kinds)).to_numpy()


def _spread(
    evidence: Evidence, table: pl.DataFrame, value: str, categories: Sequence[str], name: str
) -> pl.DataFrame:
    """From rows of visit, category and a value, a column for each category."""
    column = table["category"].cast(pl.Enum(categories), strict=False).to_physical().cast(pl.Int64)
    rows = evidence.visits.select("visit").with_row_index("row")
    cells = table.with_columns(column=column).drop_nulls("column").join(rows, on="visit")
    values = np.zeros((len(categories), rows.height), np.float32)
    values[cells["column"].to_numpy(), cells["row"].to_numpy()] = cells[value].to_numpy()
    return pl.DataFrame({f"{name} {category}": values[n] for n, category in enumerate(categories)})


def _beside(totals: pl.DataFrame, *spread: pl.DataFrame) -> pl.DataFrame:
    own = totals.drop("visit").cast(pl.Float32)
    return pl.DataFrame([column for table in (own, *spread) for column in table])


def _physical(evidence: Evidence, categories: Sequence[str]) -> pl.DataFrame:
    time = evidence.time_by_category
    route = evidence.activity.routes.group_by("visit").agg(
        stays=pl.len(), places=pl.col("place").n_unique(), longest_stay=pl.col("dwell").max()
    )
    shops = time.group_by("visit").agg(
        categories=pl.len(), share_in_shops=pl.col("share").sum(), main_share=pl.col("share").max()
    )
    totals = evidence.by_visit(route.join(shops, on="visit", how="left")).fill_null(0)
    totals = totals.with_columns(duration=evidence.visits["dwell"])
    return _beside(totals, _spread(evidence, time, "share", categories, "time at"))


def _cyber(evidence: Evidence, categories: Sequence[str]) -> pl.DataFrame:
    searches = evidence.placed_searches
    totals = searches.group_by("visit").agg(
        searches=pl.len(),
        queries=pl.col("query").n_unique(),
        words=pl.col("query").str.count_matches(" ").mean() + 1,
        most_shopping=pl.col("shopping").max(),
        mean_shopping=pl.col("shopping").mean(),
    )
    by_category = searches.group_by("visit", "category").agg(pl.col("shopping").sum())
    return _beside(
        evidence.by_visit(totals).fill_null(0),
        _spread(evidence, by_category, "shopping", categories, "searches for"),
    )


def _contextual(evidence: Evidence, categories: Sequence[str]) -> pl.DataFrame:
    """The similarity of a visit's searches to each category, and that times its time there."""
    searches, matcher = evidence.placed_searches, evidence.offer.matcher
    known = [category for category in categories if category in matcher.categories]
    queries = searches["query"].unique().sort()
    values = matcher.similarities(queries)[:, [matcher.categories.index(each) for each in known]]
    similar = pl.DataFrame(
        {
            "query": queries.gather(np.repeat(np.arange(len(queries)), len(known))),
            "category": pl.Series(known, dtype=pl.String).gather(
                np.tile(np.arange(len(known)), len(queries))
            ),
            "similarity": values.ravel(),
        }
    )
    pairs = searches.select("visit", "query").join(similar, on="query")
    pairs = pairs.group_by("visit", "category").agg(pl.col("similarity").max())
    pairs = pairs.join(evidence.time_by_category, on=["visit", "category"], how="left")
    pairs = pairs.with_columns(weighted=pl.col("similarity") * pl.col("share").fill_null(0))
    totals = searches.group_by("visit").agg(
        most_wanted=pl.col("wanted").max(),
        best_match=pl.col("score").max(),
        names_a_tenant=pl.col("tenant").is_not_null().any().cast(pl.Int8),
        followed=(pl.col("wanted") * pl.col("followed")).max(),
    )
    totals = totals.join(
        pairs.group_by("visit").agg(pl.col("weighted").sum()), on="visit", how="left"
    )
    return _beside(
        evidence.by_visit(totals).fill_null(0),
        _spread(evidence, pairs, "similarity", categories, "similarity to"),
        _spread(evidence, pairs, "weighted", categories, "similarity by time at"),
    )


def _temporal(evidence: Evidence, categories: Sequence[str]) -> pl.DataFrame:
    return evidence.visits.select(
        hour=pl.col("wall") % DAY / HOUR, weekday=pl.col("day").dt.weekday()
    ).cast(pl.Float32)


_KINDS = {"physical": _physical, "cyber": _cyber, "contextual": _contextual, "temporal": _temporal}
