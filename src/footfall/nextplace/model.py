"""The next-place model: fit, predict, save and load."""

import os
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.io.sheet import Source
from footfall.nextplace.answers import Answerer, wishes_of
from footfall.nextplace.histories import Histories
from footfall.nextplace.method import Lesson, Method, method_named
from footfall.nextplace.options import METHODS
from footfall.nextplace.reading import read_log
from footfall.nextplace.setting import Setting
from footfall.options import one_of, parsed, whole_number
from footfall.store.folders import MODEL
from footfall.store.models import open_model
from footfall.visits.activity import Activity

_TASK = "next place"


class NextPlace:
    """Predicts where each visitor goes next.

    The model holds everyone's statistics and no visitor's id. A visitor's own past is read from
    the log given to `predict`, so new rows count at once, and a new visitor gets everyone's habits.
    """

    def __init__(self, method: str = "markov") -> None:
        self.method: str = parsed("method", method, one_of(*METHODS))
        self._fitted: tuple[Setting, Method] | None = None

    @classmethod
    def of(cls, name: str, setting: Setting, method: Method) -> Self:
        model = cls(name)
        model._fitted = setting, method
        return model

    @property
    def fitted(self) -> tuple[Setting, Method]:
        if self._fitted is None:
            raise InputError("This model has not been trained. Call fit, or NextPlace.load.")
        return self._fitted

    def fit(self, presence: Source | Activity, **keywords: Any) -> Self:
        """The keywords are options, and the tables places, sensors, searches, links and parties."""
        kind = method_named(self.method)
        activity, clues, options = read_log(presence, keywords)
        if activity.routes.is_empty():
            raise InputError("The log has no stays inside the venue to learn from.")
        setting, steps = Setting.with_steps(activity, clues, options)
        del activity
        progress.step("Training next place")
        lesson = Lesson(steps, setting.ground, len(setting.categories) + 1, options)
        self._fitted = setting, kind.learn(lesson)
        return self

    def predict(
        self,
        presence: Source,
        *,
        top: int = 10,
        at: Any = None,
        only_new: bool = False,
        category: str | list[str] | None = None,
        radius: float | None = None,
        **keywords: Any,
    ) -> pl.DataFrame:
        """visitor, rank, place, score: after each visitor's last row.

        With `at`, or `requests` (visitor, time), at those times, from the rows that began before.
        The other keywords are options, and the tables searches, links and parties.
        """
        (setting, method), top = self.fitted, parsed("top", top, whole_number)
        histories = Histories(presence, setting, keywords, at)
        venue = histories.venue
        wishes = wishes_of(venue, only_new, category, radius)
        answerer, answers = Answerer(method, setting.ground_of(venue)), []
        for asked, steps, queries in histories.batches():
            query, place, score = answerer.best(steps, queries, wishes, top)
            rank = np.arange(len(query)) - np.searchsorted(query, query) + 1
            ids = venue.places["place"].gather(place)
            answers.append(asked[query].with_columns(rank=rank, place=ids, score=score))
        return pl.concat(answers)

    def save(self, folder: str | os.PathLike[str]) -> None:
        setting, method = self.fitted
        index = {"task": _TASK, "method": self.method, **setting.index}
        with MODEL.writing(Path(folder), index) as draft:
            setting.save(draft)
            method.save(draft)

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """From a model's folder, or from the analysis folder that holds it."""
        with open_model(Path(folder), _TASK, "next") as (path, index):
            setting, name = Setting.load(path, index), index["method"]
            method = method_named(name).load(path, setting.ground, len(setting.categories) + 1)
        return cls.of(name, setting, method)
