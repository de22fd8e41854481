"""All that is known of each visit's intent: its searches, its time by category, its label."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import polars as pl

from footfall import progress
from footfall.inputs import VISIT_TABLES, Inputs, gather_sources, read_inputs
from footfall.intent.offer import Offer
from footfall.intent.stock import judged_queries
from footfall.io.folder import read_settings
from footfall.io.sheet import Source
from footfall.options import IntentOptions, SearchOptions
from footfall.tables import SECOND
from footfall.venue.venue import Venue
from footfall.visits.activity import Activity
from footfall.visits.attendance import Attendance
from footfall.visits.counts import visits_by_day
from footfall.visits.events import with_visits
from footfall.visits.find import build_activity

# "Boots" and "boots " are one query, also when counting who typed it.
PLAIN_QUERY = pl.col("query").str.to_lowercase().str.replace_all(r"\s+", " ")
_TABLES = ("places", "sensors", "searches", "labels", "links", "visitors")
_COMPLETE_PLACES = 3
_MATCHING_WEIGHT = 0.3  # of a sensor's cell, for a stay there to be one at that category
_NO_SEARCHES = pl.Schema(
    {"time": pl.Int64(), "query": pl.String(), "visit": pl.Int64(), "person": pl.Int64()}
)


def read_evidence(
    source: Source,
    keywords: Mapping[str, Any],
    defaults: Mapping[str, Any] | None = None,
    venue: Venue | None = None,
) -> "Evidence":
    """`keywords` are tables and options. `defaults` and `venue` are a model's, and give way."""
    tables = {name: keywords.get(name) for name in _TABLES}
    options = {name: value for name, value in keywords.items() if name not in _TABLES}
    chosen = IntentOptions.of(options, {**(defaults or {}), **read_settings(source)})
    sources = gather_sources(source, tables, wanted=(*VISIT_TABLES, "searches", "labels"))
    known = None if {"places", "sensors"} & sources.keys() else venue
    inputs = read_inputs(sources, chosen, needs_zone=True, venue=known)
    activity = build_activity(inputs, chosen)
    return Evidence(Wishes(inputs, activity, chosen), activity, chosen.complete_visits)


class Wishes:
    """Everyone's searches and labels, each with its visit, and what the venue has to offer."""

    def __init__(
        self,
        inputs: Inputs,
        activity: Attendance,
        options: SearchOptions,
        offer: Offer | None = None,
    ) -> None:
        progress.step("Matching searches")
        self.options = options
        self.offer = offer or Offer(activity.venue, options, visits_by_day(activity)["day"])
        searches = _NO_SEARCHES.to_frame()
        if "searches" in inputs.tables:
            searches = with_visits("searches", inputs, activity)
        searches = searches.with_columns(PLAIN_QUERY).sort("time", "query", "person")
        queries = judged_queries(searches["query"].unique().sort(), self.offer)
        self.searches = searches.join(queries, on="query", maintain_order="left")
        if 2 * (placed := searches["visit"].count()) < searches.height:
            progress.note(
                f"Only {placed:,} of {searches.height:,} searches fall in a visit. "
                "If they are logged by login and not by device, add --links."
            )
        self.labels = pl.DataFrame(schema={"visit": pl.Int64, "intentful": pl.Boolean})
        self.has_labels = "labels" in inputs.tables and inputs.tables["labels"].rows.height > 0
        if self.has_labels:
            labels = with_visits("labels", inputs, activity)
            inputs.tables["labels"].counts.drop("during no visit", labels["visit"].null_count())
            self.labels = (
                labels.drop_nulls("visit").group_by("visit").agg(pl.col("intentful").any())
            )


class Evidence:
    """The wishes and stays of an activity's visits, which may be a part of everyone's."""

    def __init__(self, wishes: Wishes, activity: Activity, complete_only: bool = False) -> None:
        self.activity, self.options, self.offer = activity, wishes.options, wishes.offer
        self.searches, self.labels = wishes.searches, wishes.labels
        self.has_labels = wishes.has_labels
        self.features: dict[tuple[str, ...], pl.DataFrame] = {}  # kept by `visit_features`
        self.visits = _complete(activity) if complete_only else activity.counted_visits

    def by_visit(self, table: pl.DataFrame) -> pl.DataFrame:
        """A table with at most one row a visit, lined up with `visits`."""
        return self.visits.select("visit").join(
            table, on="visit", how="left", maintain_order="left"
        )

    @cached_property
    def stays(self) -> pl.DataFrame:
        """visit, start, category, weight, dwell: stays at places that stand for a category."""
        stays = self.activity.counted_stays.select("visitor", "visit", "place", "start", "dwell")
        return stays.join(self.offer.weights, on="place", maintain_order="left")

    @cached_property
    def matching_stays(self) -> pl.DataFrame:
        return self.stays.filter(pl.col("weight") >= _MATCHING_WEIGHT)

    @cached_property
    def time_by_category(self) -> pl.DataFrame:
        """visit, category, seconds, share. Where no dwell was measured, shares are of stays."""
        amount = pl.col("dwell").fill_null(1)
        whole = self.activity.counted_stays.group_by("visit").agg(whole=amount.sum())
        spent = self.stays.group_by("visit", "category").agg(
            seconds=(pl.col("dwell") * pl.col("weight")).sum(),
            share=(amount * pl.col("weight")).sum(),
        )
        return (
            spent.join(whole, on="visit")
            .with_columns(pl.col("share") / pl.col("whole"))
            .drop("whole")
        )

    @cached_property
    def placed_searches(self) -> pl.DataFrame:
        """Searches made in or before a visit, with whether a stay at a matching shop `followed`."""
        # A stay under way counts if a minute of it is left.
        until = pl.col("start") + (pl.col("dwell").fill_null(0) - 60).clip(0) * SECOND
        latest = self.matching_stays.group_by("visit", "category").agg(latest=until.max())
        searches = self.searches.join(
            self.visits.select("visit"), on="visit", how="semi", maintain_order="left"
        )
        searches = searches.join(
            latest, on=["visit", "category"], how="left", maintain_order="left"
        )
        return searches.with_columns(
            followed=(pl.col("latest") >= pl.col("time")).fill_null(False)
        ).drop("latest")

    @cached_property
    def best_search(self) -> pl.DataFrame:
        """For each visit, the search most likely to be for something here; null if it made none."""
        return self.by_visit(best_first(self.placed_searches).unique("visit", keep="first"))

    @cached_property
    def main_category(self) -> pl.DataFrame:
        """For each visit, the category that had most of its time."""
        ranked = self.time_by_category.sort("share", "category", descending=[True, False])
        return self.by_visit(ranked.unique("visit", keep="first"))


def best_first(searches: pl.DataFrame) -> pl.DataFrame:
    return searches.sort("wanted", "shopping", descending=True, maintain_order=True)


def _complete(activity: Activity) -> pl.DataFrame:
    """Over three or more places and, where entrances are known, from entrance to entrance."""
    heard = activity.heard.filter(
        ~activity.venue.is_kind("outside")[activity.heard["place"].to_numpy()]
    )
    long = (
        heard.group_by("visit")
        .agg(pl.col("place").n_unique())
        .filter(pl.col("place") >= _COMPLETE_PLACES)
    )
    visits = activity.counted_visits.join(long, on="visit", how="semi", maintain_order="left")
    if activity.venue.is_kind("entrance").any():
        visits = visits.drop_nulls(["entrance", "exit"])
    progress.note(f"{visits.height:,} of {activity.counted_visits.height:,} visits are complete.")
    return visits
