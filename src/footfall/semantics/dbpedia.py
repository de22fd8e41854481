"""DBpedia's dumps: categories under categories (SKOS), and articles in categories."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from footfall import progress
from footfall.semantics.hierarchy import EDGES, blocks

_BROADER = "http://www.w3.org/2004/02/skos/core#broader"
_SUBJECT = "http://purl.org/dc/terms/subject"
_RESOURCE = r"<[^>]*?/resource/([^>]+)>"


def is_dump(path: Path) -> bool:
    return bool(re.search(rb"(?m)^<\S+> <\S+> ", next(blocks(path), b"")[: 1 << 16]))


def subcategories(dumps: Sequence[Path]) -> pl.DataFrame:
    """A dump that begins with articles alone has no others, and is too long to read twice."""
    heads = ((path, next(blocks(path))) for path in dumps)
    skos = [path for path, head in heads if b"skos/core#" in head or _SUBJECT.encode() not in head]
    return pl.concat([EDGES.to_frame(), *_edges(skos, _BROADER)])


def articles(dumps: Sequence[Path], categories: Sequence[str]) -> pl.DataFrame:
    """Only those of the categories are held: the whole dump has tens of millions."""
    wanted = pl.col("parent").is_in(pl.Series(categories, dtype=pl.String).implode())
    return pl.concat([EDGES.to_frame(), *(part.filter(wanted) for part in _edges(dumps, _SUBJECT))])


def _edges(dumps: Sequence[Path], predicate: str) -> Iterator[pl.DataFrame]:
    triple = rf"^{_RESOURCE}\s+<{predicate}>\s+{_RESOURCE}"
    for path in dumps:
        for block in blocks(path):
            progress.step(f"Reading {path.name}")
            lines = pl.Series([block.decode(errors="replace")]).str.split("\n").explode()
            found = lines.str.extract_groups(triple).struct.unnest().drop_nulls()
            yield found.select(parent="2", child="1")


def title(resource: str) -> str:
    """
    >>> title("Category:Caf%C3%A9s"), title("Mascara_(make-up)")
    ('Cafés', 'Mascara')
    """
    text = re.sub(r"\\u([0-9A-Fa-f]{4})", lambda code: chr(int(code[1], 16)), resource)
    text = unquote(text.encode(errors="replace").decode()).replace("_", " ")
    return re.sub(r"^\w+:(?=\S)| \(.*\)$", "", text)
