"""The user's corrections to links: the table that `footfall links` writes, edited."""

import difflib
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from footfall.errors import InputError
from footfall.io.reader import Reader
from footfall.options import ReadOptions
from footfall.semantics import links
from footfall.semantics.graph import Graph, Matrix
from footfall.semantics.text import key, tidy
from footfall.tables import Schema
from footfall.wording import quoted

_LINKS = Schema("category links", ("category",), ("place", "topics"))


@dataclass
class Corrections:
    origin: str = ""
    categories: dict[str, str | None] = field(default_factory=dict)  # by place
    topics: dict[str, str | None] = field(default_factory=dict)  # by tidy category

    def applied(self, category: str, link: links.Link, graph: Graph) -> links.Link:
        """A row that was left as it was written changes nothing."""
        automatic = links.describe(link.strengths, graph)
        topics = self.topics.get(tidy(category), automatic)
        if topics == automatic:
            return link
        claims = [self._claim(name, graph) for name in (topics or "").split(";") if name.strip()]
        return links.Link(np.max([link.strengths * 0, *claims], axis=0), "corrected")

    def _claim(self, name: str, graph: Graph) -> Matrix:
        known = {department.name: topics for department, topics in graph.topics_of.items()}
        known |= {topic.path: [number] for number, topic in enumerate(graph.topics)}
        meant = next((each for each in known if key(each) == key(name)), None)
        strengths = links.called(key(name) if meant is None else (), graph)
        strengths[known.get(meant or "", [])] = links.NAMED
        if strengths.any():
            # The user's word beats any link that was made for them.
            return np.where(strengths > links.CARRIED, links.CORRECTED, strengths)
        near = difflib.get_close_matches(name.strip(), known, n=1)
        hint = f"Did you mean {quoted(near[0])}? " if near else ""
        raise InputError(
            f"{self.origin}: {quoted(name.strip())} is no department or topic. {hint}"
            "`footfall links --topics` lists them; put semicolons between several."
        )


def read_corrections(path: str | None) -> Corrections:
    if path is None:
        return Corrections()
    table = Reader(ReadOptions()).read(path, _LINKS)
    if not {"place", "topics"}.intersection(table.rows.columns):
        raise InputError(
            f"{path} has neither a topics nor a place column. Start from what `footfall links` "
            "writes."
        )
    corrections = Corrections(table.origin)
    for row in table.rows.with_columns(pl.all().cast(pl.String)).iter_rows(named=True):
        place, category, topics = row.get("place"), row["category"], row.get("topics")
        if place is not None:
            corrections.categories[place] = category
        if category is not None and "topics" in row and (place is None or topics is not None):
            corrections.topics[tidy(category)] = topics
    return corrections
