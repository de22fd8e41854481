"""Finding the graph's products and brands in a query, and which of them it is about."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from footfall.semantics.graph import Entry, Graph, Matrix
from footfall.semantics.text import Words

_LONGEST_ENTITY = 5  # words
# What comes after one of these only describes the thing sought: "lamp for desk".
_PREPOSITIONS = frozenset(["for", "with", "without", "in", "on", "by", "from", "near", "under"])
_MODIFIER = 0.3  # the weight of an entity beside the head: "ugg" in "ugg boots"


class Spot(NamedTuple):
    start: int
    stop: int
    entries: list[Entry]


class Spotter:
    def __init__(self, graph: Graph) -> None:
        self._topics = len(graph.topics)
        self._entities: dict[str, list[Entry]] = {}
        for entry in graph.entries:
            self._entities.setdefault("".join(entry.words), []).append(entry)

    def called(self, name: Words) -> list[Entry]:
        """Spaces do not count: "bar stool" is "barstool"."""
        return self._entities.get("".join(name), [])

    def spots(self, query: Words) -> list[Spot]:
        """The longest entities that do not overlap, from the last: English ends on its noun."""
        found, stop = [], len(query)
        while stop > 0:
            for start in range(max(0, stop - _LONGEST_ENTITY), stop):
                if entries := self.called(query[start:stop]):
                    found.append(Spot(start, stop, entries))
                    stop = start + 1
                    break
            stop -= 1
        return found

    def weights(self, queries: Sequence[Words]) -> Matrix:
        """Queries by topics, 0 to 1: highest for a head noun that is the whole query."""
        weights = np.zeros((len(queries), self._topics), np.float32)
        for row, query in zip(weights, queries, strict=True):
            spots = self.spots(query)
            head = _head(query, spots)
            for spot in spots:
                covered = (spot.stop - spot.start) / len(query)
                weight = (1 if spot is head else _MODIFIER) * (1 + covered) / 2
                for entry in spot.entries:
                    row[entry.topic] = max(row[entry.topic], weight)
        return weights


def _head(query: Words, spots: list[Spot]) -> Spot | None:
    """The last product before any preposition. A brand is the head only for want of one."""
    end = next((at for at, word in enumerate(query) if at and word in _PREPOSITIONS), len(query))
    return min(
        spots,
        key=lambda spot: (spot.start >= end, all(each.kind == "brand" for each in spot.entries)),
        default=None,
    )
