"""Result tables as CSV, Parquet, JSON or xlsx."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import polars as pl

from footfall.errors import InputError
from footfall.io.folder import is_input
from footfall.io.paths import is_remote, put
from footfall.wording import listed

_ENDINGS = (".csv", ".parquet", ".json", ".xlsx")
_SHEET_ROWS = 1_048_575
# A spreadsheet runs these as formulas. Ids such as -7 or @shop call nothing, and stay as they are.
_FORMULA = r"^([\s]*(=|[-+@][^(|!]*[(|!]))"


def check_destination(path: Path, inputs: Sequence[Path] = ()) -> None:
    """Refuse before the work is done, not after."""
    if path.suffix.lower() not in _ENDINGS:
        raise InputError(f"--out {path}: end the name in {listed(_ENDINGS, 'or')}.")
    if any(is_input(path, source) for source in inputs):
        raise InputError(f"--out {path} is one of the inputs. Give the result another name.")
    if path.is_dir() or not (is_remote(path) or path.parent.is_dir()):
        raise InputError(f"--out {path}: give a file's name in a folder that exists.")


def as_plain(table: pl.DataFrame) -> pl.DataFrame:
    """Times as ISO 8601 text."""
    columns = []
    for name, dtype in table.schema.items():
        if isinstance(dtype, pl.Datetime):
            layout = "%Y-%m-%dT%H:%M:%S%.f" + "%:z" * (dtype.time_zone is not None)
            columns.append(pl.col(name).dt.to_string(layout))
    return table.with_columns(columns)


def as_flat(table: pl.DataFrame) -> pl.DataFrame:
    return as_plain(table).with_columns(pl.col(pl.List(pl.String)).list.join("; "))


def write_csv(table: pl.DataFrame, stream: IO[Any]) -> None:
    as_flat(table).with_columns(pl.col(pl.String).str.replace(_FORMULA, "'$1")).write_csv(stream)


def add_text_sheet(workbook: Any, title: str | None = None) -> Any:
    """A worksheet on which text is never taken for a formula, a link or a number."""
    sheet = workbook.add_worksheet(title)
    sheet.add_write_handler(str, lambda page, *cell: page.write_string(*cell))
    return sheet


def _write_workbook(table: pl.DataFrame, stream: IO[bytes]) -> None:
    import xlsxwriter

    if table.height > _SHEET_ROWS:
        raise InputError(f"{table.height:,} rows do not fit a worksheet. Write .csv or .parquet.")
    with xlsxwriter.Workbook(stream) as workbook:
        formats: Any = {(pl.Int64, pl.Float64): "General"}
        as_flat(table).write_excel(
            workbook, add_text_sheet(workbook), dtype_formats=formats, autofit=True
        )


def write_table(table: pl.DataFrame, path: Path) -> None:
    check_destination(path)
    with put(path) as stream:
        if path.suffix.lower() == ".parquet":
            table.write_parquet(stream)
        elif path.suffix.lower() == ".json":
            stream.write(as_plain(table).write_json().encode())
        elif path.suffix.lower() == ".xlsx":
            _write_workbook(table, stream)
        else:
            write_csv(table, stream)
