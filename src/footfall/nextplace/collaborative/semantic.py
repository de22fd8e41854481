"""`cf-semantic`: cf's chances, raised where a place's category is like the visit's searches."""

import numpy as np
from scipy.sparse import csr_array

from footfall.kernels import Floats, Ints, ranges
from footfall.nextplace.collaborative.plain import Collaborative, owners, visit_begins
from footfall.nextplace.collaborative.similarity import LONGEST_VISIT, NEIGHBOURS
from footfall.nextplace.ground import Ground
from footfall.nextplace.method import Guesses
from footfall.nextplace.steps import UNKNOWN, Queries, Steps
from footfall.tables import SECOND

BOOST = 5.0  # a place's weight is 1 + this times the similarity
_ON_THE_WAY = 3_600 * SECOND  # a search this long before a visit is one of the visit's
_LATEST_HINTS = 200


class SemanticCollaborative(Collaborative):
    def guess(self, ground: Ground, steps: Steps, queries: Queries) -> Guesses:
        interest = _interest(ground, steps, queries)
        if not interest.any():
            return super().guess(ground, steps, queries)
        # A place that was searched for is raised even if it is similar to none of the visit's.
        sought = csr_array(interest) @ _busiest_by_category(self.stays, ground, interest.shape[1])
        scores = _also_listing(self._scores(steps, queries), sought)
        guesses = self._with_popularity(scores, ground)
        weight = 1 + BOOST * interest[owners(guesses.edges), ground.category[guesses.place]]
        return guesses._replace(chance=guesses.chance * weight)


def _interest(ground: Ground, steps: Steps, queries: Queries) -> Floats:
    """By query and category, the greatest similarity to one of the visit's searches."""
    hints, stop = steps.hints, queries.hint_stop
    query, row = ranges(np.maximum(queries.hint_first, stop - _LATEST_HINTS), stop)
    query, row = query[hints.searched[row]], row[hints.searched[row]]
    began = queries.time.copy()
    is_under_way = queries.follows & (queries.stop > queries.first)
    began[is_under_way] = steps.time[visit_begins(steps, queries, LONGEST_VISIT)[is_under_way]]
    # With neither a visit nor a time, the latest search says when it is.
    is_timeless = began[query] == UNKNOWN
    np.maximum.at(began, query[is_timeless], hints.time[row[is_timeless]])
    named = hints.place[row]
    category = np.where(named < 0, hints.category[row], ground.category[named])
    kinds = ground.category.max() + 1
    counts = (hints.time[row] >= began[query] - _ON_THE_WAY) & (category > 0) & (category < kinds)
    interest = np.zeros((len(stop), kinds))
    np.maximum.at(interest, (query[counts], category[counts]), hints.weight[row[counts]])
    return interest


def _busiest_by_category(stays: Ints, ground: Ground, kinds: int) -> csr_array:
    category = ground.category[: len(stays)]
    order = np.lexsort((-stays, category))
    rank = np.arange(len(order)) - np.searchsorted(category[order], category[order])
    kept = order[rank < NEIGHBOURS]
    return csr_array((np.ones(len(kept)), (category[kept], kept)), (kinds, len(stays)))


def _also_listing(scores: csr_array, others: csr_array) -> csr_array:
    """With an entry of 0 wherever only the others have one."""
    one, other = scores.tocoo(), others.tocoo()
    at = np.append(one.row, other.row), np.append(one.col, other.col)
    return csr_array((np.append(one.data, np.zeros(other.nnz)), at), scores.shape)
