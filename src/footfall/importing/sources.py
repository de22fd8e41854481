"""Reading tables as they stand, on one clock, with no venue built from them."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

from footfall.errors import InputError
from footfall.io.clock import Clock
from footfall.io.folder import LOG, PASSED_OVER, note_unread, read_settings, sort_entries
from footfall.io.formats.catalog import FORMATS, is_imdf, recognise
from footfall.io.paths import as_path, is_path
from footfall.io.reader import Reader, Table
from footfall.tables import LOGS, SCHEMAS
from footfall.venue.siting import Site

Paths: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
# What a file that is named after no table may be, with the most demanding first.
_UNNAMED = (*LOGS, "searches", "interactions", "labels", "counts", "items", "sensors", "places")


def as_paths(sources: Paths) -> list[Path]:
    given = [sources] if is_path(sources) else sources
    if not isinstance(given, list | tuple) or not given:
        raise InputError("Give the path of a file or a folder, or a list of such paths.")
    paths = [as_path(each) for each in given]
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the path.")
    return paths


def settings_of(paths: Sequence[Path]) -> dict[str, Any]:
    return {name: value for path in paths for name, value in read_settings(path).items()}


def read_tables(paths: Sequence[Path], reader: Reader) -> list[Table]:
    sources = _sources(paths, reader.options.format)
    # Logs first: searches find their devices in them.
    names = sorted(sources, key=lambda name: name not in (LOG, *LOGS))
    unnamed = [SCHEMAS[name] for name in _UNNAMED if name not in sources]
    tables = [
        reader.read(sources[name], *(unnamed if name == LOG else [SCHEMAS[name]])) for name in names
    ]
    reader.finder.refuse_unmet_choices()
    return [table for table in tables if table.counts.read] or tables[:1]


def settle_tables(tables: Sequence[Table], reader: Reader) -> Clock:
    timed = [table for table in tables if "time" in table.rows.columns]
    timed.sort(key=lambda table: table.counts.used == 0)
    clock = Site(tables).clock(reader.options.timezone, timed or tables, needs_zone=False)
    for table in tables:
        reader.settle(table, clock)
    return clock


def _sources(paths: Sequence[Path], format: str | None) -> dict[str, list[Path]]:
    folders = [path for path in paths if path.is_dir() and not is_imdf(path)]
    given = [path for path in paths if path not in folders]
    entries = sort_entries(given + [it for each in folders for it in sorted(each.iterdir())])
    tables, loose = entries.tables, entries.loose
    note_unread([file for file in entries.passed_over if file not in given], PASSED_OVER)
    for file in entries.passed_over:
        if file in given and (kind := recognise(file)):
            for name in tables.keys() & kind.tables_in([file]):
                tables[name].append(file)
    assigned = {file for files in tables.values() for file in files}
    # A file that was asked for is read, whatever its ending.
    loose += [file for file in given if file not in assigned and file not in loose]
    if format in FORMATS and loose:
        own = FORMATS[format].own_tables
        return tables | {name: tables.get(name, []) + loose for name in own}
    if entries.has_log:
        note_unread(loose)
    elif loose:
        tables[LOG] = loose
    if not tables:
        raise InputError(f"{paths[0]} holds no table and no export. Give the file's own path.")
    return tables
