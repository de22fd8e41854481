"""The recommender: fit, predict, save and load."""

import json
import os
from dataclasses import replace
from typing import Any, Self

import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.io.paths import as_path
from footfall.io.sheet import Source
from footfall.kernels import Ints
from footfall.options import VisitOptions, one_of, parsed, whole_number
from footfall.recommend.live import Live
from footfall.recommend.memory import Memory
from footfall.recommend.options import METHODS, RecommendOptions
from footfall.recommend.predictions import predictions
from footfall.recommend.sources import TABLES, Log, read_log
from footfall.recommend.stored import index_of, read_live, write_memory
from footfall.recommend.training import remember, train
from footfall.store.folders import MODEL
from footfall.store.models import open_model
from footfall.venue.venue import Venue
from footfall.visits.activity import Activity
from footfall.wording import percent


class Recommender:
    """What suits each visitor's latest visit: items from interactions, or shops from stays.

    Each method takes a log, a folder of tables or an Activity, and as keywords the options and
    any of the tables items, places, sensors, visitors and links.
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
        return predictions(live, log, top)

    def forget(self, source: Source | Activity, **keywords: Any) -> Self:
        """Erase the visitors whose rows these are. The model holds no ids to find them by."""
        rows = self._read(source, keywords).rows(self.live.memory.catalogue)
        self._live = self.live.less(list(map(rows.of_visitor, range(len(rows.visitor_edges) - 1))))
        return self

    def _read(self, source: Source | Activity, keywords: dict[str, Any]) -> Log:
        # Options of training would have no effect, and so are refused.
        VisitOptions.of({name: value for name, value in keywords.items() if name not in TABLES})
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
        with MODEL.writing(as_path(folder), index) as draft:
            write_memory(self.live.memory, draft)
            if self._venue is not None:
                (draft / "venue.json").write_text(json.dumps(self._venue.to_json()))

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """From a model's folder, or from the analysis folder that holds it."""
        with open_model(as_path(folder), "recommend", "recommend") as (path, index):
            model = cls(index["method"])
            model._reading = dict(index["reading"])
            if model._reading["suggest"] == "shops":
                model._venue = Venue.from_json(json.loads((path / "venue.json").read_bytes()))
            model._live = read_live(path, index, model._venue)
        return model
