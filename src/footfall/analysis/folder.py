"""An analysis folder, opened."""

import os
from pathlib import Path
from typing import ClassVar

import polars as pl

from footfall.errors import InputError
from footfall.io.paths import as_path, scan_parquet
from footfall.store.folders import ANALYSIS, FolderKind
from footfall.wording import quoted


class ResultFolder:
    """Tables and a report."""

    _KIND: ClassVar[FolderKind]

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = as_path(folder)
        self.manifest = self._KIND.read_index(self.folder)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.folder)!r})"

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    @property
    def tables(self) -> list[str]:
        return list(self.manifest["tables"])

    def __getitem__(self, name: str) -> pl.DataFrame:
        path = self._file(name)
        try:
            return pl.read_parquet(path.read_bytes())
        except ConnectionError:
            raise
        except (OSError, pl.exceptions.PolarsError):
            raise InputError(f"{path} is missing or damaged. Run the analysis again.") from None

    def scan(self, name: str) -> pl.LazyFrame:
        """For a table too large to read whole."""
        return scan_parquet(self._file(name))

    def _file(self, name: str) -> Path:
        if name not in self.tables:
            raise InputError(f"There is no table {quoted(name)}, only {', '.join(self.tables)}.")
        return self.folder / f"{name}.parquet"


class Analysis(ResultFolder):
    """`analysis["visits"]` reads a result table; `manifest` has the options and row counts."""

    _KIND = ANALYSIS

    def export(self, out: str | os.PathLike[str], tenant: str | None = None) -> pl.DataFrame:
        """Write a workbook for each tenant, or for one by id or name. Returns place and file."""
        from footfall.report.tenants import write_workbooks

        tables = {name: self[name] for name in self.tables if name not in ("visits", "stays")}
        return write_workbooks(tables, self.manifest, as_path(out), tenant)
