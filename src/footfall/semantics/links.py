"""Linking a venue's own category names to the graph's topics."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from footfall.semantics.encoder import Encoder
from footfall.semantics.graph import Department, Graph, Matrix
from footfall.semantics.text import Words, key, tidy, words

# How strongly a category claims a topic. The strongest claim gets the topic's searches.
CORRECTED = 1.5
NAMED = 1.0
DEPARTMENT = 0.9
GUESSED = 0.75
CARRIED = 0.6  # by a general store: the least that counts as having it
_RELATED = 0.4  # in the department of a topic that it has

_CLOSE_ENOUGH = 0.5
_PARTS = re.compile(r"[,;/&+|()>]|\band\b| - ")
_PREMISES = frozenset(key("shop store stores outlet boutique retail retailer other misc the"))


@dataclass
class Link:
    strengths: Matrix  # for each topic
    source: str  # by name, by meaning, corrected, or not linked


def parts_of(category: str) -> list[str]:
    """
    >>> parts_of("Toys, Games & Baby"), parts_of("shop=pet_grooming")
    (['toys', 'games', 'baby'], ['pet grooming'])
    """
    parts = _PARTS.split(tidy(category).rpartition("=")[2])
    return [part.strip() for part in parts if words(part)]


def link(categories: Sequence[str], encoder: Encoder) -> list[Link]:
    return [_link(category, encoder) for category in categories]


def _link(category: str, encoder: Encoder) -> Link:
    graph = encoder.graph
    strengths, source = called(key(category), graph), "by name"
    parts = parts_of(category)
    if ">" in category:  # a path, whose last step is the category
        parts = parts_of(category.rpartition(">")[2]) or parts
    for part in () if strengths.any() else parts:
        claim = _spelled_out(words(part), encoder)
        if not claim.any():
            claim, source = _by_meaning(part, encoder), "by meaning"
        strengths = np.maximum(strengths, claim)
    return Link(with_relatives(strengths, graph), source if strengths.any() else "not linked")


def called(name: Words, graph: Graph) -> Matrix:
    """The claim of a name that is a department's or a topic's, or an alias of one."""
    strengths = np.zeros(len(graph.topics), np.float32)
    departments, topics = graph.departments_called.get(name, []), graph.topics_called.get(name, [])
    # Among a venue's categories, "Health" and "Music" are shops and not fields of study.
    if any(each.shopping for each in departments) or graph.is_shopping[topics].any():
        departments = [each for each in departments if each.shopping]
        topics = [topic for topic in topics if graph.is_shopping[topic]]
    for department in departments:
        strengths = np.maximum(strengths, of_department(department, graph))
    strengths[topics] = NAMED
    return strengths


def of_department(department: Department, graph: Graph) -> Matrix:
    strengths = np.zeros(len(graph.topics), np.float32)
    for other, topics in graph.topics_of.items():
        if other.name in department.covers:
            strengths[topics] = CARRIED
    strengths[graph.topics_of[department]] = DEPARTMENT
    return strengths


def _spelled_out(name: Words, encoder: Encoder) -> Matrix:
    """By alias, with or without a word such as "shop"; else as a product: "Candles"."""
    bare = tuple(word for word in name if word not in _PREMISES)
    for spelling in (name, bare, (*bare, "shop"), (*bare, "store")) if bare else ():
        if (strengths := called(spelling, encoder.graph)).any():
            return strengths
    strengths = np.zeros(len(encoder.graph.topics), np.float32)
    strengths[[entry.topic for entry in encoder.spotter.entities.get(bare, [])]] = GUESSED
    return strengths


def _by_meaning(part: str, encoder: Encoder) -> Matrix:
    """The best topic, within what the name's last words say if they are an alias."""
    name = words(part)
    ends = (called(name[start:], encoder.graph) for start in range(1, len(name)))
    strengths = next((end for end in ends if end.any()), called((), encoder.graph))
    reading = encoder.read([part])
    votes = np.where(strengths > 0, reading.votes[0], -np.inf) if strengths.any() else reading.votes
    best = votes.argmax()
    strengths = np.minimum(strengths, CARRIED)
    if strengths.any() or reading.closeness[0, best] >= _CLOSE_ENOUGH:
        strengths[best] = GUESSED
    return strengths


def with_relatives(strengths: Matrix, graph: Graph) -> Matrix:
    related = np.zeros_like(strengths)
    for topics in graph.topics_of.values():
        related[topics] = _RELATED * (strengths[topics].max() >= CARRIED)
    return np.maximum(strengths, related)


def describe(strengths: Matrix, graph: Graph) -> str | None:
    """What a category has, as whole departments and single topics, the strongest first."""
    has = []
    for department, topics in graph.topics_of.items():
        own = [topic for topic in topics if strengths[topic] >= CARRIED]
        if own == topics:
            has.append((-strengths[own].max(), department.name))
        else:
            has += [(-strengths[topic], graph.topics[topic].path) for topic in own]
    return "; ".join(name for _, name in sorted(has)) or None
