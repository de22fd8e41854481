"""The intent model: fit, predict, save and load."""

import json
import os
from typing import Any, Self

import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.intent.evidence import Evidence, read_evidence
from footfall.intent.judge import Judge, has_usable_labels
from footfall.intent.learners import METHODS, learner
from footfall.intent.live import LiveIntent
from footfall.intent.sheet import labelling_sheet
from footfall.io.paths import as_path
from footfall.io.sheet import Source
from footfall.options import SearchOptions, one_of, parsed, whole_number
from footfall.semantics.settings import portable
from footfall.store.folders import MODEL
from footfall.store.models import open_model
from footfall.venue.venue import Venue
from footfall.visits.calendar import Calendar
from footfall.visits.rules import Rules


class Intent:
    """Which visits mean to buy. `predict` needs no `fit`: it then learns from what it gets.

    Each method takes a log or a folder of tables, and as keywords the options and any of the
    tables places, sensors, searches, labels, links and visitors.
    """

    def __init__(self, method: str = "boosting") -> None:
        self.method: str = parsed("method", method, one_of(*METHODS))
        self._judge: Judge | None = None
        self._venue: Venue | None = None
        self._settings: dict[str, Any] = {}
        self._encoder: str | None = None

    def fit(self, source: Source, **keywords: Any) -> Self:
        """From labels if there are any, and otherwise from the visits that searched."""
        return self.train(read_evidence(source, keywords), keywords.get("labels") is not None)

    def train(self, evidence: Evidence, were_labels_named: bool) -> Self:
        """As `fit_evidence`, but what was asked for and cannot be learned is an error."""
        use_labels = evidence.has_labels or were_labels_named or self.method != "boosting"
        self.fit_evidence(evidence, use_labels)
        if self._judge is None or self._judge.silent is None:
            raise InputError(
                "There is nothing to learn from: no labels, and too few visits that searched. "
                "footfall intent predict needs no model, and footfall intent sheet starts labels."
            )
        return self

    def fit_evidence(self, evidence: Evidence, use_labels: bool) -> Self:
        self._judge = Judge.fit(evidence, self.method, use_labels)
        activity, options = evidence.activity, evidence.options
        self._venue, self._encoder = activity.venue, evidence.offer.matcher.encoder_name
        rules = {
            name: getattr(activity.rules, name) for name in ("checkins", "visit_gap", "min_stay")
        }
        self._settings = rules | portable(options) | {"timezone": activity.calendar.clock.zone}
        return self

    def predict(self, source: Source, **keywords: Any) -> pl.DataFrame:
        """visitor, visit, probability, category, reason, shops, start, searched: a row a visit."""
        return self.predict_evidence(self._read(source, keywords))

    def predict_evidence(self, evidence: Evidence) -> pl.DataFrame:
        judge = self._judge or Judge.fit(evidence, self.method, has_usable_labels(evidence))
        return evidence.activity.decoded(judge.verdicts(evidence))

    def sheet(self, source: Source, *, top: int = 200, **keywords: Any) -> pl.DataFrame:
        """Unlabelled visits to label, the least certain first. Filled in, it is a labels table."""
        top, evidence = parsed("top", top, whole_number), self._read(source, keywords)
        return labelling_sheet(evidence, self.predict_evidence(evidence)["probability"], top)

    def live(self, calendar: Calendar, rules: Rules, days: pl.Series) -> LiveIntent:
        """The model for one visitor at a time, with the shops that were there on any of `days`."""
        judge, venue = self._trained()
        return LiveIntent(judge, venue, SearchOptions.of({}, self._settings), calendar, rules, days)

    def _trained(self) -> tuple[Judge, Venue]:
        if self._judge is None or self._venue is None:
            raise InputError("This model has not been trained. Call fit, or Intent.load.")
        return self._judge, self._venue

    def _read(self, source: Source, keywords: dict[str, Any]) -> Evidence:
        evidence = read_evidence(source, keywords, self._settings, self._venue)
        if self._encoder not in (None, encoder := evidence.offer.matcher.encoder_name):
            progress.note(
                f"The model learned with {self._encoder}, but searches now match by {encoder}."
            )
        return evidence

    def save(self, folder: str | os.PathLike[str]) -> None:
        judge, venue = self._trained()
        index: dict[str, Any] = {"task": "intent", "method": self.method, "encoder": self._encoder}
        index |= {"settings": self._settings, "categories": judge.categories}
        models = {"searched": judge.searched, "silent": judge.silent}
        with MODEL.writing(as_path(folder), index) as draft:
            (draft / "venue.json").write_text(json.dumps(venue.to_json()))
            saved = {name: model.to_json() for name, model in models.items() if model is not None}
            (draft / "classifiers.json").write_text(json.dumps(saved))

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """From a model's folder, or from the analysis folder that holds it."""
        with open_model(as_path(folder), "intent", "intent") as (path, index):
            model = cls(index["method"])
            saved = json.loads((path / "classifiers.json").read_bytes())
            loaded = {name: learner(model.method).from_json(each) for name, each in saved.items()}
            model._judge = Judge(list(index["categories"]), **loaded)
            model._venue = Venue.from_json(json.loads((path / "venue.json").read_bytes()))
            model._settings, model._encoder = dict(index["settings"]), index["encoder"]
        return model
