"""Linking a venue's own category names to the graph's topics."""

import re
from dataclasses import dataclass
from functools import cache

import numpy as np

from footfall.semantics.encoder import Encoder, sure_topics
from footfall.semantics.graph import Department, Graph, Matrix, Topic
from footfall.semantics.text import Words, key, tidy, words

# How strongly a category claims a topic. The strongest claim gets the topic's searches.
CORRECTED = 1.5
NAMED = 1.0
DEPARTMENT = 0.9
GUESSED = 0.75
CARRIED = 0.6  # by a general store: the least that counts as having it
RELATED = 0.4  # in the department of a topic that it has

_PARTS = re.compile(r"[,;/&+|>]|\band\b| - ")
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


def link(category: str, encoder: Encoder) -> Link:
    graph = encoder.graph
    # Of a path, the last step is the category.
    parts = parts_of(category.rpartition(">")[2]) or parts_of(category)
    strengths, source = called(key(category), graph), "by name"
    for part in [] if strengths.any() and len(parts) > 1 else parts:
        claim = _spelled_out(words(part), encoder)
        if (wider := _half_named(words(part), claim, graph)).any():
            # Alone, "Kitchen" may fit kitchens or sell pans. In a list it is a department.
            claim = wider if len(parts) > 1 else np.maximum(claim, wider)
        if not claim.any():
            claim, source = _by_meaning(part, encoder), "by meaning"
        strengths = np.maximum(strengths, claim)
    names = {key(category), *map(words, parts)}
    for topic in np.flatnonzero(graph.is_foreign):
        if key(graph.topics[topic].name) in names:
            strengths[topic] = NAMED
    return Link(_with_relatives(strengths, graph), source if strengths.any() else "not linked")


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
    strengths[[entry.topic for entry in encoder.spotter.called(bare)]] = GUESSED
    strengths[encoder.graph.is_foreign] = 0
    return strengths


def _half_named(name: Words, claim: Matrix, graph: Graph) -> Matrix:
    """Departments with this as one part of a name: "Party" for "Party, cards and gifts"."""
    strengths = np.zeros_like(claim)
    if not any(each.shopping for each in graph.departments_called.get(name, [])):
        for department, topics in graph.topics_of.items():
            if name in _halves(department) and not claim[topics].any():
                strengths[topics] = GUESSED
    return strengths


@cache
def _halves(department: Department) -> set[Words]:
    names = (department.name, *department.aliases) if department.shopping else ()
    return {words(part) for name in names for part in parts_of(name)}


def _by_meaning(part: str, encoder: Encoder) -> Matrix:
    """The best topic, within what the name's last words say if they are an alias."""
    graph, name, reading = encoder.graph, words(part), encoder.read([part])
    for start in range(1, len(name)):
        if (kind := called(name[start:], graph)).any():
            strengths = np.minimum(kind, CARRIED)
            strengths[np.where(kind > 0, reading.votes[0], -np.inf).argmax()] = GUESSED
            return strengths
    strengths = np.zeros(len(graph.topics), np.float32)
    (best,) = sure_topics(reading, graph)
    if best is not None and (reading.shopping[0] >= 0.5 or not graph.is_shopping[best]):
        strengths[best] = GUESSED
    return strengths


def _with_relatives(strengths: Matrix, graph: Graph) -> Matrix:
    """A shop has a weak claim on the rest of its department.

    One that is a kind of the department's shop, as "Ladies fashion" is of "Fashion", carries its
    goods: jeans and coats, though not the other kinds.
    """
    related = np.zeros_like(strengths)
    for topics in graph.topics_of.values():
        if has := [topic for topic in topics if strengths[topic] >= CARRIED]:
            kinds = [topic for topic in topics if _is_kind_of_shop(graph.topics[topic])]
            related[topics] = RELATED if set(has).isdisjoint(kinds) else CARRIED
            related[kinds] = RELATED
    return np.maximum(strengths, related)


@cache
def _is_kind_of_shop(topic: Topic) -> bool:
    endings = [key(name) for name in (topic.department.name, *topic.department.aliases)]
    names = [key(alias) for alias in topic.aliases if topic.department.shopping]
    return any(name[start:] in endings for name in names for start in range(1, len(name)))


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
