"""The recommender: fit, predict, save and load."""

import json
import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any, Self

import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.io.sheet import Source
from footfall.kernels import Ints
from footfall.options import one_of, parsed, whole_number
from footfall.recommend.live import Live
from footfall.recommend.memory import Memory
from footfall.recommend.options import METHODS, RecommendOptions
from footfall.recommend.rows import Rows
from footfall.recommend.sources import Log, read_log
from footfall.recommend.stored import index_of, read_live, write_memory
from footfall.recommend.training import remember, train
from footfall.store.folders import MODEL
from footfall.store.models import open_model
from footfall.venue.venue import Venue
from footfall.visits.activity import Activity
from footfall.wording import percent

_COLUMNS = pl.Schema(
    {
        "visitor": pl.String(),
        "rank": pl.Int64(),
        "item": pl.String(),
        "score": pl.Float64(),
        "reason": pl.String(),
        "rating": pl.Float64(),
        "context": pl.String(),
    }
)
_BATCH = 2_000  # visitors whose answers are held as Python objects at once


class Recommender:
    """What suits each visitor's latest visit: items from interactions, or shops from stays.

    Each method takes a log, a folder of tables or an Activity, and as keywords the options and
    any of the tables items, places, sensors and visitors.
    """

    def __init__(self, method: str = "auto") -> None:
        self.method: str = parsed("method", method, one_of(*METHODS))
        self._live: Live | None = None
        self._reading: dict[str, Any] = {}
        self._venue: Venue | None = None

    @property
    def live(self) -> Live:
        """The model for one visitor at a time, without tables."""
        if self._live is None:
            raise InputError("This model has not been trained. Call fit, or Recommender.load.")
        return self._live

    @live.setter
    def live(self, live: Live) -> None:
        self._live = live

    @property
    def contexts(self) -> pl.DataFrame:
        """context, visits, visitors, share, strength, typical: a row for each context found."""
        return self.live.contexts.table(self.live.memory)

    def fit(self, source: Source | Activity, **keywords: Any) -> Self:
        log, options = read_log(source, keywords, RecommendOptions)
        return self.fit_memory(log, remember(log, log.rows(), options))

    def fit_memory(self, log: Log, memory: Memory, validation: Ints | None = None) -> Self:
        self._live = train(log, memory, self.method, validation)
        self._reading, self._venue = log.reading, log.venue
        return self

    def predict(self, source: Source | Activity, *, top: int = 10, **keywords: Any) -> pl.DataFrame:
        """visitor, rank, item, score, reason; and rating and context, where there are such.

        With `items`, or a folder that has them, items that are new since training join in.
        """
        top, log = parsed("top", top, whole_number), self._read(source, keywords)
        live, memory = self.live, self.live.memory
        if (catalogue := memory.catalogue.with_news(log.catalogue)) is not memory.catalogue:
            live = replace(live, memory=replace(memory, catalogue=catalogue))
        at, batches, rows = max(log.until, memory.trained_until), [], []
        visitors = len(log.visitor_ids) + len(log.idle)
        for done, (visitor, own) in enumerate(_each_visitor(log, live), 1):
            items, scores, reasons, ratings, context = live.answer(own, top, at)
            columns = zip_longest(items, scores, reasons, ratings or [])
            rows += [(visitor, rank, *row, context) for rank, row in enumerate(columns, 1)]
            if done % _BATCH == 0:
                progress.step("Suggesting", done, visitors)
                batches.append(pl.DataFrame(rows, _COLUMNS, orient="row"))
                rows = []
        absent = ["rating"] * (memory.scale is None) + ["context"] * (not live.contexts.names)
        return pl.concat([*batches, pl.DataFrame(rows, _COLUMNS, orient="row")]).drop(absent)

    def forget(self, source: Source | Activity, **keywords: Any) -> Self:
        """Erase the visitors whose rows these are. The model holds no ids to find them by."""
        log = self._read(source, keywords)
        self._live = self.live.less([rows for _, rows in _each_visitor(log, self.live)])
        return self

    def _read(self, source: Source | Activity, keywords: dict[str, Any]) -> Log:
        known = self.live.memory.catalogue.codes
        log, _ = read_log(source, keywords, RecommendOptions, self._reading, self._venue)
        unknown = len({*log.catalogue.met} - known.keys() - {*log.catalogue.facts["item"].unique()})
        if 2 * unknown > len(log.catalogue.met):
            progress.note(
                f"The model does not know {percent(unknown / len(log.catalogue.met))} of these "
                "items, so suggestions lean on what is popular. Describe them with --items."
            )
        return log

    def save(self, folder: str | os.PathLike[str]) -> None:
        index = {"task": "recommend", "reading": self._reading, **index_of(self.live)}
        with MODEL.writing(Path(folder), index) as draft:
            write_memory(self.live.memory, draft)
            if self._venue is not None:
                (draft / "venue.json").write_text(json.dumps(self._venue.to_json()))

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """From a model's folder, or from the analysis folder that holds it."""
        with open_model(Path(folder), "recommend", "recommend") as (path, index):
            model = cls(index["method"])
            model._reading = dict(index["reading"])
            if model._reading["suggest"] == "shops":
                model._venue = Venue.from_json(json.loads((path / "venue.json").read_bytes()))
            model._live = read_live(path, index, model._venue)
        return model


def _each_visitor(log: Log, live: Live) -> Iterator[tuple[str, Rows]]:
    rows = log.rows(live.memory.catalogue.codes_of(log.catalogue.met))
    ids, edges = log.visitor_ids, rows.visitor_edges
    for visitor, first, stop in zip(ids, edges[:-1].tolist(), edges[1:].tolist(), strict=True):
        yield visitor, rows.of_visits(first, stop)
    for visitor in log.idle:
        yield visitor, rows.of_visits(0, 0)
