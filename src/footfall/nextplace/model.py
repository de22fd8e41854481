"""The next-place model: fit, predict, save and load."""

import os
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.io.paths import as_path
from footfall.io.sheet import Source
from footfall.nextplace.answers import Answerer, in_slices, wishes_of
from footfall.nextplace.histories import Histories
from footfall.nextplace.live import LiveNextPlace
from footfall.nextplace.method import Method, method_named
from footfall.nextplace.options import METHODS
from footfall.nextplace.reading import read_log
from footfall.nextplace.setting import Setting
from footfall.nextplace.steps import Queries
from footfall.options import one_of, parsed, whole_number
from footfall.store.folders import MODEL
from footfall.store.models import open_model
from footfall.visits.activity import Activity

if TYPE_CHECKING:
    from footfall.nextplace.ranker.method import Ranker

_TASK = "next place"


class NextPlace:
    """Predicts where each visitor goes next.

    The model holds everyone's statistics and no visitor's id. A visitor's own past is read from
    the log given to `predict`, so new rows count at once, and a new visitor gets everyone's habits.
    """

    def __init__(self, method: str = METHODS[0]) -> None:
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

    @cached_property
    def live(self) -> LiveNextPlace:
        """For one visitor at a time."""
        return LiveNextPlace(*self.fitted)

    def fit(self, presence: Source | Activity, **keywords: Any) -> Self:
        """The keywords are options, and the tables places, sensors, searches, links and parties."""
        kind = method_named(self.method)
        activity, clues, options = read_log(presence, keywords)
        if activity.routes.is_empty():
            raise InputError("The log has no stays inside the venue to learn from.")
        setting, steps = Setting.with_steps(activity, clues, options)
        del activity
        progress.step("Training next place")
        lesson = setting.lesson(steps, options)
        self._fitted = setting, kind.learn(lesson)
        vars(self).pop("live", None)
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
        reasons: bool = False,
        **keywords: Any,
    ) -> pl.DataFrame:
        """visitor, rank, place, score: after each visitor's last row.

        With `at`, or `requests` (visitor, time), at those times, from the rows that began before.
        The other keywords are options, and the tables searches, links and parties.
        """
        (setting, method), top = self.fitted, parsed("top", top, whole_number)
        if reasons:
            self._ranker("--reasons")
        histories = Histories(presence, setting, keywords, at)
        venue = histories.venue
        wishes = wishes_of(venue, only_new, category, radius)
        answerer, answers = Answerer(method, setting.ground_of(venue)), []
        for asked, steps, queries in histories.batches():
            query, place, score, why = answerer.best(steps, queries, wishes, top, reasons)
            rank = np.arange(len(query)) - np.searchsorted(query, query) + 1
            ids = venue.places["place"].gather(place)
            table = asked[query].with_columns(rank=rank, place=ids, score=score)
            if reasons:
                table = table.with_columns(reasons=pl.Series(why.tolist(), dtype=pl.String))
            answers.append(table)
        return pl.concat(answers)

    def rest_of_visit(self, presence: Source, *, steps: int = 5, **keywords: Any) -> pl.DataFrame:
        """visitor, step, place, probability, dwell, leaving: the likely path after each last row.

        `leaving` is the chance that the visit ends instead of that step. The keywords are options,
        and the tables searches, links and parties.
        """
        from footfall.nextplace.ranker.rest import COLUMNS, foresee

        ranker, most = self._ranker("The rest of a visit"), parsed("steps", steps, whole_number)
        if keywords.get("requests") is not None:
            raise InputError("The rest of a visit follows each visitor's last row: no requests.")
        histories = Histories(presence, self.fitted[0], keywords)
        ground, paths = self.fitted[0].ground_of(histories.venue), []
        for asked, taken, queries in histories.batches():

            def work(few: Queries, low: int) -> pl.DataFrame:
                columns = foresee(ranker, ground, taken, few, most)  # noqa: B023
                path = pl.DataFrame(columns, COLUMNS, orient="col", nan_to_null=True)
                return path.with_columns(pl.col("query") + low)

            path = pl.concat(in_slices(work, queries)).sort("query", "step")
            place = histories.venue.places["place"].gather(path["place"])
            path = path.with_columns(pl.col("dwell").round(), place=place)
            paths.append(asked[path["query"]].hstack(path.drop("query")))
        return pl.concat(paths)

    def _ranker(self, wanted: str) -> "Ranker":
        from footfall.nextplace.ranker.method import Ranker

        if not isinstance(method := self.fitted[1], Ranker):
            raise InputError(
                f"{wanted} needs the ranker, and this model is {self.method}. Train one."
            )
        return method

    def save(self, folder: str | os.PathLike[str]) -> None:
        setting, method = self.fitted
        index = {"task": _TASK, "method": self.method, **setting.index}
        with MODEL.writing(as_path(folder), index) as draft:
            setting.save(draft)
            method.save(draft)

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """From a model's folder, or from the analysis folder that holds it."""
        with open_model(as_path(folder), _TASK, "next") as (path, index):
            setting, name = Setting.load(path, index), one_of(*METHODS)(index["method"])
            method = method_named(name).load(path, setting.ground, setting.category_codes)
        return cls.of(name, setting, method)
