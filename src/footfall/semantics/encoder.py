"""The interface that both encoders share."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from footfall.semantics.graph import Graph, Matrix
from footfall.semantics.spelling import Speller
from footfall.semantics.spotting import Spotter

_AGREED = 0.7  # of the vote, for one department
_NEAR = 0.62


class Reading(NamedTuple):
    """What an encoder makes of some texts, before any venue is considered."""

    votes: Matrix  # texts by topics: log odds, up to a constant in each row
    closeness: Matrix  # texts by topics: 0 to 1
    shopping: Matrix  # a probability for each text
    vectors: Matrix  # of unit length, or zero: products of two are similarities


class Encoder(Protocol):
    name: str
    graph: Graph
    spotter: Spotter
    speller: Speller
    centres: Matrix  # a vector for each topic, comparable with a reading's

    def read(self, texts: Sequence[str]) -> Reading:
        """Read tidy texts."""


def unit_rows(vectors: Matrix) -> Matrix:
    lengths: Matrix = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.maximum(lengths, 1e-9)


def sure_topics(reading: Reading, graph: Graph) -> list[int | None]:
    """Each name's best topic, if the graph has something near it and the vote is clear."""
    found: list[int | None] = []
    for shares, closeness in zip(softmax(reading.votes), reading.closeness, strict=True):
        best = int(shares.argmax())
        agreed = shares[graph.topics_of[graph.topics[best].department]].sum()
        found.append(best if agreed >= _AGREED and closeness[best] >= _NEAR else None)
    return found


def softmax(votes: Matrix) -> Matrix:
    odds: Matrix = np.exp(np.maximum(votes - votes.max(axis=1, keepdims=True), -60))
    totals: Matrix = odds.sum(axis=1, keepdims=True)
    return odds / totals


def sigmoid(log_odds: Matrix) -> Matrix:
    return np.asarray(1 / (1 + np.exp(-np.clip(log_odds, -30, 30))))


def lead(scores: Matrix, graph: Graph) -> Matrix:
    """How far each text's best shopping topic is ahead of its best other one."""
    best: Matrix = scores[:, graph.is_shopping].max(axis=1)
    other: Matrix = scores[:, ~graph.is_shopping].max(axis=1)
    return best - other
