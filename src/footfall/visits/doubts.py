"""Signs that the tables do not fit each other, or that the log is not what it is taken for."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from footfall.inputs import Inputs
from footfall.kernels import ints
from footfall.tables import HOUR
from footfall.venue.venue import on_floor
from footfall.visits.observe import Observed
from footfall.wording import percent

_NOTABLE_SHARE = 0.05


def doubts(inputs: Inputs, observed: Observed) -> Iterator[str]:
    """Sentences that may be passed on: they name no place and no visitor."""
    sightings, described = observed.sightings, len(inputs.venue)
    if (rows := inputs.rows("presence")) is not None and rows.height:
        unknown = int(((sightings["heard"] >= described) & ~sightings["is_fix"]).sum())
        if described and unknown >= _NOTABLE_SHARE * rows.height:
            yield (
                f"{percent(unknown / rows.height)} of the log's rows name a place that no table "
                "describes, and count as inside. Check that the ids are written alike."
            )
        if not observed.rules.checkins and _look_like_checkins(rows, observed.rules.visit_gap):
            yield (
                "The rows have no ends and mostly lie hours apart. If they are check-ins, "
                "add --checkins: the time between two is not dwell."
            )
    if (fixes := inputs.rows("positions")) is not None and fixes.height:
        if (share := _share_off_the_plan(fixes, inputs.venue.places["floor"])) >= _NOTABLE_SHARE:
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


def _share_off_the_plan(fixes: pl.DataFrame, floors: pl.Series) -> float:
    if "floor" not in fixes.columns or floors.count() == 0:
        return 0.0
    planned = ";".join(floors.drop_nulls().unique())
    counts = fixes["floor"].value_counts().rows()
    return sum(int(count) for floor, count in counts if not on_floor(planned, floor)) / fixes.height


def _look_like_degrees(fixes: pl.DataFrame) -> bool:
    points = fixes.head(100_000).select("x", "y").to_numpy()
    in_range = (np.abs(points) <= [180, 90]).all() and np.abs(points).max() > 5
    return len(points) >= 100 and bool(in_range and 0 < np.ptp(points, axis=0).max() < 3)
