"""Each visit's probability of intent, with its category, reason and shops."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.intent.evidence import Evidence
from footfall.intent.features import ALL, MOVEMENT, main_categories, matrix, visit_features
from footfall.intent.learners import chances, learner
from footfall.intent.stock import LACKING, NOT_SHOPPING, OFFERED, PRIVATE, UNKNOWN
from footfall.kernels import Floats

FEWEST_LABELS = 5  # of each answer
_FEWEST_SEARCHERS = 100  # visits, for searches to stand in for labels
_MOST_ROWS = 200_000
_PURPOSEFUL_SECONDS = 1200
_NOT_OFFERED = {
    NOT_SHOPPING: "which is not shopping",
    LACKING: "which the venue seems to lack",
    UNKNOWN: "which the venue may have",
    PRIVATE: "which the venue may have",
}


def labels_of(evidence: Evidence) -> pl.Series:
    return evidence.by_visit(evidence.labels)["intentful"]


def has_enough(labels: pl.Series) -> bool:
    return min(labels.sum(), (~labels).sum()) >= FEWEST_LABELS


def has_usable_labels(evidence: Evidence) -> bool:
    is_enough = has_enough(labels_of(evidence))
    if evidence.has_labels and not is_enough:
        progress.note("There are too few labels of each kind to learn from, so they are not used.")
    return is_enough


def require_enough(labels: pl.Series) -> None:
    if not has_enough(labels):
        raise InputError(
            f"{labels.sum()} visits are labelled yes and {(~labels).sum()} no, and "
            f"{FEWEST_LABELS} of each are needed. A label's visitor and time must fall in a visit: "
            "see footfall intent sheet."
        )


def thinned(rows: np.ndarray) -> np.ndarray:
    return rows[:: 1 + len(rows) // _MOST_ROWS]


@dataclass
class Judge:
    """`searched` judges visits that searched, and `silent` those that did not.

    Two are needed since labels are mostly of searchers: one model would learn that a visit with
    no searches has no intent. Either is None where there was nothing to learn it from.
    """

    categories: list[str]
    searched: Any = None
    silent: Any = None

    @classmethod
    def fit(cls, evidence: Evidence, method: str, use_labels: bool) -> Self:
        progress.step("Learning intent")
        judge = cls(main_categories(evidence))
        wanted = evidence.best_search["wanted"]
        if use_labels:
            labels = labels_of(evidence)
            require_enough(labels)
            rows = thinned(labels.is_not_null().arg_true().to_numpy())
            features, answers = (
                visit_features(evidence, judge.categories)[rows],
                labels[rows].to_numpy(),
            )
            judge.silent = learner(method)().fit(matrix(features, MOVEMENT), answers)
            if has_enough(labels.filter(wanted.is_not_null())):
                judge.searched = learner(method)().fit(matrix(features, ALL), answers)
        elif wanted.count() >= _FEWEST_SEARCHERS:
            rows = thinned(wanted.is_not_null().arg_true().to_numpy())
            features = visit_features(evidence, judge.categories)[rows]
            judge.silent = learner("boosting")().fit(
                matrix(features, MOVEMENT), wanted[rows].to_numpy()
            )
        return judge

    def probabilities(self, evidence: Evidence) -> Floats:
        wanted = evidence.best_search["wanted"]
        did_search = wanted.is_not_null().to_numpy()
        focus = evidence.main_category["seconds"].fill_null(0).to_numpy() / _PURPOSEFUL_SECONDS
        probability = np.where(did_search, wanted.to_numpy(), 0.25 + 0.5 * np.minimum(focus, 1))
        for model, rows, kinds in (
            (self.searched, did_search, ALL),
            (self.silent, ~did_search, MOVEMENT),
        ):
            if model is not None and rows.any():
                features = visit_features(evidence, self.categories, kinds)
                probability[rows] = chances(model, features.to_numpy()[rows])
        return probability

    def verdicts(self, evidence: Evidence) -> pl.DataFrame:
        """visitor (code), visit, probability, category, reason, shops, start, searched."""
        search, main = evidence.best_search, evidence.main_category
        wants = pl.DataFrame(
            {
                "origin": _origins(evidence),
                "category": search["category"].fill_null(main["category"]),
                "tenant": search["tenant"],
                "day": evidence.visits["day"].to_physical(),
            }
        )
        return evidence.visits.select(
            "visitor",
            "visit",
            probability=self.probabilities(evidence).round(4),
            category=wants["category"],
            reason=reasons(search, main),
            shops=evidence.offer.nearest_shops(wants),
            start="start",
            searched=search["query"].is_not_null(),
        )


def _origins(evidence: Evidence) -> pl.Series:
    """Where each visitor was at their search, or else last; before any stay, at the first."""
    stays = evidence.activity.counted_stays.select("visit", "place", "start")
    stays = stays.join(
        evidence.best_search.select("visit", "time"), on="visit", maintain_order="left"
    )
    so_far = pl.col("place").filter((pl.col("start") <= pl.col("time")).fill_null(True))
    origins = stays.group_by("visit").agg(origin=so_far.last().fill_null(pl.col("place").first()))
    return evidence.by_visit(origins)["origin"]


def reasons(search: pl.DataFrame, main: pl.DataFrame) -> pl.Series:
    minutes = (pl.col("seconds") / 60).round().cast(pl.Int64)
    moved = (
        pl.when(pl.col("main").is_null())
        .then(pl.lit("no stay at a shop"))
        .when(pl.col("seconds") >= 60)
        .then(pl.format("{} min at {}", minutes, "main"))
        .otherwise(pl.format("mostly at {}", "main"))
    )
    about = (
        pl.when(pl.col("outcome") != OFFERED)
        .then(pl.col("outcome").replace(_NOT_OFFERED))
        .when("followed")
        .then(pl.format("and then went to {}", "category"))
        .otherwise(pl.format("which {} offers", "category"))
    )
    searched = pl.format('searched for "{}", {}', pl.col("query").str.head(100), about)
    both = search.with_columns(main=main["category"], seconds=main["seconds"])
    return both.select(reason=pl.coalesce(searched, pl.format("no search; {}", moved)))["reason"]
