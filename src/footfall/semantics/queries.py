"""Reading a list of queries, with every row kept as it was typed."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import cast

import polars as pl

from footfall.errors import InputError
from footfall.io.blocks import as_utf8
from footfall.io.cells import Cells
from footfall.io.files import format_of
from footfall.io.ids import as_text
from footfall.io.paths import as_path, is_path
from footfall.io.reader import Reader
from footfall.io.sheet import Source
from footfall.tables import QUERIES

Queries = Source | Sequence[str | None] | pl.Series

_LINE = re.compile(r'^(?:"((?:[^"]|"")*+)"|(.*))$', re.MULTILINE)


def read_queries(source: Queries, reader: Reader) -> pl.Series:
    if isinstance(source, pl.Series):
        return as_text(source)
    if getattr(source, "ndim", None) == 1:  # NumPy's or pandas' column
        source = list(cast(Sequence[str], source))
    if is_path(source):
        if (lines := _one_column(as_path(source), reader)) is not None:
            return lines
    elif isinstance(source, Sequence):
        if any(isinstance(query, list | tuple | dict | bytes | Path) for query in source):
            raise InputError("Give the queries as a path, a frame, or a list of text.")
        return pl.Series([_encodable(query) for query in source], dtype=pl.String)
    sheets = reader.sheets(source, QUERIES)
    cells = Cells(sheets, [QUERIES], reader.finder, reader.options.skip_bad_rows)
    if not cells.parts:
        raise InputError(f"{source} is empty. Give a table with a query column.")
    return as_text(cells.frame["query"].filter(cells.in_use))


def _encodable(query: object) -> str | None:
    if query is None or not isinstance(query, str | int):  # pandas' gaps are NaN or NA
        return None
    return str(query).encode(errors="replace").decode()


def _one_column(path: Path, reader: Reader) -> pl.Series | None:
    """Under a lone header each line is a query, whatever commas and inch marks it holds."""
    if format_of(path) not in ("delimited", None) or path.suffix.lower() == ".gz":
        return None
    try:
        text = as_utf8(path.read_bytes(), str(path)).decode().replace("\r\n", "\n")
    except OSError:
        return None  # the general reader says what is wrong
    header, _, body = text.partition("\n")
    if re.search(r"[,;\t|]", header):
        return None
    try:
        reader.finder.match(str(path), [header.strip('" ')], [QUERIES])
    except InputError:
        return None
    cells = _LINE.findall(body.removesuffix("\n")) if body else []
    return pl.Series(
        [bare or cell.replace('""', '"') or None for cell, bare in cells], dtype=pl.String
    )
