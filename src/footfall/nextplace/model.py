"""The next-place model: fit, predict, save and load."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.io.sheet import Source
from footfall.nextplace.baselines import METHODS, Baseline, Counts, count_steps
from footfall.nextplace.histories import Histories
from footfall.nextplace.steps import as_steps
from footfall.options import one_of, parsed, whole_number
from footfall.store.folders import MODEL
from footfall.store.models import open_model
from footfall.venue.venue import Venue
from footfall.visits.activity import Activity
from footfall.visits.find import load_activity
from footfall.visits.rules import Rules

DEFAULT_METHOD = "markov"
_TASK = "next place"


@dataclass
class _Fitted:
    venue: Venue
    rules: Rules
    zone: str | None
    counts: Counts


class NextPlace:
    """Predicts where each visitor goes next: `markov`, `frequent` or `popular`.

    The model holds everyone's counts and no visitor's id. A visitor's own past is read from the
    log given to `predict`, so new rows count at once, and a new visitor gets everyone's habits.
    """

    def __init__(self, method: str = DEFAULT_METHOD) -> None:
        self.method: str = parsed("method", method, one_of(*METHODS))
        self._fitted: _Fitted | None = None

    def fit(
        self,
        presence: Source | Activity,
        *,
        places: Source | None = None,
        sensors: Source | None = None,
        **options: Any,
    ) -> Self:
        activity = load_activity(presence, {"places": places, "sensors": sensors}, options)
        if activity.routes.is_empty():
            raise InputError("The log has no stays inside the venue to learn from.")
        progress.step("Training next place")
        steps = as_steps(activity.routes, activity.rules.checkins)
        counts = count_steps(steps, np.ones(len(steps.time), bool), len(activity.venue))
        self._fitted = _Fitted(activity.venue, activity.rules, activity.calendar.clock.zone, counts)
        return self

    def predict(
        self, presence: Source, *, requests: Source | None = None, top: int = 10, **options: Any
    ) -> pl.DataFrame:
        """visitor, rank, place, score: after each visitor's last row.

        With `requests` (visitor, time), at each of those times, from the rows that began before.
        """
        fitted, top = self._state(), parsed("top", top, whole_number)
        histories = Histories(presence, requests, fitted.venue, fitted.rules, fitted.zone, options)
        venue = histories.venue
        baseline = Baseline(
            self.method, fitted.counts.widened(len(venue)), venue, fitted.rules.checkins
        )
        answers = []
        for asked, steps, queries in histories.batches():
            query, place, score = baseline.top(steps, queries, top)
            rank = np.arange(len(query)) - np.searchsorted(query, query) + 1
            ids = venue.places["place"].gather(place)
            answers.append(asked[query].with_columns(rank=rank, place=ids, score=score))
        return pl.concat(answers)

    def save(self, folder: str | os.PathLike[str]) -> None:
        fitted = self._state()
        index = {"task": _TASK, "method": self.method, "timezone": fitted.zone}
        with MODEL.writing(Path(folder), index | {"rules": asdict(fitted.rules)}) as draft:
            (draft / "venue.json").write_text(json.dumps(fitted.venue.to_json()))
            np.savez(draft / "counts.npz", allow_pickle=False, **fitted.counts._asdict())

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """From a model's folder, or from the analysis folder that holds it."""
        with open_model(Path(folder), _TASK, "next") as (path, index):
            model = cls(index["method"])
            venue = Venue.from_json(json.loads((path / "venue.json").read_bytes()))
            with np.load(path / "counts.npz", allow_pickle=False) as saved:
                counts = Counts(**{name: saved[name].astype(np.int64) for name in saved})
            counts.check(len(venue))
            model._fitted = _Fitted(venue, Rules(**index["rules"]), index["timezone"], counts)
        return model

    def _state(self) -> _Fitted:
        if self._fitted is None:
            raise InputError("This model has not been trained. Call fit, or NextPlace.load.")
        return self._fitted
