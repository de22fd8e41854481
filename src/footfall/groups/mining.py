"""Exact valid groups."""

import os
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from footfall import progress
from footfall.groups import network
from footfall.groups.graph import Test, build_graph
from footfall.groups.guidance import choose_limits
from footfall.groups.motion import Motion, read_motion
from footfall.groups.pairs import Limits, mine_pairs
from footfall.groups.search import Found, close_intervals, search
from footfall.io.paths import as_path
from footfall.io.sheet import Source
from footfall.kernels import ranges
from footfall.options import GroupOptions
from footfall.tables import SECOND


def find_groups(log: Source, *, places: Source | None = None, **options: Any) -> pl.DataFrame:
    """group, visitor, weight: the valid groups of a positions or presence log, heaviest first."""
    return mine_groups(log, places=places, **options).members


def mine_groups(log: Source, *, places: Source | None = None, **options: Any) -> "Groups":
    """Like `find_groups`, with the groups' intervals, pairs and communities too."""
    motion, chosen = read_motion(log, places, options)
    return Groups(motion, chosen, choose_limits(motion, chosen))


def numbered(found: Found) -> pl.DataFrame:
    """found, group, track, score: numbered by score and then members, whatever found them."""
    which, _ = ranges(found.edges[:-1], found.edges[1:])
    rows = pl.DataFrame(
        {"found": which, "track": found.members, "score": found.score[which].round(12)}
    )
    groups = rows.sort("found", "track").group_by("found").agg("track", pl.col("score").first())
    groups = groups.sort("score", "track", descending=[True, False])
    return groups.with_columns(group=pl.int_range(1, pl.len() + 1)).explode("track")


class Groups:
    """Mined groups. Each table is made when it is first asked for."""

    def __init__(self, motion: Motion, options: GroupOptions, limits: Limits) -> None:
        progress.step("Mining pairs")
        self._pairs = mine_pairs(motion.pieces, limits, options.pruning, motion.tick)
        self._ids, self._clock, self._limits = motion.ids.alias("visitor"), motion.clock, limits
        self._graph = build_graph(self._pairs, len(motion.ids))
        self._test = Test.whole_log(limits.min_duration, limits.min_weight, limits.span)
        progress.step("Growing groups")
        self._found = search(self._graph, self._test, options)
        self._rows = numbered(self._found)

    def __repr__(self) -> str:
        return f"Groups({len(self._found.score):,} groups from {len(self._pairs.first):,} pairs)"

    @property
    def thresholds(self) -> dict[str, float]:
        """Those given or chosen, in metres and seconds."""
        distance, duration, weight, _ = self._limits
        return {"max_distance": distance, "min_duration": duration / SECOND, "min_weight": weight}

    @cached_property
    def members(self) -> pl.DataFrame:
        """group, visitor, weight."""
        return self._rows.select("group", self._ids.gather(self._rows["track"]), weight="score")

    @cached_property
    def intervals(self) -> pl.DataFrame:
        """group, start, end: when each group was close for long enough."""
        edges, bounds = close_intervals(self._graph, self._test, self._found)
        groups = self._rows.unique("group", maintain_order=True)
        found = groups["found"].to_numpy()
        which, row = ranges(edges[found], edges[found + 1])
        start, end = bounds[row].round().astype(np.int64).T + self._pairs.origin
        table = pl.DataFrame({"group": groups["group"].gather(which), "start": start, "end": end})
        return table.with_columns(self._clock.typed(pl.col("start", "end")))

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """visitor, other, weight, close (seconds): every valid pair, once."""
        pairs, ids = self._pairs, self._ids
        columns = {"other": ids.gather(pairs.second), "weight": pairs.weight.round(12)}
        return pl.DataFrame(
            {"visitor": ids.gather(pairs.first), **columns, "close": pairs.close_time / SECOND}
        )

    def communities(self, min_shared: int = 1) -> pl.DataFrame:
        """community, visitor, groups: groups merged wherever they share 1 member, or 2."""
        return network.communities(self.members, min_shared)

    def write_graphml(self, path: str | os.PathLike[str]) -> None:
        """The companion network: visitors with their community, and valid pairs as edges."""
        network.write_graphml(self.pairs, self.communities(), as_path(path))
