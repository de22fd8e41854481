"""Calendar groups: those that are valid on most days of a pattern."""

import math
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.groups.graph import Test, build_graph
from footfall.groups.guidance import choose_limits
from footfall.groups.mining import numbered
from footfall.groups.motion import Motion, read_motion
from footfall.groups.pairs import Intervals, Pairs, mine_pairs
from footfall.groups.patterns import (
    FEWEST_DAYS,
    all_patterns,
    parse_pattern,
    pattern_text,
    selected,
)
from footfall.groups.pieces import Pieces
from footfall.groups.search import search
from footfall.io.sheet import Source
from footfall.kernels import Ints, frozen, ints, ranges, run_edges
from footfall.options import parsed, share
from footfall.tables import DAY
from footfall.visits.calendar import Calendar

_PERIOD = 2 * DAY  # days lie this far apart on the search's time line, so that none touch
_SCHEMA = pl.Schema(
    {
        "pattern": pl.String(),
        "group": pl.Int64(),
        "visitor": pl.String(),
        "match_ratio": pl.Float64(),
        "valid_days": pl.Int64(),
        "days": pl.Int64(),
    }
)


def find_calendar_groups(
    log: Source,
    *,
    pattern: str = "all",
    min_match_ratio: float = 0.7,
    places: Source | None = None,
    **options: Any,
) -> pl.DataFrame:
    """pattern, group, visitor, match_ratio, valid_days, days. `all` tries every pattern.

    Each local day is mined as a log of its own.
    """
    ratio = parsed("min_match_ratio", min_match_ratio, share)
    wanted = None if str(pattern).lower() == "all" else parsed("calendar", pattern, parse_pattern)
    motion, chosen = read_motion(log, places, options, needs_zone=True)
    if chosen.simplify is not None:
        raise InputError("--simplify would join days that --calendar keeps apart. Leave it out.")
    if motion.clock.elapsed:
        raise InputError("Calendar groups need dates, and the log's times are plain seconds.")
    days = list(_by_day(motion))
    dates = [day for day, _, _ in days]
    patterns = list(all_patterns(dates)) if wanted is None else [(wanted, selected(wanted, dates))]
    if not patterns or not patterns[0][1].any():
        what = f"no day of {pattern}" if wanted else f"fewer than {FEWEST_DAYS} days"
        raise InputError(f"The log covers {what}. Give --calendar a pattern of days that it has.")
    # Thresholds that were left out suit one day, so they come from the fullest.
    limits = choose_limits(max(days, key=lambda day: len(day[1].pieces.start))[1], chosen)
    spans = np.array(
        [max(1, day.span[1] - day.span[0]) * bool(limits.span) for _, day, _ in days], float
    )
    daily = []
    for done, (_, day, track) in enumerate(days):
        progress.step("Mining each day", done, len(days))
        pairs = mine_pairs(day.pieces, limits._replace(span=spans[done]), chosen.pruning, day.tick)
        daily.append(pairs._replace(first=track[pairs.first], second=track[pairs.second]))
    graph = build_graph(_on_one_time_line(daily), len(motion.ids))
    tables, groups = [_SCHEMA.to_frame()], 0
    for done, (each, is_chosen) in enumerate(patterns):
        progress.step("Matching patterns", done, len(patterns))
        count = int(is_chosen.sum())
        needed = float(math.ceil(ratio * count - 1e-9))
        test = Test(
            float(limits.min_duration), limits.min_weight, spans, is_chosen, float(_PERIOD), needed
        )
        rows = numbered(search(graph, test, chosen))
        table = rows.select(
            pattern=pl.lit(pattern_text(each)),
            group=pl.col("group") + groups,
            visitor=motion.ids.gather(rows["track"]),
            match_ratio=pl.col("score") / count,
            valid_days="score",
            days=count,
        )
        tables.append(table.cast(_SCHEMA))
        groups += rows["group"].n_unique()
    return pl.concat(tables)


def _by_day(motion: Motion) -> Iterator[tuple[date, Motion, Ints]]:
    """Each day that the log covers, its motion, and the whole log's number for each of its tracks.

    A stay over midnight is cut there. The way between two fixes on different days is untraced.
    """
    pieces, clock = motion.pieces, motion.clock
    first = last = ints(Calendar(clock).days(pl.Series(pieces.start)))
    if not pieces.moving:
        last = np.maximum(first, ints(Calendar(clock).days(pl.Series(pieces.end - 1))))
    piece, day = ranges(first, last + 1)
    order = np.argsort(day, kind="stable")
    piece, day = piece[order], day[order]
    edges = run_edges(day)
    numbers = day[edges[:-1]]
    walls = pl.DataFrame({"begins": numbers * DAY, "ends": (numbers + 1) * DAY})
    bounds = walls.select(
        clock.from_wall(pl.col(name)).alias(name) for name in walls.columns
    ).rows()
    for at, (when, (begins, ends)) in enumerate(
        zip(pl.Series(numbers).cast(pl.Date), bounds, strict=True)
    ):
        rows = piece[edges[at] : edges[at + 1]]
        track = np.searchsorted(pieces.edges, rows, "right") - 1
        start, end = np.maximum(pieces.start[rows], begins), np.minimum(pieces.end[rows], ends)
        if pieces.moving:
            end = np.where(end == ends, start, end)
        own = run_edges(track)
        columns = own, start, end, *(column[rows] for column in pieces[3:8])
        cut = Pieces._make([*map(frozen, columns), pieces.moving])
        yield (
            when,
            replace(motion, pieces=cut, span=(int(start.min()), int(end.max()))),
            track[own[:-1]],
        )


def _on_one_time_line(daily: list[Pairs]) -> Pairs:
    """One edge for each pair, with its intervals of all the days on which it is valid."""
    keys = np.concatenate([pairs.first << 32 | pairs.second for pairs in daily])
    distinct, pair = np.unique(keys, return_inverse=True)

    def merged(parts: list[Intervals]) -> Intervals:
        owner = np.repeat(pair, np.concatenate([np.diff(part.edges) for part in parts]))
        bounds = np.concatenate([part.bounds + day * _PERIOD for day, part in enumerate(parts)])
        edges = np.append(0, np.bincount(owner, minlength=len(distinct)).cumsum())
        return Intervals(edges, bounds[np.argsort(owner, kind="stable")])

    close, far = merged([pairs.close for pairs in daily]), merged([pairs.far for pairs in daily])
    unused = np.zeros(len(distinct))
    return Pairs(distinct >> 32, distinct & 0xFFFFFFFF, unused, unused, close, far, 0)
