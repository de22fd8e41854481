"""What others had just before and after some items, in their own visits."""

from typing import NamedTuple

import numpy as np

from footfall.kernels import Floats, Ints, kernel
from footfall.recommend.neighbours import View, in_view
from footfall.recommend.shelf import Shelf

_GRAIN = 1 << 20


class Reach(NamedTuple):
    """How widely to look."""

    seeds: int  # the latest items that count, 256 at most
    pull: float  # each counts this share of the next
    holders: int  # visits read for each
    steps: int  # items read on either side of it
    fading: float  # each step counts this share of the one before
    backwards: float  # and this share of that, if it came earlier
    era: float  # a visit counts half when this share of the log lies between it and now


class Companions(NamedTuple):
    scores: Floats  # for every item
    strongest: Ints  # its largest single vote, with that seed's position in the low byte
    seeds: Ints

    def because(self, item: int) -> int:
        """The seed that speaks most for an item."""
        return int(self.seeds[self.strongest[item] & 0xFF])


def companions(
    shelf: Shelf, seeds: Ints, view: View, reach: Reach, weights: Floats | None = None
) -> Companions:
    seeds = seeds[-reach.seeds :].astype(np.int64)
    pulls = reach.pull ** np.arange(len(seeds) - 1, -1, -1) if weights is None else weights
    return Companions(*_companions(shelf, seeds, pulls.astype(np.float64), view, reach), seeds)


@kernel
def _companions(
    shelf: Shelf, seeds: Ints, pulls: Floats, view: View, reach: Reach
) -> tuple[Floats, Ints]:
    items, half_life = len(shelf.item_edges) - 1, reach.era * len(shelf.time)
    scores, strongest = np.zeros(items, np.float32), np.zeros(items, np.int32)
    nearness, by_step = np.zeros(reach.holders), np.zeros(2 * reach.steps + 1, np.float32)
    for step in range(1, reach.steps + 1):
        by_step[reach.steps + step] = reach.fading**step
        by_step[reach.steps - step] = reach.fading**step * reach.backwards
    all_pulls = 0.0
    for pull in pulls:
        all_pulls += pull
    for seed in range(len(seeds)):
        low, before, after, high = in_view(shelf, seeds[seed], view, reach.holders)
        count, total = before - low + high - after, 2.0  # so that one visit proves little
        for nth in range(count):
            vector = shelf.holder[low + nth if low + nth < before else low + nth - before + after]
            is_others = shelf.visitor[vector] != view.own
            nearness[nth] = is_others / (1 + abs(vector - view.before) / half_life)
            total += nearness[nth]
        for nth in range(count):
            at = low + nth if low + nth < before else low + nth - before + after
            if shelf.unit_weight[at] <= 0:
                continue
            vector, middle = shelf.holder[at], shelf.entry[at]
            say = np.float32(nearness[nth] / total * pulls[seed] / all_pulls)
            first = max(shelf.edges[vector], middle - reach.steps)
            stop = min(shelf.edges[vector + 1], middle + reach.steps + 1)
            skipped = first - middle + reach.steps
            for step in range(stop - first):
                # Unsigned positions and no branch make this loop faster.
                entry = np.uint64(first + step)
                item = np.uint64(shelf.item[entry])
                vote = say * shelf.weight[entry] * by_step[np.uint64(skipped + step)]
                scores[item] += vote
                strongest[item] = max(strongest[item], int(vote * _GRAIN) << 8 | seed)
    return scores, strongest
