"""Which of a venue's categories serves each topic, and whether the venue really has it."""

from collections.abc import Sequence

import numpy as np

from footfall.semantics.encoder import Encoder
from footfall.semantics.graph import Matrix
from footfall.semantics.links import CARRIED, DEPARTMENT, Link
from footfall.semantics.sentences import unit_rows

_RIVALRY = 3  # the power by which a weaker claim yields to the strongest
_NEARNESS = 30.0


class Supply:
    """`serves` is topics by categories, and `has` is for each topic; both run from 0 to 1."""

    def __init__(self, links: Sequence[Link], encoder: Encoder) -> None:
        topics = len(encoder.graph.topics)
        claims = np.array([link.strengths for link in links], np.float32).reshape(-1, topics).T
        strongest = claims.max(axis=1, initial=0)
        self.has: Matrix = np.interp(strongest, [0, 0.4, CARRIED, DEPARTMENT], [0, 0.4, 0.85, 1])
        shares = (claims / np.maximum(strongest, 1e-9)[:, None]) ** _RIVALRY
        unclaimed = (strongest == 0) & encoder.graph.is_shopping
        if claims.any():
            shares[unclaimed] = _nearest(claims, encoder.centres, unclaimed)
        self.serves: Matrix = (shares * (1 + self.has[:, None]) / 2).astype(np.float32)


def _nearest(claims: Matrix, centres: Matrix, topics: np.ndarray) -> Matrix:
    """A topic that nobody claims falls to the categories most like it."""
    likeness = centres[topics] @ unit_rows(claims.T**_RIVALRY @ centres).T
    return np.asarray(np.exp(_NEARNESS * (likeness - likeness.max(axis=1, keepdims=True))))
