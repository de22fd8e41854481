"""JSON Lines, a JSON list of rows, and GeoJSON."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import polars as pl

from footfall.errors import InputError
from footfall.io.sheet import Piece, Sheet
from footfall.tables import MAX_NESTING, MAX_PLAN_BYTES

_IS_PLAN = re.compile(rb'"type"\s*:\s*"FeatureCollection"')
_TOO_DEEP = re.compile(rb'(?:\[\s*|\{\s*"[^"\n]*"\s*:\s*){%d}' % (2 * MAX_NESTING))
_AN_OBJECT_A_LINE = re.compile(rb"\s*\{[^\n]*\}[ \t\r]*\n")
_EDGE = 1 << 16


def json_pieces(blocks: Iterator[tuple[bytes, bool]], origin: str) -> Iterator[Piece]:
    data, is_last = next(blocks, (b"", True))
    if not data:
        return
    # Anything but an object a line is one document.
    while not (is_last or len(data) > MAX_PLAN_BYTES or _AN_OBJECT_A_LINE.match(data)):
        more, is_last = next(blocks, (b"", True))
        data += more
    if _IS_PLAN.search(data[:_EDGE] + data[-_EDGE:]):
        from footfall.io.geojson import plan_sheet  # brings in the geometry library

        yield Piece.of(plan_sheet(_document(data, origin), origin))
        return
    if data[:_EDGE].lstrip().startswith(b"["):
        data = "\n".join(map(json.dumps, _document(data, origin))).encode()
    first = _lines(data, origin, [], 0, 0)
    yield Piece.of(first)
    names, rows, lines = first.headers, first.cells.height, 0
    del first
    for block, _ in blocks:
        lines, data = lines + data.count(b"\n"), block
        count = pl.scan_ndjson(data, schema={"": pl.String}, ignore_errors=True).select(pl.len())
        height = count.collect().item()
        yield Piece.later(height, partial(_lines, data, origin, names, rows, lines))
        rows += height


def _lines(data: bytes, origin: str, names: list[str], rows: int, lines: int) -> Sheet:
    """`names` are the keys of the file's first lines, and the counts are of what went before."""
    if _TOO_DEEP.search(data[: 16 * _EDGE]):
        raise InputError(f"{origin} is nested too deeply. Give one flat object a line.")
    try:
        # Read as text, so that an id keeps its spelling whether or not it is quoted.
        own = pl.scan_ndjson(data, infer_schema_length=None).collect_schema().names()
        cells = pl.read_ndjson(data, schema=dict.fromkeys(names + own, pl.String))
        return Sheet(origin, cells.columns, cells, first_row=rows + 1)
    except pl.exceptions.PolarsError:
        for row, line in enumerate(data.split(b"\n"), start=lines + 1):
            if line.strip() and not isinstance(_document(line, origin, row), dict):
                raise InputError(f"{origin}, row {row}: give one JSON object a line.") from None
        raise


def _document(data: bytes, origin: str, first_row: int = 1) -> Any:
    if len(data) > MAX_PLAN_BYTES:
        raise InputError(
            f"{origin} is one JSON document of over {MAX_PLAN_BYTES >> 20} MB. "
            "Cut a plan to the venue, or save a table as JSON Lines."
        )
    try:
        return json.loads(data)
    except json.JSONDecodeError as problem:
        raise InputError(
            f"{origin}, row {first_row + problem.lineno - 1}, character {problem.colno}: "
            f"not valid JSON ({problem.msg}). Mend it, or export the file again."
        ) from None
    except (RecursionError, ValueError):
        raise InputError(f"{origin} is nested too deeply, or holds an endless number.") from None
