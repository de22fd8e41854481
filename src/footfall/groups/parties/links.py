"""From the chance that two visits came together, to parties."""

from typing import NamedTuple

import numpy as np

from footfall.kernels import Floats, Ints, inner, kernel


class Links(NamedTuple):
    first: Ints
    second: Ints
    chance: Floats


def join_links(links: Links, visitor: Ints) -> tuple[Ints, Floats]:
    """Each visit's party, named after a member, and the chance of the weakest link that made it.

    The surest links join first. `visitor` has each visit's, since nobody is their own companion.
    """
    likely = np.flatnonzero((links.chance > 0.5) & (visitor[links.first] != visitor[links.second]))
    order = likely[np.argsort(-links.chance[likely], kind="stable")]
    return _join(links.first[order], links.second[order], links.chance[order], len(visitor))


@kernel
def _join(first: Ints, second: Ints, chance: Floats, count: int) -> tuple[Ints, Floats]:
    root, weakest = np.arange(count), np.ones(count)
    for link in range(len(first)):
        a, b = _root_of(root, first[link]), _root_of(root, second[link])
        if a != b:
            root[max(a, b)], weakest[min(a, b)] = min(a, b), chance[link]
    for visit in range(count):
        root[visit] = root[root[visit]]
    return root, weakest[root]


@inner
def _root_of(root: Ints, visit: int) -> int:
    while root[visit] != visit:
        root[visit] = root[root[visit]]
        visit = root[visit]
    return visit
