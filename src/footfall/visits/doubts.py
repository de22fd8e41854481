"""Signs that the tables do not fit each other, or that the log is not what it is taken for."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from footfall.inputs import Inputs
from footfall.kernels import ints
from footfall.tables import HOUR, LOGS
from footfall.venue.venue import Venue, on_floor
from footfall.visits.rules import Rules
from footfall.visits.trace import Trace
from footfall.wording import percent

_NOTABLE_SHARE = 0.05
_UNKNOWN, _OFF_THE_PLAN = "at unknown places", "off the plan"


def misfits(trace: Trace, described: Venue) -> Counter[str]:
    """Each log's rows, and those of them that do not fit the venue as its tables describe it."""
    found = Counter(trace.runs.select(pl.col(LOGS).sum()).row(0, named=True))
    if len(described):
        is_unknown = (trace.heard["place"] >= len(described)) & ~trace.heard["is_fix"]
        found[_UNKNOWN] = int(is_unknown.sum())
    if trace.fixes is not None:
        found[_OFF_THE_PLAN] = _off_the_plan(trace.fixes, described.places["floor"])
    return found


def doubts(inputs: Inputs, rules: Rules, found: Mapping[str, int]) -> Iterator[str]:
    """Sentences that may be passed on. Of the logs, `inputs` need hold only the first rows."""
    if (rows := inputs.rows("presence")) is not None and rows.height:
        if (share := found.get(_UNKNOWN, 0) / found["presence"]) >= _NOTABLE_SHARE:
            yield (
                f"{percent(share)} of the log's rows name a place that no table "
                "describes, and count as inside. Check that the ids are written alike."
            )
        if not rules.checkins and _look_like_checkins(rows, rules.visit_gap):
            yield (
                "The rows have no ends and mostly lie hours apart. If they are check-ins, "
                "add --checkins: the time between two is not dwell."
            )
    if (fixes := inputs.rows("positions")) is not None and fixes.height:
        if (share := found.get(_OFF_THE_PLAN, 0) / found["positions"]) >= _NOTABLE_SHARE:
            yield (
                f"{percent(share)} of positions are on floors that have no places. "
                "Check that the floors are numbered alike."
            )
        if inputs.venue.projection is None and _look_like_degrees(fixes):
            yield (
                "All positions lie within a few metres. If x and y are degrees, "
                "add --column lon=x --column lat=y."
            )


def _look_like_checkins(rows: pl.DataFrame, visit_gap: float) -> bool:
    if "end" in rows.columns and rows["end"].count():
        return False
    rows = rows.head(100_000)
    steps = np.diff(ints(rows["time"]))[np.diff(ints(rows["visitor"])) == 0]
    return len(steps) >= 100 and bool(np.median(steps) > max(HOUR, visit_gap * 1e6))


def _off_the_plan(fixes: pl.DataFrame, floors: pl.Series) -> int:
    if "floor" not in fixes.columns or floors.count() == 0:
        return 0
    planned = ";".join(floors.drop_nulls().unique())
    counts = fixes["floor"].value_counts().rows()
    return sum(int(count) for floor, count in counts if not on_floor(planned, floor))


def _look_like_degrees(fixes: pl.DataFrame) -> bool:
    points = fixes.head(100_000).select("x", "y").to_numpy()
    in_range = (np.abs(points) <= [180, 90]).all() and np.abs(points).max() > 5
    return len(points) >= 100 and bool(in_range and 0 < np.ptp(points, axis=0).max() < 3)
