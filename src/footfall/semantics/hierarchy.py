"""Reading category lists: Shopify's, Google's, and a table of parent and child."""

import bz2
import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import pairwise
from pathlib import Path
from typing import Any

import polars as pl

from footfall.errors import InputError
from footfall.io.blocks import as_utf8
from footfall.io.reader import Reader
from footfall.options import ReadOptions
from footfall.tables import EXPANSION_ALLOWANCE, Schema

EDGES = pl.Schema({"parent": pl.String(), "child": pl.String()})

_BLOCK = 1 << 22
_TABLE = Schema("taxonomy", ("parent", "child"))
# Shopify's lines begin "gid://shopify/TaxonomyCategory/ap-2 : ", and Google's "3237 - " or bare.
_LINE_ID = re.compile(r"^(gid://\S+\s*:|\d+ -) ")


def blocks(path: Path) -> Iterator[bytes]:
    """A file in blocks of whole lines, unpacked as it is read."""
    opener: Any = {".bz2": bz2.open, ".gz": gzip.open}.get(path.suffix.lower(), nullcontext)
    try:
        with path.open("rb") as file, opener(file) as stream:
            while block := stream.read(_BLOCK):
                yield block + stream.readline(_BLOCK)
    except (OSError, EOFError, zlib.error) as problem:
        cause = getattr(problem, "strerror", None) or "it is damaged"
        raise InputError(f"--taxonomy {path} cannot be read: {cause}. Check the file.") from None


def read_edges(path: Path) -> pl.DataFrame:
    """Parent and child. A list's nodes are whole paths, since its names come more than once."""
    head = next(blocks(path), b"")[: 1 << 16]
    first = next((line for line in head.lower().splitlines() if line[:1] not in b"#"), b"")
    if b" > " in head and b"child" not in first:
        return _list_edges(path)
    try:
        rows = Reader(ReadOptions()).read(path, _TABLE).rows
    except InputError as problem:
        raise InputError(
            f"--taxonomy takes a DBpedia dump, Shopify's or Google's category list, or a table "
            f"with columns parent and child. {str(problem).partition(' Name the right one')[0]}"
        ) from None
    return rows.select("parent", "child").drop_nulls()


def _list_edges(path: Path) -> pl.DataFrame:
    data = bytearray()
    for block in blocks(path):
        data += block
        if len(data) > EXPANSION_ALLOWANCE:
            raise InputError(f"--taxonomy {path} is too large for a category list. Give a part.")
    edges: list[tuple[str, str]] = []
    for line in as_utf8(bytes(data), str(path)).decode().splitlines():
        if not line.startswith("#"):
            steps = _LINE_ID.sub("", line.strip()).split(" > ")
            edges += pairwise(" > ".join(steps[: n + 1]) for n in range(len(steps)))
    return pl.DataFrame(edges, EDGES, orient="row").unique(maintain_order=True)
