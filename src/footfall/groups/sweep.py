"""How the groups depend on the thresholds."""

from typing import Any

import polars as pl

from footfall.groups.candidates import TooManyPairsError
from footfall.groups.guidance import choose_limits, in_whole_ticks
from footfall.groups.mining import Groups
from footfall.groups.motion import read_motion
from footfall.groups.search import TooManyGroupsError
from footfall.io.sheet import Source
from footfall.tables import SECOND

_FACTORS = (0.5, 0.7, 1, 1.4, 2)
_THRESHOLDS = dict.fromkeys(("max_distance", "min_duration", "min_weight"), pl.Float64)
_FIGURES = dict.fromkeys(("pairs", "groups", "visitors", "largest"), pl.Int64)


def sweep_groups(log: Source, *, places: Source | None = None, **options: Any) -> pl.DataFrame:
    """Each threshold from half to twice its value, the others held. Null means too many to list."""
    motion, chosen = read_motion(log, places, options)
    usual, rows, figures = choose_limits(motion, chosen), [], {}
    for name in list(_THRESHOLDS)[motion.tracks is None :]:
        changed = (usual._replace(**{name: getattr(usual, name) * factor}) for factor in _FACTORS)
        for limits in dict.fromkeys(
            each._replace(
                min_duration=in_whole_ticks(each.min_duration, motion.tick),
                min_weight=min(1, each.min_weight),
            )
            for each in changed
        ):
            if limits not in figures:
                try:
                    figures[limits] = _figures(Groups(motion, chosen, limits))
                except (TooManyGroupsError, TooManyPairsError):
                    figures[limits] = (None,) * len(_FIGURES)
            thresholds = limits.max_distance, limits.min_duration / SECOND, limits.min_weight
            rows.append((name, *(round(value, 9) for value in thresholds), *figures[limits]))
    return pl.DataFrame(rows, {"varied": pl.String} | _THRESHOLDS | _FIGURES, orient="row")


def _figures(groups: Groups) -> tuple[int | None, ...]:
    sizes = groups.members.group_by("group").len()["len"].to_numpy()
    return (
        groups.pairs.height,
        len(sizes),
        groups.members["visitor"].n_unique(),
        int(sizes.max(initial=0)),
    )
