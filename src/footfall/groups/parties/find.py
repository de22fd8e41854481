"""Parties from whichever evidence a log has."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from footfall import progress
from footfall.groups.parties.echoes import Noise
from footfall.groups.parties.links import Links, join_links
from footfall.groups.parties.periods import ALWAYS, find_periods
from footfall.groups.parties.timing import Timing
from footfall.groups.parties.walking import walking_links
from footfall.io.sheet import Source
from footfall.kernels import ints
from footfall.tracks.tracks import as_tracks
from footfall.venue.projection import Projection
from footfall.visits.activity import Activity
from footfall.visits.attendance import Attendance, Logged
from footfall.visits.find import load_activity

_NO_LINKS = pl.DataFrame(schema={"first": pl.Int64, "second": pl.Int64, "chance": pl.Float64})


class Settled(NamedTuple):
    """Parties that were found before, and hold for visits that begin before `until`."""

    members: pl.DataFrame  # party, visit, start, confidence
    until: int
    rows_from: int  # the rows of visits that begin earlier are not at hand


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


def coded_parties(activity: Attendance, settled: Settled | None = None) -> pl.DataFrame:
    progress.step("Finding parties")
    visits = activity.counted_visits.select("visitor", "start", "end", "visit")
    number = ints(visits["visit"])
    visitor = np.full(number.max(initial=-1) + 1, -1)
    visitor[number] = ints(visits["visitor"])
    links = pl.concat([_NO_LINKS, *_links(activity, settled)]).sort("first", "second")
    party, confidence = join_links(
        Links(*(column.to_numpy(writable=True) for column in links)), visitor
    )
    members = visits.with_columns(party=party[number], confidence=confidence[number].round(4))
    members = members.filter(pl.len().over("party") > 1)
    order = pl.struct(pl.col("start").min().over("party"), "party").rank("dense").cast(pl.Int64)
    return members.select(order.alias("party"), pl.exclude("party")).sort("party", "visitor")


def _links(activity: Attendance, settled: Settled | None) -> Iterator[pl.DataFrame]:
    if activity.counted_visits["visitor"].n_unique() < 2:
        return
    visits = activity.counted_visits.select("visit", "start", "rows")
    start = np.zeros(ints(visits["visit"]).max(initial=-1) + 1, np.int64)
    start[ints(visits["visit"])] = ints(visits["start"])

    def beginning(links: pl.DataFrame, since: int, until: int) -> pl.DataFrame:
        earlier = np.minimum(start[ints(links["first"])], start[ints(links["second"])])
        return links.filter((since <= earlier) & (earlier < until))

    if settled is not None:
        yield beginning(_as_links(settled.members), -ALWAYS, settled.until)
        visits = visits.filter(pl.col("start") >= settled.rows_from)
    periods = list(find_periods(visits, -ALWAYS if settled is None else settled.until))
    groups, noise, projection = [each.visits for each in periods], None, activity.venue.projection
    if len(periods) > 1 and "presence" in activity.row_counts:
        # Finding the noise costs as much as a period's links, so the first period stands for all.
        found = activity.over_rows(_noise, groups[:1])[0]
        noise = Noise(*found.row(0)) if found.height else None
    found_links = activity.over_rows(_likely_links, groups, projection, noise)
    for period, links in zip(periods, found_links, strict=True):
        yield beginning(links, period.since, period.until)


def _as_links(members: pl.DataFrame) -> pl.DataFrame:
    """Each member is linked to the first to arrive."""
    first = pl.col("visit").sort_by("start", "visit").first().over("party")
    chance = pl.col("confidence").clip(lower_bound=0.50001)  # it was over a half before rounding
    return members.select(first=first, second="visit", chance=chance)


def _noise(logged: Logged) -> pl.DataFrame:
    found = [Timing(logged.presence).likeliest_noise()] if logged.presence.height else []
    return pl.DataFrame(found, Noise._fields, orient="row")


def _likely_links(
    logged: Logged, projection: Projection | None, noise: Noise | None
) -> pl.DataFrame:
    """With both logs, either may link a pair."""
    found = []
    if (fixes := logged.fixes) is not None and fixes.height:
        tracks = as_tracks(fixes, projection, by="visit")
        visit = ints(fixes["visit"])[tracks.edges[:-1]]
        first, second, chance = walking_links(tracks)
        found.append(Links(visit[first], visit[second], chance))
    if logged.presence.height:
        found.append(Timing(logged.presence).links(noise))
    frames = (pl.DataFrame(links._asdict(), _NO_LINKS.schema) for links in found)
    return pl.concat([_NO_LINKS, *frames]).filter(pl.col("chance") > 0.5)
