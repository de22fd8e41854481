"""What others had just before and after some items, in their own visits."""

from typing import NamedTuple

import numpy as np

from footfall.kernels import Floats, Ints, kernel
from footfall.recommend.neighbours import View, in_view
from footfall.recommend.shelf import Shelf


class Reach(NamedTuple):
    """How widely to look."""

    seeds: int  # the latest items that count
    pull: float  # each counts this share of the next
    holders: int  # visits read for each
    steps: int  # items read on either side of it
    fading: float  # each step counts this share of the one before
    backwards: float  # and this share of that, if it came earlier
    era: float  # a visit counts half when this share of the log lies between it and now


def companions(
    shelf: Shelf, seeds: Ints, view: View, reach: Reach, weights: Floats | None = None
) -> tuple[Floats, Ints]:
    """For every item: a score, and the seed that speaks most for it."""
    seeds = seeds[-reach.seeds :].astype(np.int64)
    pulls = reach.pull ** np.arange(len(seeds) - 1, -1, -1) if weights is None else weights
    return _companions(shelf, seeds, pulls.astype(np.float64), view, reach)


@kernel
def _companions(
    shelf: Shelf, seeds: Ints, pulls: Floats, view: View, reach: Reach
) -> tuple[Floats, Ints]:
    items, half_life = len(shelf.item_edges) - 1, reach.era * len(shelf.time)
    scores, strongest = np.zeros(items, np.float32), np.zeros(items, np.float32)
    because, nearness = np.zeros(items, np.int32), np.zeros(reach.holders)
    by_step = np.zeros(2 * reach.steps + 1)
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
            say = nearness[nth] / total * pulls[seed] / all_pulls
            first = max(shelf.edges[vector], middle - reach.steps)
            for entry in range(first, min(shelf.edges[vector + 1], middle + reach.steps + 1)):
                item = shelf.item[entry]
                vote = say * shelf.weight[entry] * by_step[entry - middle + reach.steps]
                scores[item] += vote
                if vote > strongest[item]:
                    strongest[item], because[item] = vote, seeds[seed]
    return scores, because
