"""Steps, queries and candidates as the network takes them. What it does without is blanked here."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from footfall.kernels import Bools, Floats, Ints
from footfall.nextplace.dspr.lore import Lore
from footfall.nextplace.dspr.packing import Strips
from footfall.nextplace.dspr.shortlist import Shortlists
from footfall.nextplace.ground import Ground
from footfall.nextplace.steps import Queries, Steps
from footfall.tables import DAY, SECOND

MOST_NAMED = 16_384  # places with a learned vector of their own; the rest share vector 0
_LEAST_STAYS = 5  # to have one
_HOUR = 3_600 * SECOND
_THURSDAY = 3 * DAY  # the weekday of time 0


class Spots(NamedTuple):
    """Places, in arrays of any one shape. `point` and `factors` have a further axis."""

    place: Any  # -1 for none
    name: Any  # the row of its learned vector
    category: Any
    point: Any  # x and y from the venue's middle, in metres; NaN if unknown
    floor: Any
    factors: Any
    fame: Any  # the log of its stays, against the average place's


class Batch(NamedTuple):
    """Times are seconds that wrap round, so only their differences mean anything."""

    # By strip and position.
    at: Spots
    previous: Spots
    begins: Any
    follows: Any
    time: Any
    previous_time: Any
    hour: Any  # of the week, from Monday
    previous_hour: Any
    # By strip and slot. Without the time asked about, the last step's stands for it.
    low: Any
    high: Any
    would_follow: Any
    is_timed: Any
    now: Any
    now_hour: Any
    taste: Any
    # By strip, slot and candidate.
    candidate: Spots
    own_stays: Any
    steps_back: Any
    last_there: Any


def blanked(ground: Ground, without: Collection[str]) -> Ground:
    if "distance" in without:
        nowhere = np.full(len(ground.x), np.nan)
        ground = ground._replace(x=nowhere, y=nowhere, floor=np.zeros_like(ground.floor))
    if "category" in without:
        ground = ground._replace(category=np.zeros_like(ground.category))
    return ground


def name_places(stays: Ints) -> Ints:
    """Each place's row among the learned vectors."""
    busiest = np.argsort(-stays, kind="stable")[: MOST_NAMED - 1]
    names = np.zeros(len(stays), np.int64)
    names[busiest] = np.arange(1, len(busiest) + 1)
    return names


class Encoder:
    """Each strip is seen by the light of one of the `lores`. The last is that of all steps."""

    def __init__(self, lores: Sequence[Lore], ground: Ground, without: Collection[str]) -> None:
        self.ground, self._without = ground, without
        ground, known = blanked(ground, without), len(lores[-1].stays)
        # Places that came after training get blank rows, and so does -1, which is the last.
        more = (0, len(ground.x) - known + 1)
        stays = np.stack([np.pad(lore.stays, more) for lore in lores])
        names = np.pad(name_places(lores[-1].stays), more)
        self._name = (names * (stays >= _LEAST_STAYS)).astype(np.int32)
        usual = stays.sum(1, keepdims=True) / np.maximum(1, (stays > 0).sum(1, keepdims=True))
        self._fame = np.log((stays + 1) / (usual + 1)).astype(np.float32)
        self._factors = np.stack([np.pad(x.factorisation.items, (more, (0, 0))) for x in lores])
        point = np.column_stack([np.append(ground.x, np.nan), np.append(ground.y, np.nan)])
        located = point[:known][np.isfinite(point[:known]).all(1)]
        self._point = (point - (located.mean(0) if len(located) else 0)).astype(np.float32)
        self._category = np.append(ground.category, 0).astype(np.int32)
        self._floor = np.append(ground.floor, 0).astype(np.int32)

    def batch(
        self,
        steps: Steps,
        queries: Queries,
        strips: Strips,
        lore: Ints,
        is_timed: Bools,
        listed: Shortlists,
    ) -> Batch:
        """`lore` is by strip. `is_timed` and `listed` are by strip and slot."""
        row, query = strips.row, strips.query
        previous = np.where(strips.has_previous, row - 1, -1)
        stop = np.where(strips.high > strips.low, queries.stop[query], 0)
        now, wall = (
            np.where(is_timed, asked[query], _at(taken, stop - 1))
            for asked, taken in ((queries.time, steps.time), (queries.wall, steps.wall))
        )
        there = np.where(listed.steps_back > 0, stop[..., None] - listed.steps_back, -1)
        return Batch(
            self._spots(lore, _at(steps.place, row, -1)),
            self._spots(lore, _at(steps.place, previous, -1)),
            strips.begins,
            _at(steps.follows, row, False) & strips.has_previous,
            self._seconds(_at(steps.time, row)),
            self._seconds(_at(steps.time, np.where(previous < 0, row, previous))),
            self._hours(_at(steps.wall, row)),
            self._hours(_at(steps.wall, previous)),
            strips.low.astype(np.int32),
            strips.high.astype(np.int32),
            queries.follows[query],
            is_timed,
            self._seconds(now),
            self._hours(wall),
            listed.taste,
            self._spots(lore, listed.place),
            listed.stays * ("preference" not in self._without),
            listed.steps_back,
            self._seconds(np.where(there < 0, now[..., None], _at(steps.time, there))),
        )

    def _spots(self, lore: Ints, place: Ints) -> Spots:
        then = lore.reshape(-1, *[1] * (place.ndim - 1)), place
        return Spots(
            place.astype(np.int32),
            self._name[then],
            self._category[place],
            self._point[place],
            self._floor[place],
            self._factors[then],
            self._fame[then],
        )

    def _seconds(self, time: Ints) -> Ints:
        return (time // SECOND * ("interval" not in self._without)).astype(np.int32)

    def _hours(self, wall: Ints) -> Floats:
        hours = (wall + _THURSDAY) % (7 * DAY) / _HOUR
        return np.asarray(hours * ("time" not in self._without), np.float32)


def _at(column: Any, rows: Ints, missing: Any = 0) -> Any:
    """`missing` stands for row -1, also where there are no steps at all."""
    if len(column) == 0:
        return np.full(rows.shape, missing, column.dtype)
    return np.where(rows < 0, missing, column[rows])
