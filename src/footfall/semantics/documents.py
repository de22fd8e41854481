"""Each topic as a TF-IDF document of all that lies under it."""

from collections.abc import Sequence

import numpy as np

from footfall.semantics.encoder import unit_rows
from footfall.semantics.graph import Graph, Matrix
from footfall.semantics.text import Words, key

_UNKNOWN = -1.0  # the log odds of shopping for a query with no known word


class Documents:
    def __init__(self, graph: Graph) -> None:
        self._numbers, counts = _word_counts(graph)
        spread = np.count_nonzero(counts, axis=1)
        self._idf = np.log(1 + len(graph.topics) / spread, dtype=np.float32)
        self.by_word = unit_rows(np.log1p(counts.T) * self._idf).T  # words by topics
        self._leanings = _leanings(counts, graph)

    def compare(self, queries: Sequence[Words]) -> tuple[Matrix, Matrix]:
        """The cosines of queries by topics, and each query's log odds of being shopping."""
        cosines = np.zeros((len(queries), self.by_word.shape[1]), np.float32)
        leanings = np.full(len(queries), _UNKNOWN, np.float32)
        for row, query in enumerate(queries):
            if known := [self._numbers[w] for w in dict.fromkeys(query) if w in self._numbers]:
                weights = self._idf[known]
                cosines[row] = weights @ self.by_word[known] / (weights @ weights) ** 0.5
                leanings[row] = self._leanings[known].sum() / len(query) ** 0.5
        return cosines, leanings


def _word_counts(graph: Graph) -> tuple[dict[str, int], Matrix]:
    """Each word's number, and words by topics."""
    texts = [(entry.words, entry.topic) for entry in graph.entries]
    texts += [(key(topic.department.name), number) for number, topic in enumerate(graph.topics)]
    numbers: dict[str, int] = {}
    cells = [(numbers.setdefault(w, len(numbers)), topic) for text, topic in texts for w in text]
    counts = np.zeros((len(numbers), len(graph.topics)), np.float32)
    np.add.at(counts, tuple(np.array(cells).T), 1)
    return numbers, counts


def _leanings(counts: Matrix, graph: Graph) -> Matrix:
    """Naive Bayes for shopping or not: each word's log odds."""
    sides = [counts @ side.astype(np.float32) for side in (graph.is_shopping, ~graph.is_shopping)]
    shopping, other = (np.log(side / side.sum() + 0.5 / counts.sum()) for side in sides)
    return np.asarray(shopping - other, np.float32)
