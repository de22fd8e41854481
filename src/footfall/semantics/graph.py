"""The category graph: departments hold topics, and topics hold the texts that speak of them."""

import tomllib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from footfall.semantics.text import Words, key, tidy, words

KNOWLEDGE = Path(__file__).parent / "knowledge"

Kind = Literal["name", "term", "brand", "phrase"]
Matrix = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Department:
    name: str
    shopping: bool
    aliases: tuple[str, ...] = ()
    covers: tuple[str, ...] = ()  # the departments that a general store carries
    is_foreign: bool = False  # from a taxonomy of the user's, and like none of ours


@dataclass(frozen=True)
class Topic:
    name: str
    department: Department
    aliases: tuple[str, ...] = ()
    terms: tuple[str, ...] = ()
    brands: tuple[str, ...] = ()
    phrases: tuple[str, ...] = ()

    @property
    def path(self) -> str:
        return f"{self.department.name} > {self.name}"


class Entry(NamedTuple):
    text: str
    words: Words
    kind: Kind
    topic: int


class Graph:
    """A topic's number is its place in `topics`. Entries are in order of topic."""

    def __init__(self, topics: Sequence[Topic]) -> None:
        self.topics = list(topics)
        self.is_shopping = np.array([topic.department.shopping for topic in topics], bool)
        self.is_foreign = np.array([topic.department.is_foreign for topic in topics], bool)
        self.topics_of: dict[Department, list[int]] = {}
        for number, topic in enumerate(topics):
            self.topics_of.setdefault(topic.department, []).append(number)

    @cached_property
    def entries(self) -> list[Entry]:
        return [entry for n, topic in enumerate(self.topics) for entry in _entries(topic, n)]

    @cached_property
    def entry_topics(self) -> NDArray[np.intp]:
        return np.array([entry.topic for entry in self.entries], np.intp)

    @cached_property
    def topics_called(self) -> dict[Words, list[int]]:
        own = ((n, topic) for n, topic in enumerate(self.topics) if not self.is_foreign[n])
        return _by_name((n, (topic.name, *topic.aliases)) for n, topic in own)

    @cached_property
    def departments_called(self) -> dict[Words, list[Department]]:
        return _by_name((d, (d.name, *d.aliases)) for d in self.topics_of if not d.is_foreign)


def _entries(topic: Topic, number: int) -> Iterable[Entry]:
    lists: dict[Kind, Sequence[str]] = {
        "term": topic.terms,
        "name": (topic.name, *topic.aliases),
        "brand": topic.brands,
        "phrase": topic.phrases,
    }
    distinct: dict[Words, Entry] = {}
    for kind, texts in lists.items():
        for text in map(tidy, texts):
            entry = Entry(text, words(text), kind, number)
            distinct.setdefault(entry.words, entry)
    return distinct.values()


def _by_name(named: Iterable[tuple[Any, Sequence[str]]]) -> dict[Words, list[Any]]:
    found = defaultdict(list)
    for thing, names in named:
        for name in dict.fromkeys(map(key, names)):
            found[name].append(thing)
    return dict(found)


@cache
def built_in() -> Graph:
    return Graph([topic for file in sorted(KNOWLEDGE.glob("*/*.toml")) for topic in _read(file)])


def _read(file: Path) -> list[Topic]:
    table = tomllib.loads(file.read_text("utf-8"))
    department = Department(
        table["name"], table["shopping"], _items(table, "aliases"), _items(table, "covers")
    )
    lists = ("aliases", "terms", "brands", "phrases")
    return [
        Topic(topic["name"], department, *(_items(topic, name) for name in lists))
        for topic in table.get("topics", [])
    ]


def _items(table: dict[str, Any], name: str) -> tuple[str, ...]:
    return tuple(filter(None, (item.strip() for item in table.get(name, "").split(","))))
