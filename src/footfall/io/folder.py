"""Which file of an input folder is which table, and the options beside them."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from footfall import progress
from footfall.errors import InputError
from footfall.io.blocks import as_utf8
from footfall.io.files import is_table_file, table_files
from footfall.io.formats.catalog import Format, has_columns, is_binary, is_imdf, recognise
from footfall.io.paths import as_path, files_below, is_path, is_within
from footfall.io.sheet import Source
from footfall.tables import LOGS, SCHEMAS
from footfall.wording import listed

LOG = "log"  # presence or positions: its columns will tell
INTERACTIONS = "interactions"
_KINDS_OF_INTERACTIONS = ("ratings", "clicks", "purchases")
SETTINGS = "footfall.toml"
PASSED_OVER = "other files give the table"
IMPORT_INDEX = "_import.json"  # the underscore keeps it from being read as a table
_INDEX_HEAD = 200  # bytes, within which an index names its format


@dataclass
class Entries:
    """Files and folders, sorted out."""

    tables: dict[str, list[Path]]
    loose: list[Path]  # neither name nor content assigns these to a table
    passed_over: list[Path]  # exports of a table that has other files, and what lies among them

    @property
    def has_log(self) -> bool:
        return not self.tables.keys().isdisjoint(LOGS)

    @property
    def interactions(self) -> list[Path]:
        """The loose ones that are named after a kind of interaction."""
        return [it for it in self.loose if it.name.lower().startswith(_KINDS_OF_INTERACTIONS)]


def as_folder(source: Source) -> Path | None:
    return as_path(source) if is_path(source) and as_path(source).is_dir() else None


def find_tables(source: Source, logs: Sequence[str] = LOGS) -> dict[str, Any]:
    """The source of each table. Files named after no table are the log, if none of `logs` is.

    An export belongs to the tables that it gives, whatever it is called. Where
    interactions are among `logs`, they may be called ratings, clicks or purchases.
    """
    folder = as_folder(source)
    if folder is None:
        paths = [as_path(source)] if is_path(source) else []
        exported = _by_table(_exports(paths))
        return exported if len(exported) > 1 else {LOG: source}
    entries = sort_entries(sorted(folder.iterdir()))
    tables, loose = entries.tables, entries.loose
    note_unread(entries.passed_over, PASSED_OVER)
    if INTERACTIONS in logs and INTERACTIONS not in tables and (named := entries.interactions):
        return {LOG: loose, INTERACTIONS: named, **tables}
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


def sort_entries(entries: Sequence[Path]) -> Entries:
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
            entry.is_dir() and not is_ours(entry) and any(map(is_table_file, files_below(entry)))
        ):
            unnamed.append(entry)  # 2026/03/31.csv, or date=2026-03-31/part.parquet
    # Meraki's payloads in positions/ give presence too.
    named = [entry for log in LOGS for entry in tables.get(log, [])]
    chosen, exports = _exports(named), _exports(unnamed)
    found = {file for files in exports.values() for file in files}
    holders = found.union(*(file.parents for file in found))
    loose = [entry for entry in unnamed if entry not in holders]
    # An export may be only what a plain log beside it was made from, so that log comes first.
    taken = set(tables)
    if exports and not named:
        others = [file for entry in unnamed for file in table_files(entry) if file not in found]
        if any(is_binary(file) or has_columns(file, LOGS) for file in others):
            taken, loose = taken.union(LOGS), others
    for kind, files in exports.items():
        if not taken.issuperset(kind.own_tables):
            chosen.setdefault(kind, []).extend(files)
    tables = _by_table(chosen) | tables
    used = set(loose).union(*tables.values())
    held = (file for entry in unnamed if entry in holders for file in table_files(entry))
    return Entries(tables, loose, [file for file in held if file not in used])


def note_unread(files: Sequence[Path], why: str = "no table has such a name") -> None:
    if files:
        names = listed((file.name for file in files), most=5)
        progress.note(f"Not read, since {why}: {names}.")


def _exports(entries: Sequence[Path]) -> dict[Format, list[Path]]:
    """The exports at or below these paths."""
    by_format: dict[Format, list[Path]] = {}
    for entry in entries:
        for file in table_files(entry):
            if kind := recognise(file):
                by_format.setdefault(kind, []).append(file)
    return by_format


def _by_table(exports: dict[Format, list[Path]]) -> dict[str, list[Path]]:
    tables: dict[str, list[Path]] = {}
    for kind, files in exports.items():
        for name in kind.tables_in(files):
            tables.setdefault(name, []).extend(files)
    return tables


def is_a_model(folder: Path) -> bool:
    """Or an analysis, which holds models. Other programs write files of these names too."""
    for index, kind in (("manifest.json", b"analysis"), ("model.json", b"model")):
        if (folder / index).is_file():
            with (folder / index).open("rb") as file:
                if b'"footfall %b"' % kind in file.read(_INDEX_HEAD):
                    return True
    return False


def is_ours(folder: Path) -> bool:
    """Results kept beside their input are no part of it."""
    return folder.name.startswith(".") or holds_a_result(folder)


def holds_a_result(folder: Path) -> bool:
    kinds = ("manifest", "model", "export", "simulation", "comparison")
    marks = (*(f"{kind}.json" for kind in kinds), IMPORT_INDEX)
    return any((folder / mark).exists() for mark in marks)


def is_input(path: Path, source: Path) -> bool:
    """Whether an existing file would be read for this source."""
    if not (path.exists() and source.exists() and is_within(path, source)):
        return False
    if not source.is_dir():
        return True
    entries = sort_entries(sorted(source.iterdir()))
    read = [entry for files in entries.tables.values() for entry in files]
    read += entries.interactions if entries.has_log else entries.loose
    return any(is_within(path, entry) for entry in read)


def _holds_checkins(entries: Sequence[Path]) -> bool:
    """Whether one of these is a file of check-ins, and is not passed over for another log."""
    files = {entry for entry in entries if (kind := recognise(entry)) and kind.is_checkins}
    return bool(files and files.difference(sort_entries(entries).passed_over))


def read_settings(source: Source) -> dict[str, Any]:
    """The options in footfall.toml, over those that an export's format implies."""
    if not is_path(source):
        return {}
    folder = as_folder(source)
    if folder and is_a_model(folder):  # every job reads its settings first
        raise InputError(f"{folder} holds results, and no log. Give a log, or a folder of tables.")
    entries = sorted(folder.iterdir()) if folder else [as_path(source)]
    implied = {"checkins": True} if _holds_checkins(entries) else {}
    if folder is None or not (path := folder / SETTINGS).is_file():
        return implied
    try:
        return implied | tomllib.loads(as_utf8(path.read_bytes(), str(path)).decode())
    except (tomllib.TOMLDecodeError, RecursionError) as problem:
        raise InputError(
            f'{path} is not valid TOML: {problem}. Write lines like timezone = "Asia/Seoul".'
        ) from None
