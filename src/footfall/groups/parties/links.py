"""From the chance that two visits came together, to parties."""

from typing import NamedTuple

import numpy as np

from footfall.groups.components import components
from footfall.kernels import Floats, Ints


class Links(NamedTuple):
    first: Ints
    second: Ints
    chance: Floats


def as_chance(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))


def chains(links: Links, count: int) -> Ints:
    """For each visit, the lowest of those that likely links lead to."""
    likely = links.chance > 0.5
    return components(links.first[likely], links.second[likely], links.chance[likely], count)[0]


def join_links(links: Links, visitor: Ints) -> tuple[Ints, Floats]:
    """Each visit's party, named after a member, and the chance of the weakest link that made it.

    The surest links join first. `visitor` has each visit's, since nobody is their own companion.
    """
    likely = np.flatnonzero((links.chance > 0.5) & (visitor[links.first] != visitor[links.second]))
    order = likely[np.argsort(-links.chance[likely], kind="stable")]
    return components(links.first[order], links.second[order], links.chance[order], len(visitor))
