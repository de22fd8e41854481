"""Which file of an input folder is which table, and the options beside them."""

import os
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from footfall import progress
from footfall.errors import InputError
from footfall.io.delimited import as_utf8
from footfall.io.files import is_table_file
from footfall.io.sheet import Source
from footfall.tables import LOGS, SCHEMAS
from footfall.wording import listed

LOG = "log"  # presence or positions: its columns will tell
SETTINGS = "footfall.toml"


def as_folder(source: Source) -> Path | None:
    return Path(source) if isinstance(source, str | os.PathLike) and Path(source).is_dir() else None


def find_tables(source: Source, logs: Sequence[str] = LOGS) -> dict[str, Any]:
    """The source of each table. Files named after no table are the log, if none of `logs` is."""
    folder = as_folder(source)
    if folder is None:
        return {LOG: source}
    tables: dict[str, list[Path]] = {}
    loose: list[Path] = []
    for entry in sorted(folder.iterdir()):
        name = re.split(r"[^a-z]", entry.name.lower())[0]
        if name in SCHEMAS and (entry.is_dir() or is_table_file(entry)):
            tables.setdefault(name, []).append(entry)
        elif is_table_file(entry):
            is_plan = ".geojson" in entry.name.lower()
            (tables.setdefault("places", []) if is_plan else loose).append(entry)
        elif entry.is_dir() and not _is_ours(entry) and any(map(is_table_file, entry.rglob("*"))):
            loose.append(entry)  # 2026/03/31.csv, or date=2026-03-31/part.parquet
    if any(log in tables for log in logs):
        if loose:
            names = listed((file.name for file in loose), most=5)
            progress.note(f"Not read, since no table has such a name: {names}.")
        return tables
    if not loose:
        raise InputError(
            f"{folder} holds no log. Put a table of {listed(logs, 'or')} in it, "
            f"such as {logs[0]}.csv, or give the log's own path. A file whose name begins "
            "with another table's, such as visitors or counts, is taken for that table."
        )
    return {LOG: loose, **tables}


def _is_ours(folder: Path) -> bool:
    """Results kept beside their input are no part of it."""
    marks = ("manifest.json", "model.json", "export.json", "simulation.json")
    return folder.name.startswith(".") or any((folder / mark).exists() for mark in marks)


def is_input(path: Path, source: Path) -> bool:
    """Whether an existing file would be read for this source."""
    if not (path.exists() and source.exists() and path.resolve().is_relative_to(source.resolve())):
        return False
    entries = [
        entry
        for found in find_tables(source, (*LOGS, "interactions")).values()
        for entry in (found if source.is_dir() else [found])
    ]
    return any(path.resolve().is_relative_to(entry.resolve()) for entry in entries)


def read_settings(source: Source) -> dict[str, Any]:
    folder = as_folder(source)
    if folder is None or not (path := folder / SETTINGS).is_file():
        return {}
    try:
        return tomllib.loads(as_utf8(path.read_bytes(), str(path)).decode())
    except (tomllib.TOMLDecodeError, RecursionError) as problem:
        raise InputError(
            f'{path} is not valid TOML: {problem}. Write lines like timezone = "Asia/Seoul".'
        ) from None
