"""The thresholds that visits and stays follow, and their defaults from the log's sampling."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from footfall import progress
from footfall.options import StayOptions
from footfall.tables import HOUR, LOGS, SECOND
from footfall.tracks.tracks import Sampling
from footfall.wording import duration

USUAL_GAP = 1800.0
APP_USERS = "app users"  # the unit where interactions alone make the visits
_MISSED_FIXES = 4  # steps of silence that regular sampling may have within a visit
_SLOWEST_SAMPLING = 3 * HOUR
_SAMPLE = 500_000


@dataclass(frozen=True)
class Rules:
    """Seconds and metres. The last three are set only where stops are detected."""

    checkins: bool
    visit_gap: float
    min_stay: float
    staff_hours: float  # 0 where staff are not looked for
    stop_radius: float | None = None
    stop_time: float | None = None
    spot_size: float | None = None

    @property
    def unit(self) -> str:
        """What one visitor is."""
        if self.checkins:
            return "accounts"
        return "devices" if self.stop_radius is None else "tracks"


def unit_of(manifest: Mapping[str, Any]) -> str:
    """What one visitor of an analysis is."""
    return (
        APP_USERS if manifest["rows"].keys().isdisjoint(LOGS) else Rules(**manifest["rules"]).unit
    )


def choose_visit_gap(log: pl.DataFrame, options: StayOptions) -> float:
    if options.visit_gap is not None:
        return options.visit_gap
    gap, why = USUAL_GAP, "the default"
    has_ends = "end" in log.columns and 2 * log["end"].count() > log.height
    same_visitor = pl.col("visitor").to_physical().diff() == 0
    steps = log.head(_SAMPLE).select(pl.col("time").diff().filter(same_visitor))["time"].to_numpy()
    steps = steps[steps > 0]
    if options.checkins and len(same_day := steps[steps < 12 * HOUR]) >= 100:
        needed = np.quantile(same_day, 0.75) / SECOND
        reason = "three quarters of same-day check-ins follow within it"
    elif not has_ends and not options.checkins and is_regular(steps):
        needed = _MISSED_FIXES * np.median(steps) / SECOND
        reason = f"rows come about every {duration(needed / _MISSED_FIXES)}"
    else:
        needed, reason = 0, why
    if needed > gap:
        gap, why = math.ceil(needed / 600) * 600.0, reason
    progress.note(f"Visit gap: {duration(gap)} ({why}). Set it with --visit-gap.")
    return gap


def is_regular(steps: np.ndarray) -> bool:
    """Whether rows come on a beat, so that a step is sampling and not an absence."""
    if len(steps) < 10 or (usual := np.median(steps)) > _SLOWEST_SAMPLING:
        return False
    return bool(np.mean((usual / 2 <= steps) & (steps <= 2 * usual)) >= 0.5)


def with_stop_rules(rules: Rules, sampling: Sampling, options: StayOptions) -> Rules:
    radius = options.stop_radius or _round_up(
        max(2.0, 4 * min(sampling.noise, 50), min(sampling.extent / 200, 200))
    )
    time = max(options.min_stay, 2 * sampling.step)
    size = _round_up(max(3 * radius, sampling.extent / 100))
    progress.note(
        f"A stop is {duration(time)} or more within {radius:g} m. "
        "Set these with --min-stay and --stop-radius."
    )
    return replace(rules, stop_radius=radius, stop_time=time, spot_size=size)


def _round_up(value: float) -> float:
    """
    >>> [_round_up(v) for v in (2, 2.1, 6, 130)]
    [2.0, 3.0, 10.0, 200.0]
    """
    decade = 10.0 ** math.floor(math.log10(value))
    return next(step * decade for step in (1, 2, 3, 5, 10) if step * decade >= value)
