"""Parties from whichever evidence a log has."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from footfall import progress
from footfall.groups.parties.echoes import Noise
from footfall.groups.parties.links import Links, join_links
from footfall.groups.parties.periods import find_periods, rows_by_minute
from footfall.groups.parties.timing import Timing
from footfall.groups.parties.walking import walking_links
from footfall.io.sheet import Source
from footfall.kernels import ints, ranges, run_edges
from footfall.tables import ALWAYS
from footfall.tracks.tracks import as_tracks
from footfall.venue.projection import Projection
from footfall.visits import counts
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
    links = pl.concat([_within(_NO_LINKS, 0, 0), *_links(activity, settled)]).sort(
        "first", "second"
    )
    linked = ints(pl.concat([links["first"], links["second"]]).unique())
    visits = activity.visits_with("visit", linked, "visitor", "start", "end", "visit")
    number, start = ints(visits["visit"]), ints(visits["start"])
    first, second = (np.searchsorted(number, ints(links[side])) for side in ("first", "second"))
    earlier = np.minimum(start[first], start[second])
    own = (ints(links["since"]) <= earlier) & (earlier < ints(links["until"]))
    kept = Links(first[own], second[own], links["chance"].to_numpy()[own])
    party, confidence = join_links(kept, ints(visits["visitor"]))
    members = visits.with_columns(party=party, confidence=confidence.round(4))
    members = members.filter(pl.len().over("party") > 1)
    order = pl.struct(pl.col("start").min().over("party"), "party").rank("dense").cast(pl.Int64)
    return members.select(order.alias("party"), pl.exclude("party")).sort("party", "visitor")


def _links(activity: Attendance, settled: Settled | None) -> Iterator[pl.DataFrame]:
    activity.prepare([(rows_by_minute,), *counts.MEASURES])
    if counts.count_of(activity, what="visitors") < 2:
        return
    if settled is None:
        periods = list(find_periods(activity))
    else:
        yield _within(_as_links(settled.members), -ALWAYS, settled.until)
        periods = list(find_periods(activity, settled.until, settled.rows_from))
    spans, noise = [period.span for period in periods], None
    if len(periods) > 1 and "presence" in activity.row_counts:
        # Finding the noise costs as much as a period's links, so the first period stands for all.
        found = activity.over_rows(_noise, spans[:1])[0]
        noise = Noise(*found.row(0)) if found.height else None
    found_links = activity.over_rows(_likely_links, spans, activity.venue.projection, noise)
    for period, links in zip(periods, found_links, strict=True):
        yield _within(links, period.since, period.until)


def _within(links: pl.DataFrame, since: int, until: int) -> pl.DataFrame:
    """Marked with the times between which a link's earlier visit must begin."""
    return links.with_columns(since=pl.lit(since, pl.Int64), until=pl.lit(until, pl.Int64))


def _as_links(members: pl.DataFrame) -> pl.DataFrame:
    """Each member is linked to the first to arrive."""
    first = pl.col("visit").sort_by("start", "visit").first().over("party")
    chance = pl.col("confidence").clip(lower_bound=0.50001)  # it was over a half before rounding
    return members.select(first=first, second="visit", chance=chance)


def _by_arrival(rows: pl.DataFrame, time: str, where: str) -> pl.DataFrame:
    """Visits in an order that owes nothing to their ids, or parties would vary with the key."""
    edges, times = run_edges(ints(rows["visit"])), ints(rows[time])
    first, last = edges[:-1], edges[1:] - 1
    route = np.add.reduceat(rows[where].to_numpy(), first)
    order = np.lexsort((route, last - first, times[last], times[first]))
    return rows[pl.Series(ranges(first[order], last[order] + 1)[1], dtype=pl.UInt32)]


def _timing(logged: Logged) -> Timing:
    return Timing(_by_arrival(logged.presence, "start", "place"))


def _noise(logged: Logged) -> pl.DataFrame:
    found = [_timing(logged).likeliest_noise()] if logged.presence.height else []
    return pl.DataFrame(found, Noise._fields, orient="row")


def _likely_links(
    logged: Logged, projection: Projection | None, noise: Noise | None
) -> pl.DataFrame:
    """With both logs, either may link a pair."""
    found = []
    if (fixes := logged.fixes) is not None and fixes.height:
        fixes = _by_arrival(fixes, "time", "x")
        tracks = as_tracks(fixes, projection, by="visit")
        visit = ints(fixes["visit"])[tracks.edges[:-1]]
        first, second, chance = walking_links(tracks)
        found.append(Links(visit[first], visit[second], chance))
    if logged.presence.height:
        found.append(_timing(logged).links(noise))
    frames = (pl.DataFrame(links._asdict(), _NO_LINKS.schema) for links in found)
    return pl.concat([_NO_LINKS, *frames]).filter(pl.col("chance") > 0.5)
