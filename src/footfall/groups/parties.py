"""Parties: disjoint sets of visits that came together."""

from typing import Any

import numpy as np
import polars as pl

from footfall import progress
from footfall.groups.pairs import Limits, measure_pairs, mine_pairs
from footfall.groups.pieces import along_tracks, at_places
from footfall.io.sheet import Source
from footfall.kernels import Ints, ints, kernel, ranges
from footfall.tables import MINUTE, SECOND
from footfall.tracks.tracks import as_tracks, measure_sampling
from footfall.visits.activity import Activity
from footfall.visits.find import load_activity

_SIDE_BY_SIDE = 1.5  # metres
_CLOSE_SHARE = 0.7
_DOOR_DELAY = 2 * MINUTE


def find_parties(
    log: Source | Activity,
    *,
    places: Source | None = None,
    sensors: Source | None = None,
    visitors: Source | None = None,
    **options: Any,
) -> pl.DataFrame:
    """party, visitor, start, end, visit: a row for each visit that came with others."""
    given = {"places": places, "sensors": sensors, "visitors": visitors}
    activity = load_activity(log, given, options)
    return activity.decoded(coded_parties(activity))


def coded_parties(activity: Activity) -> pl.DataFrame:
    progress.step("Finding parties")
    visits = activity.counted_visits.select("visitor", "start", "end", "visit")
    first, second = _by_stays(activity) if activity.fixes is None else _by_positions(activity)
    party = _components(first, second, int(ints(visits["visit"]).max(initial=0)) + 1)
    members = visits.with_columns(party=party[ints(visits["visit"])]).filter(
        pl.len().over("party") > 1
    )
    order = pl.struct(pl.col("start").min().over("party"), "party").rank("dense").cast(pl.Int64)
    return members.select(order.alias("party"), *visits.columns).sort("party", "visitor")


def _by_positions(activity: Activity) -> tuple[Ints, Ints]:
    assert activity.fixes is not None
    fixes = activity.fixes.join(
        activity.counted_visits, on="visit", how="semi", maintain_order="left"
    )
    tracks = as_tracks(fixes, activity.venue.projection, by="visit")
    sampling = measure_sampling(tracks)
    step = round(sampling.step * SECOND)
    limits = Limits(_SIDE_BY_SIDE + 3 * sampling.noise, step, _CLOSE_SHARE)
    pairs = mine_pairs(along_tracks(tracks, 6 * step), limits)
    length = tracks.time[tracks.edges[1:] - 1] - tracks.time[tracks.edges[:-1]]
    for_most = 2 * pairs.close_time >= np.maximum(length[pairs.first], length[pairs.second])
    visit = ints(fixes["visit"])[tracks.edges[:-1]]
    return visit[pairs.first[for_most]], visit[pairs.second[for_most]]


def _by_stays(activity: Activity) -> tuple[Ints, Ints]:
    """Visits that arrive and leave together, and mostly share their places, of which several."""
    stays = activity.counted_stays.filter(pl.len().over("visit") > 1)
    pieces = at_places(stays, activity.venue.tree, by="visit")
    start, end = pieces.start[pieces.edges[:-1]], pieces.end[pieces.edges[1:] - 1]
    order = np.argsort(start)
    too_late = np.searchsorted(start[order], start[order] + _DOOR_DELAY, "right")
    first, second = (order[side] for side in ranges(np.arange(len(order)) + 1, too_late))
    leave_together = np.abs(end[first] - end[second]) <= _DOOR_DELAY
    first, second = first[leave_together], second[leave_together]
    limits = Limits(0, 0, _CLOSE_SHARE)
    pairs = measure_pairs(pieces, first, second, limits, (end - start)[first].astype(float))
    visit = ints(stays["visit"])[pieces.edges[:-1]]
    return visit[pairs.first], visit[pairs.second]


@kernel
def _components(first: Ints, second: Ints, count: int) -> Ints:
    root = np.arange(count)
    for pair in range(len(first)):
        a, b = first[pair], second[pair]
        while root[a] != a:
            a = root[a]
        while root[b] != b:
            b = root[b]
        root[max(a, b)] = min(a, b)
    for member in range(count):
        root[member] = root[root[member]]
    return root
