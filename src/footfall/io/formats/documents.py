"""Saved JSON: an object a line, a list of objects, or indented objects one after another."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import polars as pl

from footfall.errors import InputError
from footfall.io.formats.export import CUT_OFF, Export
from footfall.io.formats.text import blocks, head_of
from footfall.tables import MAX_PLAN_BYTES

_Shape = TypeVar("_Shape")
UNREADABLE = (ValueError, RecursionError)  # msgspec's errors are ValueErrors
_INDENTED = re.compile(r"\s*(\[|\{[ \t]*\n|\{[^\n]*[,{\[][ \t]*\n\s)")
_BETWEEN = re.compile(r"(?<=[}\]]\n)(?=\n*(?:\{|\[))")
_BATCH = 50_000


class Record(msgspec.Struct, gc=False):
    """Declares only the fields that are used, so names and the like are never even decoded."""


def explained(problem: Exception) -> str:
    """msgspec names the field and the type that it expected, and never the value."""
    if isinstance(problem, msgspec.ValidationError):
        return f"it is not as the format has it ({problem})"
    return "it is not valid JSON"


def documents(export: Export, shape: type[_Shape]) -> Iterator[tuple[int, int, _Shape]]:
    """Each object, after the number of its file and the row that it begins on."""
    decode = msgspec.json.Decoder(shape | list[shape], strict=False).decode  # type: ignore[valid-type]
    for number, file in export.each_file():
        for first_row, texts, is_unfinished in _texts(file):
            for row, text in enumerate(texts, first_row):
                try:
                    found = decode(text)
                except UNREADABLE as problem:
                    if is_unfinished and not isinstance(problem, msgspec.ValidationError):
                        export.not_used[CUT_OFF] += 1
                    elif text.strip():
                        export.refuse(number, row + _rows_into(text, problem), explained(problem))
                    continue
                if isinstance(found, list):
                    yield from ((number, row, each) for each in found)
                else:
                    yield number, row, found


def _rows_into(text: str, problem: Exception) -> int:
    at = re.search(r"\(byte (\d+)\)", str(problem))
    return text.encode()[: int(at[1])].count(b"\n") if at else 0


def _texts(file: Path) -> Iterator[tuple[int, list[str], bool]]:
    """Runs of documents: the first's row, their texts, and whether one may be half written."""
    row = 1
    if not _INDENTED.match(head_of(file)):
        for block in blocks(file, longest=MAX_PLAN_BYTES):
            lines = block.removesuffix("\n").split("\n")
            yield row, lines, not block.endswith("\n")
            row += len(lines)
        return
    # No ending divides such a file into blocks.
    whole = "".join(blocks(file, ending="\0", longest=MAX_PLAN_BYTES))
    texts = _BETWEEN.split(whole)
    for number, text in enumerate(texts, 1):
        yield row, [text], 1 < number == len(texts)
        row += text.count("\n")


def framed(rows: Iterable[tuple[Any, ...]], columns: Mapping[str, Any]) -> pl.DataFrame:
    """Rows of file, row and these columns. Few at a time are held as Python objects."""
    schema = {"file": pl.UInt32, "row": pl.UInt32, **columns}
    parts, rows = [pl.DataFrame(schema=schema)], iter(rows)
    while batch := list(islice(rows, _BATCH)):
        cells = zip(schema.items(), zip(*batch, strict=True), strict=True)
        parts.append(
            pl.DataFrame(pl.Series(name, each, kind, strict=False) for (name, kind), each in cells)
        )
    return pl.concat(parts)


def decoded(data: bytes | msgspec.Raw, shape: type[_Shape], where: str, remedy: str) -> _Shape:
    try:
        return msgspec.json.decode(data, type=shape, strict=False)
    except UNREADABLE as problem:
        raise InputError(f"{where}: {explained(problem)}. {remedy}.") from None
