"""The venue and the rules that a model was trained with, and the steps that a log gives there."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from footfall import progress
from footfall.io.clock import Clock
from footfall.nextplace.ground import Ground, as_ground, main_categories
from footfall.nextplace.hints import Searches, as_hints, companion_hints
from footfall.nextplace.method import Lesson
from footfall.nextplace.options import NextPlaceOptions
from footfall.nextplace.steps import Hints, Steps, as_heard, as_steps
from footfall.options import SearchOptions
from footfall.semantics.settings import portable
from footfall.venue.venue import Venue
from footfall.visits.activity import Activity
from footfall.visits.events import by_device
from footfall.visits.routes import find_routes
from footfall.visits.rules import Rules

if TYPE_CHECKING:
    from footfall.semantics.matcher import Matcher

Clues = Mapping[str, pl.DataFrame]  # any of searches, links and parties, as they were read


@dataclass(frozen=True, eq=False)
class Setting:
    venue: Venue
    rules: Rules
    clock: Clock
    matching: dict[str, Any] | None = None  # the options for searches, if it learned from any

    @classmethod
    def with_steps(
        cls,
        activity: Activity,
        clues: Clues,
        options: SearchOptions,
        matcher: "Matcher | None" = None,
    ) -> tuple[Self, Steps]:
        setting = cls(activity.venue, activity.rules, activity.calendar.clock)
        if "searches" in clues and clues["searches"].height:
            searches = Searches(activity.venue, options, matcher)
            setting = replace(setting, venue=searches.venue, matching=portable(options))
            vars(setting)["searches"] = searches
        checkins = activity.rules.checkins
        routes = find_routes(activity.counted_stays, activity.venue, checkins, ways=True)
        steps = as_steps(routes, checkins, activity.calendar)
        hints = setting.hints(clues, activity.visitor_ids, lambda: steps)
        heard = as_heard(activity.heard, "place", activity.venue, checkins)
        return setting, steps._replace(hints=hints, heard=heard)

    @cached_property
    def categories(self) -> list[str]:
        return main_categories(self.venue)

    @cached_property
    def ground(self) -> Ground:
        return as_ground(self.venue, self.categories, self.rules.checkins)

    @property
    def category_codes(self) -> int:
        """With 0, for places that have none."""
        return len(self.categories) + 1

    def lesson(self, steps: Steps, options: NextPlaceOptions) -> Lesson:
        return Lesson(steps, self.ground, self.category_codes, options)

    def ground_of(self, venue: Venue) -> Ground:
        """For this venue, which may since have gained places."""
        if len(venue) == len(self.venue):
            return self.ground
        return as_ground(venue, self.categories, self.rules.checkins)

    @cached_property
    def searches(self) -> Searches:
        return Searches(self.venue, SearchOptions.of(self.matching or {}))

    def hints(self, clues: Clues, ids: pl.Series, all_steps: Callable[[], Steps]) -> Hints:
        parts = []
        if "searches" in clues and self.matching is not None:
            made = by_device(clues["searches"], clues.get("links"), ids, "time", "query")
            made = made.rename({"device": "visitor"}).drop_nulls().unique()
            parts.append(self.searches.hints(made, self.categories))
        elif "searches" in clues and clues["searches"].height:
            progress.note("The searches are not used, since the model learned without any.")
        if "parties" in clues:
            known = companion_hints(clues["parties"], ids, all_steps())
            # A reason must not tell one visitor of another's clinic.
            public = self.venue.places["sensitive"].not_().arg_true().cast(pl.Int64)
            parts.append(known.filter(pl.col("place").is_in(public.implode())))
        return as_hints(parts)

    @property
    def index(self) -> dict[str, Any]:
        """What goes in the model's index. The venue has a file of its own."""
        clock = {"timezone": self.clock.zone, "undated": self.clock.elapsed}
        return clock | {"rules": asdict(self.rules), "searches": self.matching}

    def save(self, folder: Path) -> None:
        (folder / "venue.json").write_text(json.dumps(self.venue.to_json()))

    @classmethod
    def load(cls, folder: Path, index: Mapping[str, Any]) -> Self:
        venue = Venue.from_json(json.loads((folder / "venue.json").read_bytes()))
        clock = Clock(index["timezone"], bool(index.get("undated")))
        return cls(venue, Rules(**index["rules"]), clock, index.get("searches"))
