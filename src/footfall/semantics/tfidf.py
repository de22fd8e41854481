"""The paper's encoder: spot a query's entities, expand them, and compare TF-IDF documents."""

from collections.abc import Sequence

import numpy as np

from footfall.semantics.encoder import Reading, lead, sigmoid
from footfall.semantics.graph import Graph, Matrix
from footfall.semantics.sentences import unit_rows
from footfall.semantics.spelling import Speller
from footfall.semantics.spotting import Spotter
from footfall.semantics.text import Words, key, words

NAME = "tfidf"
_SHARPNESS = 12.0
_EXPANSION = 0.5  # the weight of the entities' documents beside the query's own words


class TfidfEncoder:
    """A topic's document is all that lies under it. A query's is its own words, and the
    documents of the topics whose products and brands it names."""

    name = NAME

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.spotter = Spotter(graph)
        self.speller = Speller(entry.text for entry in graph.entries)
        self._numbers, counts = _word_counts(graph)
        self._idf = np.log(1 + len(graph.topics) / (counts > 0).sum(axis=1), dtype=np.float32)
        documents = unit_rows(np.log1p(counts.T) * self._idf)
        self._by_word = np.ascontiguousarray(documents.T)
        self._between_topics = documents @ documents.T
        self.centres = unit_rows(self._between_topics)
        self._leanings = _leanings(counts, graph)

    def read(self, texts: Sequence[str]) -> Reading:
        queries = [words(self.speller.mend(text)) for text in texts]
        spotted = self.spotter.weights(queries)
        own = np.zeros_like(spotted)
        leaning = np.zeros(len(texts), np.float32)
        for row, query in enumerate(queries):
            own[row], leaning[row] = self._own_words(query)
        # The cosine of a sum of documents follows from the products of its parts.
        entities = _EXPANSION * spotted
        expanded = entities @ self._between_topics
        squared = 1 + (entities * (expanded + 2 * own)).sum(axis=1, keepdims=True)
        cosines = np.minimum((own + expanded) / np.sqrt(squared), 1)
        shopping = sigmoid(leaning + 2 * lead(spotted, self.graph) - 0.5)
        return Reading(_SHARPNESS * cosines, cosines, shopping, unit_rows(cosines))

    def _own_words(self, query: Words) -> tuple[Matrix | float, float]:
        """The cosine of the words with each topic, and their log odds of being shopping."""
        known = [self._numbers[word] for word in query if word in self._numbers]
        if not known:
            return 0.0, -1.0
        weights = self._idf[known]
        cosines = weights @ self._by_word[known] / np.sqrt(weights @ weights)
        return cosines, self._leanings[known].sum() / np.sqrt(len(query))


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
    sides = [counts[:, side].sum(axis=1) for side in (graph.is_shopping, ~graph.is_shopping)]
    shopping, other = (np.log(side / side.sum() + 0.5 / counts.sum()) for side in sides)
    return np.asarray(shopping - other, np.float32)
