"""Parties from whichever evidence a log has."""

from typing import Any

import numpy as np
import polars as pl

from footfall import progress
from footfall.groups.parties.links import Links, join_links
from footfall.groups.parties.timing import timing_links
from footfall.groups.parties.walking import walking_links
from footfall.io.sheet import Source
from footfall.kernels import ints
from footfall.tracks.tracks import as_tracks
from footfall.visits.activity import Activity
from footfall.visits.find import load_activity


def find_parties(
    log: Source | Activity,
    *,
    places: Source | None = None,
    sensors: Source | None = None,
    visitors: Source | None = None,
    **options: Any,
) -> pl.DataFrame:
    """party, visitor, start, end, visit, confidence: a row for each visit made in company."""
    given = {"places": places, "sensors": sensors, "visitors": visitors}
    activity = load_activity(log, given, options)
    return activity.decoded(coded_parties(activity))


def coded_parties(activity: Activity) -> pl.DataFrame:
    progress.step("Finding parties")
    visits = activity.counted_visits.select("visitor", "start", "end", "visit")
    number = ints(visits["visit"])
    visitor = np.full(number.max(initial=-1) + 1, -1)
    visitor[number] = ints(visits["visitor"])
    party, confidence = join_links(_links(activity), visitor)
    members = visits.with_columns(party=party[number], confidence=confidence[number].round(4))
    members = members.filter(pl.len().over("party") > 1)
    order = pl.struct(pl.col("start").min().over("party"), "party").rank("dense").cast(pl.Int64)
    return members.select(order.alias("party"), pl.exclude("party")).sort("party", "visitor")


def _links(activity: Activity) -> Links:
    """With both logs, either may link a pair."""
    none = np.empty(0, np.int64)
    found = [Links(none, none, np.empty(0))]
    if activity.fixes is not None and (fixes := activity.of_counted_visits(activity.fixes)).height:
        tracks = as_tracks(fixes, activity.venue.projection, by="visit")
        visit = ints(fixes["visit"])[tracks.edges[:-1]]
        first, second, chance = walking_links(tracks)
        found.append(Links(visit[first], visit[second], chance))
    if (rows := activity.of_counted_visits(activity.heard).filter(~pl.col("is_fix"))).height:
        found.append(timing_links(rows))
    return Links(*map(np.concatenate, zip(*found, strict=True)))
