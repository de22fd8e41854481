"""`import`: exports written as a folder of our tables, which every command reads."""

import json
import os
from dataclasses import fields
from typing import Any

import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.importing.sources import Paths, as_paths, read_tables, settings_of, settle_tables
from footfall.io.clock import Clock
from footfall.io.folder import SETTINGS
from footfall.io.ids import marked
from footfall.io.paths import as_path, is_within
from footfall.io.reader import Reader, Table
from footfall.options import PrivacyOptions
from footfall.store.folders import IMPORT
from footfall.store.key import Hasher
from footfall.store.shield import Shield
from footfall.tables import SCHEMAS


def import_tables(sources: Paths, *, out: str | os.PathLike[str], **options: Any) -> pl.DataFrame:
    """Write the tables that these files or folders give, as Parquet files in `out`.

    Visitor ids are hashed unless `keep_ids` is set. Returns each table's count of records.
    """
    paths, folder = as_paths(sources), as_path(out)
    settings = settings_of(paths)
    chosen = PrivacyOptions.of(options, settings)
    IMPORT.check_destination(folder)
    if any(is_within(path, folder) for path in paths):
        raise InputError(f"--out {folder} holds the input. Give the tables a folder of their own.")
    shield = Shield.for_job(paths, folder, chosen)
    reader = Reader(chosen, shield.hasher)
    tables = read_tables(paths, reader)
    clock = settle_tables(tables, reader)
    shield = shield.screen(tables)
    for table in tables:
        if table.counts.not_used:
            progress.note(f"Not used for {table.name}: {table.counts.reasons}.")
    if not (filled := [table for table in tables if table.rows.height]):
        raise InputError(f"{tables[0].origin} has no rows that can be used. Try footfall inspect.")
    index = {
        **shield.facts,
        "randomised_share": reader.visitor_names.randomised_share,
        "rows": {table.name: vars(table.counts) for table in tables},
    }
    # UTC stands in where no zone is known, and is kept only if it was asked for.
    zone = chosen.timezone if clock.zone == "UTC" else clock.zone
    with IMPORT.writing(folder, index) as draft:
        for table in filled:
            with (draft / f"{table.name}.parquet").open("wb") as file:
                _plain(table, clock, shield.hasher).write_parquet(file)
        for name, content in shield.files.items():
            (draft / name).write_bytes(content)
        (draft / SETTINGS).write_text(_settings_text(settings, zone), encoding="utf-8")
    counts = [(table.name, table.counts.read, table.counts.used) for table in tables]
    return pl.DataFrame(counts, ["table", "read", "written"], orient="row")


def _plain(table: Table, clock: Clock, hasher: Hasher | None) -> pl.DataFrame:
    rows = table.typed(clock)
    if hasher is None:
        return rows
    ids = {"visitor", "id"}.intersection(SCHEMAS[table.name].roles)
    return rows.with_columns(marked(rows[name], hasher.fingerprint).alias(name) for name in ids)


def _settings_text(settings: dict[str, Any], zone: str | None) -> str:
    """The input's options, less those for reading it, which have done their work."""
    spent = {option.name for option in fields(PrivacyOptions)} - {"keep_ids"}
    kept = {
        name: value
        for name, value in settings.items()
        if name.strip().lower().replace("-", "_") not in spent
    }
    if zone is not None:
        kept["timezone"] = zone
    lines = (
        f"{json.dumps(name)} = {json.dumps(value, ensure_ascii=False, default=str)}\n"
        for name, value in kept.items()
    )
    return "".join(lines)
