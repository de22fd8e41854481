"""The default encoder: the graph's entries vote for their topics, the nearest loudest."""

from collections.abc import Sequence

import numpy as np

from footfall import progress
from footfall.semantics import shopping
from footfall.semantics.cache import Arrays, cached
from footfall.semantics.documents import Documents
from footfall.semantics.encoder import Reading, lead, sigmoid, unit_rows
from footfall.semantics.graph import Graph, Matrix
from footfall.semantics.sentences import SentenceModel
from footfall.semantics.spelling import Speller
from footfall.semantics.spotting import Spotter
from footfall.semantics.text import words

_INDEX_VERSION = "2"  # raise it when the index or the shopping model is made differently
_TEXTS_A_STEP = 2_000
_SAMPLE, _NEIGHBOURS = 3_500, 30

# The weights of a topic's vote: its nearest entries (less where entries crowd), its centre,
# shared words, and entities.
_NEAREST = 20.0
_CROWDING = 6.0
_CENTRE = 8.0
_WORDS = 28.0
_SPOTTED = 2.0
# The weights in the log odds of shopping: the network's, its lead in the vote, and the words'.
_NETWORK = 0.4
_LEAD = 0.15
_LEANING = 0.3
_NEAR, _FAR = 0.55, 6.0


class EmbeddingEncoder:
    def __init__(self, name: str, model: SentenceModel, graph: Graph) -> None:
        self.name = name
        self.graph = graph
        self.spotter = Spotter(graph)
        self.speller = Speller((entry.text for entry in graph.entries), model.is_word)
        self._model = model
        self._documents = Documents(graph)
        self._index = _index(model, graph)
        self._entries = self._index.pop("entries")
        self._voices = np.exp(-_CROWDING * self._index.pop("crowding"))
        self._firsts = np.searchsorted(graph.entry_topics, np.arange(len(graph.topics)))
        self.centres = self._index.pop("centres")

    def read(self, texts: Sequence[str]) -> Reading:
        mended = [self.speller.mend(text) for text in texts]
        vectors = self._model.embed(mended)
        closeness, nearest = self._nearest_entries(vectors)
        queries = [words(text) for text in mended]
        cosines, leanings = self._documents.compare(queries)
        votes = nearest + _CENTRE * (vectors @ self.centres.T)
        votes += _WORDS * cosines + _SPOTTED * self.spotter.weights(queries)
        odds = _NETWORK * shopping.log_odds(self._index, vectors) + _LEAD * lead(votes, self.graph)
        # With nothing near it in the graph, a text is more likely noise than a rare product.
        odds += _LEANING * leanings - _FAR * np.maximum(_NEAR - closeness.max(axis=1), 0)
        return Reading(votes, closeness, sigmoid(odds), vectors)

    def _nearest_entries(self, vectors: Matrix) -> tuple[Matrix, Matrix]:
        """For each topic, the similarity of its nearest entry, and a soft maximum over all."""
        scaled = (_NEAREST * vectors) @ self._entries.T
        closest = np.maximum.reduceat(scaled, self._firsts, axis=1) / _NEAREST
        voices = np.multiply(np.exp(scaled, out=scaled), self._voices, out=scaled)
        summed = np.add.reduceat(voices, self._firsts, axis=1)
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
        index = {"entries": entries, "centres": unit_rows(sums), "crowding": _crowding(entries)}
        return index | shopping.train(vectors, labels)

    return cached("index", [_INDEX_VERSION, model.digest, *map(repr, graph.topics)], make)


def _crowding(entries: Matrix) -> Matrix:
    """How near each entry is to its neighbours. One that is near everything says little."""
    sample = entries[:: max(1, len(entries) // _SAMPLE)]
    parts = np.array_split(entries, 1 + len(entries) // _TEXTS_A_STEP)
    nearest = (np.sort(part @ sample.T)[:, -_NEIGHBOURS - 1 : -1] for part in parts)
    return np.concatenate([each.mean(axis=1) for each in nearest])


def _embed_with_progress(model: SentenceModel, texts: list[str]) -> Matrix:
    parts = []
    for first in range(0, len(texts), _TEXTS_A_STEP):
        progress.step("Indexing the category graph, once", first, len(texts))
        parts.append(model.embed(texts[first : first + _TEXTS_A_STEP]))
    return np.concatenate(parts)
