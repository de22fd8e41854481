"""The output folder: tables written in parts, and a record of which files are the simulator's."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from footfall.errors import InputError

MARKER = "truth/simulation.json"
PART_ROWS = 2_000_000  # a table is written out once this many rows are waiting
_GENERATOR = "footfall simulate"
_TABLES = (
    "sensors|presence|positions|searches|interactions|items|labels|links|visitors|counts"
    "|truth/(visits|stays|parties|visitors|queries)"
)


def _file_pattern(formats: str) -> re.Pattern[str]:
    """The names that a simulation can write."""
    return re.compile(rf"places\.geojson|footfall\.toml|({_TABLES})(/part-\d+)?\.({formats})")


class Folder:
    """Making one clears the earlier simulation in it, if any, and touches nothing else."""

    def __init__(self, root: Path, format: str, arguments: dict[str, Any]) -> None:
        _clear(root, format)
        self.rows: Counter[str] = Counter()
        self._root, self._format = root, format
        self._record: dict[str, Any] = {"generator": _GENERATOR, **arguments, "files": []}
        self._waiting: defaultdict[str, list[pl.DataFrame]] = defaultdict(list)
        self._parts: Counter[str] = Counter()
        (root / MARKER).parent.mkdir(parents=True, exist_ok=True)
        self._save_record()

    def write_text(self, name: str, text: str) -> None:
        with self._create(name) as file:
            file.write(text.encode())

    def append(self, table: str, rows: pl.DataFrame) -> None:
        # Writing only when more rows follow lets a table that fits one part be one file.
        if sum(map(len, self._waiting[table])) >= PART_ROWS:
            self._write_part(table)
        self._waiting[table].append(rows)
        self.rows[table] += len(rows)

    def finish(self, **facts: float) -> None:
        for table in self._waiting:
            if self._parts[table]:
                self._write_part(table)
            else:
                self._write(table, table)
        self._record |= facts
        self._save_record()

    def _write_part(self, table: str) -> None:
        self._parts[table] += 1
        self._write(table, f"{table}/part-{self._parts[table]:04}")

    def _write(self, table: str, stem: str) -> None:
        rows = pl.concat(self._waiting[table])
        with self._create(f"{stem}.{self._format}") as file:
            if self._format == "csv":
                rows.write_csv(file, datetime_format="%Y-%m-%dT%H:%M:%S%:z")
            else:
                rows.write_parquet(file, compression="snappy")
        self._waiting[table].clear()

    @contextmanager
    def _create(self, name: str) -> Iterator[BinaryIO]:
        """Record a file before filling it, so that an interrupted run can be replaced too."""
        path = self._root / name
        path.parent.mkdir(exist_ok=True)
        with path.open("xb") as file:
            self._record["files"].append(name)
            self._save_record()
            yield file

    def _save_record(self) -> None:
        (self._root / MARKER).write_bytes(json.dumps(self._record, indent=2).encode() + b"\n")


def _clear(root: Path, format: str) -> None:
    if root.exists() and not root.is_dir():
        raise InputError(f"{root} is a file. Name a new or empty folder.")
    if not root.exists() or not any(root.iterdir()):
        return
    recorded = _recorded_files(root)
    present = sorted(path.relative_to(root).as_posix() for path in root.rglob("*"))
    for name in filter(_file_pattern(format).fullmatch, present):
        if name not in recorded:
            raise InputError(
                f"{root / name} is not from the earlier simulation and could be overwritten. "
                "Move it, or name a new or empty folder."
            )
    for name in filter(_file_pattern("csv|parquet").fullmatch, present):
        if name in recorded:
            path = root / name
            path.unlink()
            if path.stem.startswith("part-"):
                with suppress(OSError):  # the folder goes with its last file
                    path.parent.rmdir()


def _recorded_files(root: Path) -> set[str]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        record = json.loads((root / MARKER).read_bytes())
        if record["generator"] == _GENERATOR:
            return set(record["files"])
    raise InputError(
        f"{root} is not empty and does not hold an earlier simulation. Name a new or empty folder."
    )
