"""The rest of a visit: the ranker, asked again after each place that it expects."""

import numpy as np

from footfall.kernels import Floats, Ints, joined, ranges
from footfall.nextplace.ground import Ground
from footfall.nextplace.ranker.columns import column
from footfall.nextplace.ranker.method import Ranker
from footfall.nextplace.ranker.pool import OWN_STEPS
from footfall.nextplace.steps import Heard, Queries, Steps, rows_of, sealed
from footfall.tables import SECOND

COLUMNS = ("query", "step", "place", "probability", "dwell", "leaving")
_LIKELY = 0.5  # that the visit has gone on this far
_USUAL_SECONDS = 3_600  # between two steps, where nothing is known of it


def foresee(
    ranker: Ranker, ground: Ground, steps: Steps, queries: Queries, most: int
) -> list[np.ndarray]:
    """`COLUMNS`, in order of step. A path has no place twice, and ends where most would leave."""
    asked, parts = np.flatnonzero(queries.follows), []
    queries, stayed = rows_of(queries, asked), np.ones(len(asked))
    for step in range(1, most + 1):
        described = ranker.describe(ground, steps, queries)
        guesses, leaving = (
            ranker.weigh(ground, steps, queries, described),
            ranker.leaving(described),
        )
        owner = np.repeat(np.arange(len(asked)), np.diff(guesses.edges))
        chance = guesses.chance.copy()
        for back in range(1, step):
            chance[guesses.place == steps.place[queries.stop - back][owner]] = 0
        order = np.lexsort((-chance, owner))
        best = order[np.flatnonzero(np.diff(owner[order], prepend=-1))]
        stayed *= 1 - leaving
        best = best[(chance[best] > 0) & ((step == 1) | (stayed[owner[best]] >= _LIKELY))]
        going, place = owner[best], guesses.place[best]
        features = described.features[best + going]  # each list has a last row that is no guess
        dwell = ranker.dwell(features)
        numbered = np.full(len(going), step)
        parts.append((asked[going], numbered, place, chance[best], dwell, leaving[going]))
        if not len(going):
            break
        asked, stayed, pace = asked[going], stayed[going], column(features, "move_pace")
        steps, queries = _after(steps, rows_of(queries, going), place, dwell, pace)
    return joined(parts)


def _after(
    steps: Steps, queries: Queries, place: Ints, dwell: Floats, pace: Floats
) -> tuple[Steps, Queries]:
    """Each query's past, with one more step. `pace` is the usual time to it; 0 if unknown."""
    owner, row = ranges(np.maximum(queries.first, queries.stop - OWN_STEPS), queries.stop + 1)
    edges = np.searchsorted(owner, np.arange(len(place) + 1))
    new, stayed = edges[1:] - 1, steps.dwell[queries.stop - 1]
    row[new] -= 1
    seconds = np.maximum(stayed, pace)
    later = (np.where(seconds > 0, seconds, _USUAL_SECONDS) * SECOND).astype(np.int64)
    places, dwells, follows = steps.place[row], steps.dwell[row], steps.follows[row]
    places[new], dwells[new], follows[new] = place, np.nan_to_num(dwell), True
    time, wall = steps.time[row], steps.wall[row]
    time[new], wall[new] = time[new] + later, wall[new] + later
    visitor = steps.visitor[row]
    ends = time[new] + (dwells[new] * SECOND).astype(np.int64)
    heard = _also_heard(steps.heard, Heard(visitor[new], place, time[new], ends))
    longer = Steps(visitor, places, time, wall, dwells, follows, steps.hints, heard)
    return sealed(longer), sealed(queries._replace(first=edges[:-1], stop=edges[1:]))


def _also_heard(heard: Heard, new: Heard) -> Heard:
    """A stay that is foreseen would be heard too. `new` has one row for each visitor."""
    if len(heard.start) == 0:
        return heard
    first = np.searchsorted(heard.visitor, new.visitor)
    stop = np.searchsorted(heard.visitor, new.visitor, "right")
    owner, row = ranges(np.maximum(first, stop - OWN_STEPS), stop)
    earlier = rows_of(heard, row[heard.start[row] < new.start[owner]])
    at = np.searchsorted(earlier.visitor, new.visitor, "right")
    return sealed(
        Heard._make(np.insert(old, at, added) for old, added in zip(earlier, new, strict=True))
    )
