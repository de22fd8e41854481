"""Grafting the user's category graphs onto the built-in one.

A node that is called like a topic, a department or one of the venue's categories is an anchor.
What lies under an anchor, to a set depth, becomes terms of the anchor's topic.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.io.paths import as_path
from footfall.semantics import dbpedia
from footfall.semantics.cache import Arrays, cached
from footfall.semantics.graph import Department, Graph, Topic, built_in
from footfall.semantics.hierarchy import EDGES, read_edges
from footfall.semantics.links import parts_of
from footfall.semantics.text import Words, key
from footfall.wording import counted

_LIST_DEPTH = 12
_DBPEDIA_DEPTH = 3  # farther down, Wikipedia's categories drift off their subject
_MOST_TERMS = 50_000
_MOST_ROOTS = 500

Grafts = list[tuple[str, str]]  # an anchor's name, and a term under it


def graph_with(files: Sequence[str], categories: Sequence[str]) -> Graph:
    """The built-in graph and those in the files, for a venue with these categories."""
    graph = built_in()
    if not files:
        return graph
    topics = [topic for topic in graph.topics if topic.department.shopping]
    names = [*categories, *(part for category in categories for part in parts_of(category))]
    for topic in topics:
        names += [topic.name, *topic.aliases, topic.department.name, *topic.department.aliases]
    anchors = {name: key(name) for name in sorted(set(names)) if key(name)}
    paths = [as_path(file) for file in files]
    dumps = [path for path in paths if dbpedia.is_dump(path)]
    edges = pl.concat([EDGES.to_frame(), *(read_edges(p) for p in paths if p not in dumps)])
    grafts = _from_lists(edges, set(anchors.values()))
    grafts += _from_dumps(dumps, anchors) if dumps else []
    if not grafts:
        raise InputError(
            "--taxonomy has nothing under any category of the venue or of the built-in graph. "
            "Check that parents are spelled as the venue's categories are."
        )
    if len(grafts) > _MOST_TERMS:
        progress.note(
            f"--taxonomy has more than {counted(_MOST_TERMS, 'term')}: the deepest are left out."
        )
    return _grafted(graph, grafts[:_MOST_TERMS])


def _from_lists(edges: pl.DataFrame, anchors: set[Words]) -> Grafts:
    """A list is taken whole: a root that is no anchor is a department of its own."""

    def name(node: str) -> str:
        return node.rpartition(" > ")[2]

    parents = edges["parent"].unique(maintain_order=True)
    roots = parents.filter(~parents.is_in(edges["child"].implode())).head(_MOST_ROOTS)
    start = [*roots, *(node for node in parents if key(name(node)) in anchors)]
    return _named(_walk(edges, {node: node for node in start}, _LIST_DEPTH), name)


def _from_dumps(dumps: list[Path], anchors: Mapping[str, Words]) -> Grafts:
    keys = set(anchors.values())

    def anchored(nodes: Iterable[str]) -> dict[str, str]:
        return {node: node for node in nodes if key(dbpedia.title(node)) in keys}

    def make() -> Arrays:
        edges = dbpedia.subcategories(dumps)
        nodes = pl.concat([edges["parent"], edges["child"]]).unique(maintain_order=True)
        # An anchor may have articles and no subcategories, and so be missing from the edges.
        guesses = [f"Category:{name.capitalize().replace(' ', '_')}" for name in anchors]
        short = nodes.filter(nodes.str.count_matches("_") < 4)
        reached = _walk(edges, anchored([*short, *guesses]), _DBPEDIA_DEPTH)
        members = dbpedia.articles(dumps, list(reached))
        grafts = _named(_walk(members, reached, 1), dbpedia.title)[: _MOST_TERMS + 1]
        return {"grafts": np.array(grafts, str).reshape(-1, 2)}

    stamps = [f"{path.resolve()} {path.stat().st_size} {path.stat().st_mtime_ns}" for path in dumps]
    stored = cached("dbpedia", [*stamps, *anchors], make)
    return [(anchor, term) for anchor, term in stored["grafts"].tolist()]


def _walk(edges: pl.DataFrame, start: Mapping[str, str], depth: int) -> dict[str, str]:
    """Each node's nearest anchor, nearest nodes first. None is entered twice, so cycles end."""
    reached, frontier = dict(start), list(start)
    for _ in range(depth):
        below = edges.filter(pl.col("parent").is_in(pl.Series(frontier, dtype=pl.String).implode()))
        frontier = []
        for parent, child in below.iter_rows():
            if child not in reached:
                reached[child] = reached[parent]
                frontier.append(child)
    return reached


def _named(reached: Mapping[str, str], name: Callable[[str], str]) -> Grafts:
    pairs = ((name(anchor), name(node)) for node, anchor in reached.items() if node != anchor)
    return [(anchor, term) for anchor, term in pairs if key(anchor) and key(term)]


def _grafted(graph: Graph, grafts: Grafts) -> Graph:
    terms: dict[str, list[str]] = {}
    for anchor, term in grafts:
        terms.setdefault(anchor, []).append(term)
    topics = list(graph.topics)
    for anchor, own in terms.items():
        alike = [n for n in graph.topics_called.get(key(anchor), []) if graph.is_shopping[n]]
        if alike:
            topics[alike[0]] = replace(topics[alike[0]], terms=(*topics[alike[0]].terms, *own))
            continue
        departments = [d for d in graph.departments_called.get(key(anchor), []) if d.shopping]
        department = (
            departments[0] if departments else Department(anchor, shopping=True, is_foreign=True)
        )
        topics.append(Topic(anchor, department, terms=tuple(own)))
    return Graph(topics)
