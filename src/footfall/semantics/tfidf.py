"""The paper's encoder: spot a query's entities, expand them, and compare TF-IDF documents."""

from collections.abc import Sequence

import numpy as np

from footfall.semantics.documents import Documents
from footfall.semantics.encoder import Reading, lead, sigmoid, unit_rows
from footfall.semantics.graph import Graph
from footfall.semantics.spelling import Speller
from footfall.semantics.spotting import Spotter
from footfall.semantics.text import words

NAME = "tfidf"
_SHARPNESS = 24.0
_EXPANSION = 0.25  # the weight of the entities' documents beside the query's own words


class TfidfEncoder:
    """A query's document is its own words, and those of the topics whose entities it names."""

    name = NAME

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.spotter = Spotter(graph)
        self.speller = Speller(entry.text for entry in graph.entries)
        self._documents = Documents(graph)
        self._between_topics = self._documents.by_word.T @ self._documents.by_word
        self.centres = unit_rows(self._between_topics)

    def read(self, texts: Sequence[str]) -> Reading:
        queries = [words(self.speller.mend(text)) for text in texts]
        spotted = self.spotter.weights(queries)
        own, leanings = self._documents.compare(queries)
        # The cosine of a sum of documents follows from the products of its parts.
        entities = _EXPANSION * spotted
        expanded = entities @ self._between_topics
        squared = 1 + (entities * (expanded + 2 * own)).sum(axis=1, keepdims=True)
        cosines = np.minimum((own + expanded) / np.sqrt(squared), 1)
        shopping = sigmoid(leanings + 2 * lead(spotted, self.graph) - 0.5)
        closeness = np.maximum(cosines, spotted)
        return Reading(_SHARPNESS * cosines, closeness, shopping, unit_rows(cosines))
