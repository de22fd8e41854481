"""One analysis, wholly in memory: once loaded, it needs nothing more from its folder."""

import hashlib
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import polars as pl

from footfall.analysis.folder import Analysis
from footfall.errors import InputError
from footfall.intent.model import Intent
from footfall.intent.offer import Offer
from footfall.io.clock import clock_of
from footfall.nextplace.model import NextPlace
from footfall.options import ReadOptions, SearchOptions, VisitOptions
from footfall.ranking.model import Ranking
from footfall.recommend.model import Recommender
from footfall.recommend.shops import is_shop
from footfall.report.privacy import with_labels
from footfall.server import page
from footfall.server.intake import Intake
from footfall.server.past import Past
from footfall.server.refusal import Refusal
from footfall.server.times import Times, machine_now
from footfall.server.withheld import Withheld, limits_of_places
from footfall.store.key import Hasher, scope_of
from footfall.tables import DAY, SECOND
from footfall.venue.venue import Venue
from footfall.visits.calendar import Calendar
from footfall.visits.rules import Rules

_Model = TypeVar("_Model")
_RECENT = 30 * DAY
_READING = ("column", "day_first", "month_first", "floor_name")  # these hold for events too
_SUPPLIED_BY = {
    "next place": "a presence or positions table with stays inside the venue",
    "recommendation": "an interactions table, or a presence table with stays at shops",
    "intent": "a searches table, or a labels table",
    "ranking": "an interactions table",
}


def _digest(facts: object) -> str:
    return hashlib.blake2s(repr(facts).encode(), digest_size=6).hexdigest()


def needed(model: _Model | None, kind: str) -> _Model:
    if model is None:
        remedy = f"Run footfall analyze with {_SUPPLIED_BY[kind]}."
        raise Refusal(404, f"This analysis has no {kind} model. {remedy}")
    return model


class Served:
    def __init__(self, folder: Path, hasher: Hasher, database: str) -> None:
        """`database` is the identity of the one that holds the live events."""
        analysis = Analysis(folder)
        self.manifest = manifest = analysis.manifest
        if manifest["key_fingerprint"] not in (None, hasher.key_fingerprint):
            raise InputError(f"{folder} was analysed with another key than this server has.")
        options, clock = manifest["options"], clock_of(manifest)
        reading = ReadOptions.of({name: options.get(name) for name in _READING})
        self.rules, self.times = Rules(**manifest["rules"]), Times(clock, reading)
        self.gap = round(self.rules.visit_gap * SECOND)
        hours = {name: options[name] for name in ("opening_hours", "day_start")}
        self.calendar = Calendar.of(clock, VisitOptions.of(hours))
        self.until = self.times.read(manifest["span"][1])
        fed_back = manifest.get("live") or {}
        self.is_fed_back = fed_back.get("database") == database
        self.analysed_through = fed_back["through"] if self.is_fed_back else 0
        self.venue_id = _digest([manifest["name"], scope_of(manifest)])

        def has(model: str) -> bool:
            return f"models/{model}/model.json" in manifest["files"]

        next_place = NextPlace.load(folder) if has("next") else None
        self.venue = next_place.fitted[0].venue if next_place else Venue()
        self.next = next_place.live if next_place else None
        self.is_shop = is_shop(self.venue)
        self.ranker = Ranking.load(folder).live if has("rank") else None
        self.recommender = Recommender.load(folder).live if has("recommend") else None
        self.withheld = self._withheld()
        self.intent = None
        if has("intent"):
            self.intent = Intent.load(folder).live(self.calendar, self.rules, self._days())
        self.past = Past(analysis, hasher)
        self.intake = Intake(hasher, self.times, reading, self.venue.projection is not None)
        self.labels = with_labels(self.venue.places).select(
            "place", "label", "category", "floor", pl.col("x", "y").round(2)
        )
        self.names: dict[str, str] = dict(
            self.venue.places.select("place", "name").drop_nulls().rows()
        )
        self.page = page.rendered(manifest, self.venue, self.labels, analysis["places"])
        self.edition = _digest(manifest)

    @cached_property
    def offer(self) -> Offer:
        """An analysis with no searches never fetched the language model, so nor does its server."""
        if self.intent is not None:
            return self.intent.offer
        return Offer(self.venue, SearchOptions(encoder="tfidf"), self._days())

    def moment(self, last_row: int | None, received: int) -> int:
        """The time that a visitor's answer is for, given their last row and when any last came.

        That is the last row's, as in a batch; but one who returns after a silence is here now.
        """
        machine = machine_now()
        if last_row is not None and machine - received <= self.gap:
            return last_row
        if self.times.clock.elapsed:
            return self.until if last_row is None else last_row
        now = self.times.of_instant(machine)
        if last_row is None:
            return now
        return max(now, last_row) if now - self.until <= _RECENT else last_row

    def today(self, last_row: int | None, received: int) -> int:
        """The time at which a tenant must be there to be suggested."""
        return max(self.until, self.moment(self.until if last_row is None else last_row, received))

    def _withheld(self) -> Withheld | None:
        if self.ranker is None:
            return None
        items = self.ranker.weights.items
        limits = limits_of_places(items, self.venue, self.times.clock)
        if self.next is None and self.recommender is not None:  # which alone kept the places
            limits = self.recommender.memory.catalogue.limits
        return withheld if (withheld := Withheld(items, limits)).is_any else None

    def _days(self) -> pl.Series:
        dated = (each for each in self.manifest["span"] if isinstance(each, str))
        return pl.Series([datetime.fromisoformat(each).date() for each in dated], dtype=pl.Date)
