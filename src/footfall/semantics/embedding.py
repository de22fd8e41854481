"""The default encoder: the graph's entries vote for their topics, the nearest loudest."""

from collections.abc import Sequence

import numpy as np

from footfall import progress
from footfall.semantics import shopping
from footfall.semantics.cache import Arrays, cached
from footfall.semantics.encoder import Reading, lead, sigmoid
from footfall.semantics.graph import Graph, Matrix
from footfall.semantics.sentences import SentenceModel, unit_rows
from footfall.semantics.spelling import Speller
from footfall.semantics.spotting import Spotter
from footfall.semantics.text import words

_INDEX_VERSION = "1"  # raise it when the index or the shopping model is made differently
_TEXTS_A_STEP = 2_000

# The weights of a topic's vote: its nearest entries, its centre, and entities spelled out.
_NEAREST = 16.0
_CENTRE = 12.0
_SPOTTED = 3.0
# The weights of the shopping model's log odds, and of shopping's lead in the vote.
_NETWORK = 0.4
_LEAD = 0.2


class EmbeddingEncoder:
    def __init__(self, name: str, model: SentenceModel, graph: Graph) -> None:
        self.name = name
        self.graph = graph
        self.spotter = Spotter(graph)
        self.speller = Speller((entry.text for entry in graph.entries), model.is_word)
        self._model = model
        self._index = _index(model, graph)
        self._entries = self._index.pop("entries")
        self._firsts = np.searchsorted(graph.entry_topics, np.arange(len(graph.topics)))
        self.centres = self._index.pop("centres")

    def read(self, texts: Sequence[str]) -> Reading:
        mended = [self.speller.mend(text) for text in texts]
        vectors = self._model.embed(mended)
        closeness, nearest = self._nearest_entries(vectors)
        spotted = self.spotter.weights([words(text) for text in mended])
        votes = nearest + _CENTRE * (vectors @ self.centres.T) + _SPOTTED * spotted
        odds = _NETWORK * shopping.log_odds(self._index, vectors) + _LEAD * lead(votes, self.graph)
        return Reading(votes, closeness, sigmoid(odds), vectors)

    def _nearest_entries(self, vectors: Matrix) -> tuple[Matrix, Matrix]:
        """For each topic, the similarity of its nearest entry, and a soft maximum over all."""
        scaled = (_NEAREST * vectors) @ self._entries.T
        closest = np.maximum.reduceat(scaled, self._firsts, axis=1) / _NEAREST
        summed = np.add.reduceat(np.exp(scaled, out=scaled), self._firsts, axis=1)
        return np.clip(closest, 0, 1), np.log(summed)


def _index(model: SentenceModel, graph: Graph) -> Arrays:
    def make() -> Arrays:
        texts = [entry.text for entry in graph.entries]
        vectors = _embed_with_progress(model, texts + shopping.described(graph))
        labels = np.ones(len(vectors), bool)
        labels[: len(texts)] = graph.is_shopping[graph.entry_topics]
        entries = vectors[: len(texts)]
        sums = np.zeros((len(graph.topics), model.width), np.float32)
        np.add.at(sums, graph.entry_topics, entries)
        progress.step("Learning what is shopping, once")
        return {"entries": entries, "centres": unit_rows(sums), **shopping.train(vectors, labels)}

    return cached("index", [_INDEX_VERSION, model.digest, *map(repr, graph.topics)], make)


def _embed_with_progress(model: SentenceModel, texts: list[str]) -> Matrix:
    parts = []
    for first in range(0, len(texts), _TEXTS_A_STEP):
        progress.step("Indexing the category graph, once", first, len(texts))
        parts.append(model.embed(texts[first : first + _TEXTS_A_STEP]))
    return np.concatenate(parts)
