"""What a visitor's own rows say about the items that they have had before."""

import numpy as np

from footfall.kernels import Floats
from footfall.recommend.visit import Visit
from footfall.tables import DAY

HABITS = ("habit", "lately", "hour", "routine", "had", "here", "last")
_SLOW, _FAST = 0.98, 0.7  # what is left of a visit's weight after each later one
_STEPS = 3


def habits(visit: Visit) -> Floats:
    """A row for each of HABITS, and a column for each of the visitor's items in `visit.whole`."""
    item, age, own = visit.item, visit.age, visit.whole.item
    if len(item) == 0:
        return np.zeros((len(HABITS), 0))
    earlier = visit.weight * (age > 0)
    fading = _SLOW**age
    turn = (visit.starts[::-1] - visit.start) % DAY * (2 * np.pi / DAY)
    at_this_hour = np.exp(3 * (np.cos(turn) - 1))[age]
    after_the_last = np.zeros(len(item))
    for step in range(1, _STEPS + 1):
        follows = (item[:-step] == item[-1]) & (age[:-step] == age[step:])
        after_the_last[step:] += follows / step
    by_row = [earlier * fading, earlier * _FAST**age, earlier * fading * at_this_hour]
    by_row += [after_the_last * fading * visit.weight, age == 0]
    order = np.argsort(own)
    column = order[np.searchsorted(own, item, sorter=order)]
    *sums, here = (np.bincount(column, weights, len(own)) for weights in by_row)
    return np.array([*sums, np.ones(len(own)), here > 0, own == item[-1]])
