"""Matching queries to one venue's categories and tenants."""

import numpy as np
import polars as pl

from footfall import progress
from footfall.options import SearchOptions
from footfall.semantics import links
from footfall.semantics.choice import open_encoder
from footfall.semantics.corrections import read_corrections
from footfall.semantics.encoder import Reading, softmax
from footfall.semantics.graph import Matrix
from footfall.semantics.shops import with_categories
from footfall.semantics.supply import Supply
from footfall.semantics.taxonomy import graph_with
from footfall.semantics.tenants import Tenants
from footfall.semantics.text import LONGEST, key, tidy, words

_QUERIES_A_STEP = 1_000
REMEMBERED = 20_000  # answers, beyond those of the latest call
_FITTING = 0.1  # the score of a category that has to do with a query
_CERTAIN = 0.99
_BY_NAME = 0.2  # the share of a score that is the likeness of the category's own name
_ANSWERS = {
    "category": pl.String,
    "score": pl.Float64,
    "shopping": pl.Float64,
    "offered": pl.Float64,
    "topic": pl.String,
    "department": pl.String,
    "place": pl.String,
}


class Matcher:
    """The latest answers are kept in memory, so that a query is not encoded at each call.

    `places` has place, name and category. With `may_fall_back`, a model that cannot be had gives
    way to TF-IDF, and `fallback` says so in a sentence.
    """

    def __init__(
        self, places: pl.DataFrame, options: SearchOptions, *, may_fall_back: bool = False
    ) -> None:
        self.places = places
        corrections = read_corrections(options.category_links)
        given = places["category"].cast(pl.String).drop_nulls().unique().sort().to_list()
        graph = graph_with(options.taxonomy or [], given)
        self._encoder, self.fallback = open_encoder(options.encoder, graph, may_fall_back)
        self.encoder_name = self._encoder.name
        self._shops = with_categories(places, corrections, self._encoder)
        self.categories: list[str] = self._shops["category"].drop_nulls().unique().sort().to_list()
        made = [
            corrections.applied(category, links.link(category, self._encoder), graph)
            for category in self.categories
        ]
        self.links = pl.DataFrame(
            [
                (category, links.describe(link.strengths, graph), link.source)
                for category, link in zip(self.categories, made, strict=True)
            ],
            dict.fromkeys(("category", "topics", "source"), pl.String),
            orient="row",
        )
        self._supply = Supply(made, self._encoder)
        self._tenants = Tenants(self._shops["name"].to_list(), self._encoder)
        self._names = self._encoder.read([tidy(name) for name in self.categories]).vectors
        columns = {name: column for column, name in enumerate(self.categories)}
        self._shop_columns = [columns.get(name) for name in self._shops["category"]]
        self._called = {key(name): column for name, column in columns.items() if key(name)}
        # Row 0 answers an empty query.
        self._rows = {"": 0}
        self._answers = pl.DataFrame([{"score": 0.0, "shopping": 0.0, "offered": 0.0}], _ANSWERS)
        self._similarities: Matrix = np.zeros((1, len(self.categories)), np.float32)

    @property
    def shops(self) -> pl.DataFrame:
        """Place, category, topics, and the category's source: given, from its name, corrected."""
        topics = self.links.select("category", "topics")
        shops = self._shops.join(topics, on="category", how="left", maintain_order="left")
        return shops.select("place", "category", "topics", "source")

    def match(self, queries: pl.Series) -> pl.DataFrame:
        """Query, category, score, shopping, offered, topic, department and place, in order."""
        rows = self._rows_of(queries)
        return self._answers[rows].select(queries.cast(pl.String).alias("query"), pl.all())

    def similarities(self, queries: pl.Series) -> np.ndarray:
        """Queries by `categories`, from 0 to 1."""
        rows = self._rows_of(queries)
        return self._similarities.take(rows.to_numpy(), axis=0)

    def _rows_of(self, queries: pl.Series) -> pl.Series:
        typed = queries.cast(pl.String).fill_null("").str.strip_chars().str.head(LONGEST)
        distinct = typed.unique(maintain_order=True)
        texts = [tidy(query) for query in distinct]
        if new := [text for text in dict.fromkeys(texts) if text not in self._rows]:
            if len(self._rows) > REMEMBERED:
                self._keep_only([*list(self._rows)[-REMEMBERED // 2 :], *texts])
            self._learn(new)
        rows = pl.Series([self._rows[text] for text in texts], dtype=pl.UInt32)
        return typed.replace_strict(distinct, rows, return_dtype=pl.UInt32) if texts else rows

    def _keep_only(self, texts: list[str]) -> None:
        kept = [text for text in dict.fromkeys(["", *texts]) if text in self._rows]
        rows = [self._rows[text] for text in kept]
        self._answers, self._similarities = self._answers[rows], self._similarities[rows]
        self._rows = {text: row for row, text in enumerate(kept)}

    def _learn(self, texts: list[str]) -> None:
        parts = [(self._answers, self._similarities)]
        for first in range(0, len(texts), _QUERIES_A_STEP):
            progress.step("Matching searches", first, len(texts))
            parts.append(self._answer(texts[first : first + _QUERIES_A_STEP]))
        self._answers = pl.concat([answers for answers, _ in parts], rechunk=True)
        self._similarities = np.concatenate([similarities for _, similarities in parts])
        self._rows.update({text: row for row, text in enumerate(texts, len(self._rows))})

    def _answer(self, texts: list[str]) -> tuple[pl.DataFrame, Matrix]:
        graph, reading = self._encoder.graph, self._encoder.read(texts)
        similarities = self._similarities_of(reading)
        shopping = reading.shopping.astype(float)
        offered = softmax(reading.votes[:, graph.is_shopping]) @ self._supply.has[graph.is_shopping]
        tenants = list(map(self._tenant, texts, similarities, shopping))
        for row, (text, tenant) in enumerate(zip(texts, tenants, strict=True)):
            column = self._called.get(words(text))
            if tenant is not None:
                column, shopping[row], offered[row] = self._shop_columns[tenant], _CERTAIN, 1
            if column is not None:
                similarities[row, column] = offered[row] = 1
        topics = [
            graph.topics[best] if closeness[best] > 0 else None
            for best, closeness in zip(reading.votes.argmax(axis=1), reading.closeness, strict=True)
        ]
        answers = {
            "category": [
                self.categories[row.argmax()] if len(row) else None for row in similarities
            ],
            "score": similarities.max(axis=1, initial=0).astype(float).round(4),
            "shopping": shopping.round(5),
            "offered": offered.round(4),
            "topic": [topic and topic.name for topic in topics],
            "department": [topic and topic.department.name for topic in topics],
            "place": self._shops["place"].gather(pl.Series(tenants, dtype=pl.UInt32)),
        }
        return pl.DataFrame(answers, _ANSWERS), similarities

    def _tenant(self, text: str, similarities: Matrix, shopping: float) -> int | None:
        def fits(tenant: int) -> bool:
            column = self._shop_columns[tenant]
            return shopping >= 0.5 and (column is None or bool(similarities[column] >= _FITTING))

        return self._tenants.named(text, fits)

    def _similarities_of(self, reading: Reading) -> Matrix:
        """The share of the vote that each category serves, less if nothing in the graph is near.

        Its own name tells "Sushi bar" from "Noodle bar", where both serve the same topics.
        """
        served = softmax(reading.votes) @ self._supply.serves
        by_name = np.clip(reading.vectors @ self._names.T, 0, 1)
        served += 1e-3 * by_name * (served.max(axis=1, keepdims=True, initial=0) + 1e-30)
        known = np.sqrt(reading.closeness.max(axis=1, keepdims=True))
        return np.asarray(
            np.minimum(served * known * (1 - _BY_NAME + _BY_NAME * by_name), _CERTAIN)
        )
