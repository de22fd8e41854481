"""The analysis folder, written whole."""

from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import IO, Any

import polars as pl
from polars.io.plugins import register_io_source

from footfall import progress
from footfall.analysis.results import Results
from footfall.report.page import render
from footfall.store.folders import ANALYSIS
from footfall.visits.attendance import Attendance


def write_folder(
    folder: Path, activity: Attendance, results: Results, files: Mapping[str, bytes]
) -> None:
    manifest, tables = results.facts, results.tables
    with ANALYSIS.writing(folder, manifest, linked=results.linked) as draft:
        sizes = {}
        for name, parts in results.long.items():
            progress.step(f"Writing {name}")
            with (draft / f"{name}.parquet").open("wb") as file:
                sizes[name] = _write_parts(parts, file)
        manifest["tables"] = sizes | {name: table.height for name, table in tables.items()}
        for done, (name, table) in enumerate(tables.items()):
            progress.step("Writing tables", done, len(tables))
            with (draft / f"{name}.parquet").open("wb") as file:
                table.write_parquet(file, compression_level=1)
        for name, content in files.items():
            (draft / name).write_bytes(content)
        (draft / "models").mkdir()
        for name, model in results.models.items():
            model.save(draft / "models" / name)
        progress.step("Writing the report")
        (draft / "report.html").write_text(render(activity, tables, manifest), encoding="utf-8")


def _write_parts(parts: Iterator[pl.DataFrame], file: IO[bytes]) -> int:
    """Returns how many rows there are."""
    first, sizes = next(parts), []

    def source(*_: Any) -> Iterator[pl.DataFrame]:
        for part in chain([first], parts):
            sizes.append(part.height)
            yield part

    register_io_source(source, schema=first.schema).sink_parquet(file, compression_level=1)
    return sum(sizes)
