"""Which of a venue's categories serves each topic, and whether the venue really has it."""

from collections.abc import Sequence

import numpy as np

from footfall.semantics.encoder import Encoder, unit_rows
from footfall.semantics.graph import Matrix
from footfall.semantics.links import CARRIED, DEPARTMENT, RELATED, Link

_CHANCE = {0: 0, RELATED: 0.35, CARRIED: 0.85, DEPARTMENT: 1}  # that a claim means having it
_RIVALRY = 3  # the power by which a weaker claim yields to the strongest
_NEARNESS = 30.0


class Supply:
    """`serves` is topics by categories, and `has` is for each topic; both run from 0 to 1."""

    def __init__(self, links: Sequence[Link], encoder: Encoder) -> None:
        topics = len(encoder.graph.topics)
        claims = np.array([link.strengths for link in links], np.float32).reshape(-1, topics).T
        _adopt_foreign_topics(claims, encoder)
        strongest = claims.max(axis=1, initial=0)
        self.has: Matrix = np.interp(strongest, list(_CHANCE), list(_CHANCE.values()))
        shares = (claims / np.maximum(strongest, 1e-9)[:, None]) ** _RIVALRY
        unclaimed = (strongest == 0) & encoder.graph.is_shopping
        if claims.any():
            shares[unclaimed] = _nearest(claims, encoder.centres, unclaimed)
        self.serves: Matrix = (shares * (1 + self.has[:, None]) / 2).astype(np.float32)


def _adopt_foreign_topics(claims: Matrix, encoder: Encoder) -> None:
    """A taxonomy's topic that no category names goes with the built-in topic most like it."""
    graph, centres = encoder.graph, encoder.centres
    orphans = graph.is_foreign & ~claims.any(axis=1)
    own = np.flatnonzero(graph.is_shopping & ~graph.is_foreign)
    nearest = own[(centres[orphans] @ centres[own].T).argmax(axis=1)]
    claims[orphans] = np.minimum(claims[nearest], CARRIED)


def _nearest(claims: Matrix, centres: Matrix, topics: np.ndarray) -> Matrix:
    """A topic that nobody claims falls to the categories most like it."""
    likeness = centres[topics] @ unit_rows(claims.T**_RIVALRY @ centres).T
    return np.asarray(np.exp(_NEARNESS * (likeness - likeness.max(axis=1, keepdims=True))))
