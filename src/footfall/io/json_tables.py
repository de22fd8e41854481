"""JSON Lines, a JSON list of rows, and GeoJSON."""

import json
import re
from typing import Any

import polars as pl

from footfall.errors import InputError
from footfall.io.geojson import plan_sheet
from footfall.io.sheet import Sheet
from footfall.tables import MAX_NESTING, MAX_PLAN_BYTES

_IS_PLAN = re.compile(rb'"type"\s*:\s*"FeatureCollection"')
_TOO_DEEP = re.compile(rb'(?:\[\s*|\{\s*"[^"\n]*"\s*:\s*){%d}' % (2 * MAX_NESTING))
_EDGE = 1 << 16


def read_json(data: bytes, origin: str) -> Sheet:
    if _IS_PLAN.search(data[:_EDGE] + data[-_EDGE:]):
        return plan_sheet(_document(data, origin), origin)
    if data[:_EDGE].lstrip().startswith(b"["):
        data = "\n".join(map(json.dumps, _document(data, origin))).encode()
    if _TOO_DEEP.search(data[: 16 * _EDGE]):
        raise InputError(f"{origin} is nested too deeply. Give one flat object a line.")
    try:
        # Read as text, so that an id keeps its spelling whether or not it is quoted.
        names = pl.scan_ndjson(data, infer_schema_length=None).collect_schema().names()
        return Sheet.of(origin, pl.read_ndjson(data, schema=dict.fromkeys(names, pl.String)))
    except pl.exceptions.PolarsError:
        for row, line in enumerate(data.splitlines(), start=1):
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
