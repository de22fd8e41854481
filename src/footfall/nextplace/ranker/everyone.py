"""Everyone's statistics, counted once from the steps before some time."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from footfall.kernels import Floats, Ints, inner
from footfall.nextplace.ground import Ground
from footfall.nextplace.ranker.links import Departures, Links, count_links
from footfall.nextplace.steps import Steps, sealed
from footfall.tables import DAY, HOUR

SLOTS = 48  # the hours of a working day, and of a day at the weekend
_AROUND_STEPS = 3
_RECENT = 14 * DAY


class Tallies(NamedTuple):
    """By place, but for the last four."""

    stays: Ints
    visitors: Floats
    recent: Floats  # stays, the older ones counting less
    opens: Floats  # stays that begin a visit
    closes: Floats  # and that end one
    dwell: Floats  # typical seconds
    hours: Floats  # places by SLOTS
    pairs: Ints  # the two places of each origin of `second`, as one sorted key
    category_totals: Floats
    category_hours: Floats  # categories by SLOTS
    category_moves: Floats  # categories by categories


class Everyone(NamedTuple):
    tallies: Tallies
    moves: Links
    second: Links  # from the last two places
    around: Links  # to places a few steps before or after
    all_stays: float
    all_recent: float
    reach: float  # the metres of a usual move


@inner
def slot_of(wall: int) -> int:
    return wall % DAY // HOUR + 24 * ((wall // DAY + 3) % 7 >= 5)  # 1970 began on a Thursday


def count_everyone(steps: Steps, ground: Ground, categories: int) -> Everyone:
    places, place = len(ground.x), steps.place
    moved = np.flatnonzero(steps.follows)
    twice = moved[steps.follows[moved - 1]]
    pairs, pair = np.unique(place[twice - 2] * places + place[twice - 1], return_inverse=True)
    slot, category = slot_of(steps.wall), ground.category[place]  # type: ignore[arg-type]
    age = (steps.time.max(initial=0) - steps.time) / _RECENT
    timed = steps.dwell > 0
    dwells = np.bincount(place[timed], minlength=places)
    is_first_time = pl.Series(steps.visitor * places + place).is_first_distinct().to_numpy()
    kinds = category[moved - 1] * categories + category[moved]

    def count(keys: Ints, *shape: int, weights: Any = None) -> Floats:
        return np.bincount(keys, weights, int(np.prod(shape))).reshape(shape).astype(np.float32)

    tallies = Tallies(
        np.bincount(place, minlength=places),
        count(place[is_first_time], places),
        count(place, places, weights=np.exp2(-age)),
        count(place[~steps.follows], places),
        count(place[~np.append(steps.follows[1:], False)[: len(place)]], places),
        np.expm1(
            count(place[timed], places, weights=np.log1p(steps.dwell[timed])) / dwells.clip(1)
        ),
        count(place * SLOTS + slot, places, SLOTS),
        pairs,
        count(category, categories),
        count(category * SLOTS + slot, categories, SLOTS),
        count(kinds, categories, categories),
    )
    by_place = Departures.of(place, np.arange(len(place)), places)
    links = (
        count_links(steps, by_place, places, back=0, on=1),
        count_links(steps, Departures.of(pair, twice - 1, len(pairs)), places, back=0, on=1),
        count_links(steps, by_place, places, back=_AROUND_STEPS, on=_AROUND_STEPS),
    )
    lengths = np.hypot(*(axis[place[moved]] - axis[place[moved - 1]] for axis in ground[:2]))
    reach = float(np.median(lengths[lengths > 0])) if (lengths > 0).any() else 1.0
    return _assembled(tallies, links, reach)


def _assembled(tallies: Tallies, links: Any, reach: float) -> Everyone:
    kinds = (np.int64, *[np.float32] * 6, np.int64, *[np.float32] * 3)
    tallies = sealed(Tallies(*map(np.asarray, tallies, kinds)))
    kinds = (np.int64, np.int64, np.float32, np.float32, np.float32)
    moves, second, around = (sealed(Links(*map(np.asarray, each, kinds))) for each in links)
    totals = (max(1.0, float(column.sum())) for column in (tallies.stays, tallies.recent))
    return Everyone(tallies, moves, second, around, next(totals), next(totals), reach)


def as_arrays(everyone: Everyone) -> dict[str, Any]:
    parts = {name: getattr(everyone, name)._asdict() for name in Everyone._fields[:4]}
    arrays = {f"{name}.{field}": part[field] for name, part in parts.items() for field in part}
    return arrays | {"reach": np.array(everyone.reach)}


def from_arrays(arrays: Mapping[str, Any], places: int, categories: int) -> Everyone:
    """Kernels do not check bounds, so what comes from a file is checked here."""
    tallies = Tallies(*(arrays[f"tallies.{field}"] for field in Tallies._fields))
    links = [Links(*(arrays[f"{n}.{f}"] for f in Links._fields)) for n in Everyone._fields[1:4]]
    pairs = len(tallies.pairs)
    shapes = [(places,)] * 6 + [(places, SLOTS), (pairs,)]
    shapes += [(categories,), (categories, SLOTS), (categories, categories)]
    fits = [array.shape for array in tallies] == shapes and arrays["reach"] > 0
    for each, origins in zip(links, (places, pairs, places), strict=True):
        rows = len(each.to)
        fits = fits and [array.shape for array in each] == [(origins + 1,)] + [(rows,)] * 4
        sizes = np.diff(each.edges, prepend=0, append=rows)
        fits = fits and (sizes >= 0).all() and ((each.to >= 0) & (each.to < places)).all()
    if not fits or not all((array >= 0).all() for part in (tallies, *links) for array in part):
        raise ValueError("its counts do not fit its places")
    return _assembled(tallies, links, float(arrays["reach"]))
