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
from footfall.io.files import is_table_file, table_files
from footfall.io.formats.catalog import Format, is_imdf, recognise
from footfall.io.sheet import Source
from footfall.tables import LOGS, SCHEMAS
from footfall.wording import listed

LOG = "log"  # presence or positions: its columns will tell
SETTINGS = "footfall.toml"
IMPORT_INDEX = "_import.json"  # the underscore keeps it from being read as a table


def as_folder(source: Source) -> Path | None:
    return Path(source) if isinstance(source, str | os.PathLike) and Path(source).is_dir() else None


def find_tables(source: Source, logs: Sequence[str] = LOGS) -> dict[str, Any]:
    """The source of each table. Files named after no table are the log, if none of `logs` is.

    An export belongs to the tables that it gives, whatever it is called.
    """
    folder = as_folder(source)
    if folder is None:
        exported = _exported([Path(source)]) if isinstance(source, str | os.PathLike) else {}
        return exported if len(exported) > 1 else {LOG: source}
    tables, loose = sort_entries(sorted(folder.iterdir()))
    if any(log in tables for log in logs):
        note_unread(loose)
        return tables
    if not loose:
        raise InputError(
            f"{folder} holds no log. Put a table of {listed(logs, 'or')} in it, "
            f"such as {logs[0]}.csv, or give the log's own path. A file whose name begins "
            "with another table's, such as visitors or counts, is taken for that table."
        )
    return {LOG: loose, **tables}


def sort_entries(entries: Sequence[Path]) -> tuple[dict[str, list[Path]], list[Path]]:
    """Files and folders by table, and those that neither name nor content assigns to one."""
    tables: dict[str, list[Path]] = {}
    unnamed: list[Path] = []
    for entry in entries:
        name = re.split(r"[^a-z]", entry.name.lower())[0]
        if name in SCHEMAS and (entry.is_dir() or is_table_file(entry)):
            tables.setdefault(name, []).append(entry)
        elif is_table_file(entry):
            is_plan = ".geojson" in entry.name.lower()
            (tables.setdefault("places", []) if is_plan else unnamed).append(entry)
        elif is_imdf(entry) or (
            entry.is_dir() and not _is_ours(entry) and any(map(is_table_file, entry.rglob("*")))
        ):
            unnamed.append(entry)  # 2026/03/31.csv, or date=2026-03-31/part.parquet
    # Meraki's payloads in positions/ give presence too. What is named after a table comes first.
    exported = _exported([entry for log in LOGS for entry in tables.get(log, [])] + unnamed)
    tables = exported | tables
    exports = {file for files in exported.values() for file in files}
    holders = exports.union(*(file.parents for file in exports))
    loose = [entry for entry in unnamed if entry not in holders]
    used = {file for files in tables.values() for file in files}
    held = (file for entry in unnamed if entry in holders for file in table_files(entry))
    note_unread([file for file in held if file not in used])
    return tables, loose


def note_unread(files: Sequence[Path]) -> None:
    if files:
        names = listed((file.name for file in files), most=5)
        progress.note(f"Not read, since no table has such a name: {names}.")


def _exported(entries: Sequence[Path]) -> dict[str, list[Path]]:
    """The exports at or below these paths, by the tables that they give."""
    by_format: dict[Format, list[Path]] = {}
    for entry in entries:
        for file in table_files(entry):
            if kind := recognise(file):
                by_format.setdefault(kind, []).append(file)
    tables: dict[str, list[Path]] = {}
    for kind, files in by_format.items():
        for name in kind.tables_in(files):
            tables.setdefault(name, []).extend(files)
    return tables


def _is_ours(folder: Path) -> bool:
    """Results kept beside their input are no part of it."""
    marks = ("manifest.json", "model.json", "export.json", "simulation.json", IMPORT_INDEX)
    return folder.name.startswith(".") or any((folder / mark).exists() for mark in marks)


def is_input(path: Path, source: Path) -> bool:
    """Whether an existing file would be read for this source."""
    if not (path.exists() and source.exists() and path.resolve().is_relative_to(source.resolve())):
        return False
    entries = [
        entry
        for found in find_tables(source, (*LOGS, "interactions")).values()
        for entry in (found if isinstance(found, list) else [found])
    ]
    return any(path.resolve().is_relative_to(entry.resolve()) for entry in entries)


def read_settings(source: Source) -> dict[str, Any]:
    """The options in footfall.toml, over those that an export's format implies."""
    if not isinstance(source, str | os.PathLike):
        return {}
    folder = as_folder(source)
    kinds = map(recognise, folder.iterdir() if folder else [Path(source)])
    implied = {"checkins": True} if any(kind and kind.is_checkins for kind in kinds) else {}
    if folder is None or not (path := folder / SETTINGS).is_file():
        return implied
    try:
        return implied | tomllib.loads(as_utf8(path.read_bytes(), str(path)).decode())
    except (tomllib.TOMLDecodeError, RecursionError) as problem:
        raise InputError(
            f'{path} is not valid TOML: {problem}. Write lines like timezone = "Asia/Seoul".'
        ) from None
