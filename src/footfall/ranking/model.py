"""The ranking model: fit, predict, save and load."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import msgspec
import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.io.folder import read_settings
from footfall.io.paths import as_path
from footfall.io.sheet import Source
from footfall.options import ReadOptions, moment, parsed, whole_number
from footfall.ranking.context import column_named
from footfall.ranking.features import Recipe
from footfall.ranking.live import INTERCEPT, LiveRanker
from footfall.ranking.logs import COMPANIONS, read_logs, read_training_logs
from footfall.ranking.predictions import predictions
from footfall.ranking.weights import Weights
from footfall.store.folders import MODEL
from footfall.store.models import open_model
from footfall.visits.calendar import parse_moment
from footfall.wording import listed, quoted


class Ranking:
    """What an app should show first, from the context, the visit so far and the visitor's past.

    `fit` and `predict` take interactions or a folder of tables, and as keywords the options and
    any of the tables presence, searches and links.
    """

    def __init__(self, live: LiveRanker | None = None) -> None:
        self._live = live

    @property
    def live(self) -> LiveRanker:
        """The model for one request at a time."""
        if self._live is None:
            raise InputError("This model has not been trained. Call fit, or Ranking.load.")
        return self._live

    @property
    def weights(self) -> pl.DataFrame:
        """item, feature, weight."""
        weights = self.live.weights
        features = pl.DataFrame({"feature": [*weights.features, INTERCEPT]})
        table = pl.DataFrame({"item": weights.items}).join(
            features, how="cross", maintain_order="left_right"
        )
        return table.with_columns(weight=weights.matrix.T.ravel())

    def fit(self, source: Source, **keywords: Any) -> Self:
        # Imported here, so that predicting does not wait for SciPy.
        from footfall.ranking.cases import prepare
        from footfall.ranking.training import train

        logs, options = read_training_logs(source, keywords)
        recipe, cases = prepare(logs, options.context, options.visit_gap)
        self._live = LiveRanker(recipe, train(cases))
        return self

    def predict(
        self,
        source: Source,
        *,
        top: int = 10,
        given: Mapping[str, Any] | None = None,
        at: Any = None,
        explain: bool = False,
        **keywords: Any,
    ) -> pl.DataFrame:
        """visitor, rank, item, score: after each visitor's last row, or `at` a time.

        `given` is context for all, over that of each visitor's latest clicks. With `explain`,
        an item has a row for each term of its logit.
        """
        recipe, top = self.live.recipe, parsed("top", top, whole_number)
        columns = [column.name for column in recipe.columns]
        context = {column_named(k, columns, "--given"): v for k, v in (given or {}).items()}
        tables = {name: keywords.pop(name, None) for name in COMPANIONS}
        options = ReadOptions.of(keywords, read_settings(source))
        options = replace(options, timezone=options.timezone or recipe.timezone)
        logs = read_logs(source, tables, options)
        if missing := [quoted(c) for c in columns if c not in (*logs.columns, *context)]:
            progress.note(f"Ranking without {listed(missing)}, which the interactions lack.")
        if at is not None:
            at = parse_moment("at", moment(at), options, logs.clock)
            logs = logs.where(pl.col("time") < at)
        on_this_clock = msgspec.structs.replace(
            recipe, timezone=recipe.timezone or logs.clock.zone, is_dated=not logs.clock.elapsed
        )
        ranker = LiveRanker(on_this_clock, self.live.weights)
        return predictions(ranker, logs, context, at, top, explain)

    def save(self, folder: str | os.PathLike[str]) -> None:
        index = {"task": "ranking", "features": msgspec.to_builtins(self.live.recipe)}
        with MODEL.writing(as_path(folder), index) as draft:
            self.live.weights.write(draft)

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """From a model's folder, or from the analysis folder that holds it."""
        with open_model(as_path(folder), "ranking", "rank") as (path, index):
            return cls(LiveRanker(msgspec.convert(index["features"], Recipe), Weights.read(path)))
