"""`cf`: a place scores by its similarity to the places of the visit so far."""

from pathlib import Path
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from footfall.kernels import Floats, Ints, ranges
from footfall.nextplace.collaborative.similarity import similar_places
from footfall.nextplace.ground import Ground
from footfall.nextplace.method import Guesses, Lesson, popularity
from footfall.nextplace.steps import Queries, Steps

LATEST = 10  # of the visit's steps count
FADE = 0.5  # each as much as this times the one after it
POPULARITY = 0.05  # its part in the answer, where any place is similar


class Collaborative:
    def __init__(self, similar: csr_array, stays: Ints) -> None:
        self._similar, self.stays = similar, stays

    @classmethod
    def learn(cls, lesson: Lesson) -> Self:
        steps, places = lesson.steps, len(lesson.ground.x)
        similar = similar_places(steps, places, lesson.options.similarity or "jaccard")
        return cls(similar, np.bincount(steps.place, minlength=places))

    def guess(self, ground: Ground, steps: Steps, queries: Queries) -> Guesses:
        return self._with_popularity(self._scores(steps, queries), ground)

    def _scores(self, steps: Steps, queries: Queries) -> csr_array:
        """Queries by places. Between visits, the last one stands for the one to come."""
        query, row = ranges(visit_begins(steps, queries, LATEST), queries.stop)
        is_known = steps.place[row] < len(self.stays)
        query, row = query[is_known], row[is_known]
        weight = FADE ** (queries.stop[query] - 1 - row)
        visits = csr_array(
            (weight, (query, steps.place[row])), (len(queries.stop), len(self.stays))
        )
        return visits @ self._similar

    def _with_popularity(self, scores: csr_array, ground: Ground) -> Guesses:
        query, total = owners(scores.indptr), scores.sum(1)
        left: Floats = np.where(total > 0, POPULARITY, 1.0)
        chance = (1 - POPULARITY) * scores.data / np.where(total > 0, total, 1)[query]
        chance += left[query] * popularity(self.stays, ground)[scores.indices]
        return Guesses(
            scores.indptr.astype(np.int64), scores.indices.astype(np.int64), chance, left
        )

    def save(self, folder: Path) -> None:
        similar = self._similar
        table = {"edges": similar.indptr, "neighbour": similar.indices, "similarity": similar.data}
        np.savez(folder / "similar.npz", allow_pickle=False, stays=self.stays, **table)

    @classmethod
    def load(cls, folder: Path, ground: Ground, categories: int) -> Self:
        places = len(ground.x)
        with np.load(folder / "similar.npz", allow_pickle=False) as saved:
            edges, neighbour, stays = (
                saved[name].astype(np.int64) for name in ("edges", "neighbour", "stays")
            )
            similarity = saved["similarity"].astype(np.float32)
        similar = csr_array((similarity, neighbour, edges), (places, places))
        similar.check_format()
        are_sound = np.isfinite(similarity).all() and (similarity > 0).all() and (stays >= 0).all()
        if stays.shape != (places,) or (np.diff(edges) < 0).any() or not are_sound:
            raise ValueError("its similarities do not fit its places")
        return cls(similar, stays)


def visit_begins(steps: Steps, queries: Queries, most: int) -> Ints:
    """The first row of each query's latest visit, or of that visit's last `most` steps."""
    begins, earliest = queries.stop.copy(), np.maximum(queries.first, queries.stop - most)
    going = np.flatnonzero(begins > earliest)
    while len(going):
        begins[going] -= 1
        going = going[steps.follows[begins[going]] & (begins[going] > earliest[going])]
    return begins


def owners(edges: Ints) -> Ints:
    """The query of each listed place."""
    return np.repeat(np.arange(len(edges) - 1), np.diff(edges))
