"""Which files hold tables, and the rows of each."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import fastexcel
import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.io.blocks import read_bytes, text_blocks
from footfall.io.columns import MissingColumnsError
from footfall.io.damage import check_expansion, explaining_damage
from footfall.io.delimited import delimited_pieces
from footfall.io.formats.catalog import is_imdf, recognise
from footfall.io.json_tables import json_pieces
from footfall.io.paths import files_below, scan_parquet
from footfall.io.sheet import HeaderFinder, Piece, Sheet, totals_row
from footfall.tables import MAX_HEADER_ROW
from footfall.wording import listed

_SMALL_BYTES = 1 << 20  # such a file is fetched in one request
_FORMATS = {
    "delimited": (".csv", ".tsv", ".tab", ".txt"),
    "parquet": (".parquet", ".pq"),
    "workbook": (".xlsx", ".xlsm", ".xls", ".ods"),
    "json": (".jsonl", ".ndjson", ".json", ".geojson"),
}


def format_of(path: Path) -> str | None:
    name = path.name.lower().removesuffix(".gz")
    return next((kind for kind, endings in _FORMATS.items() if name.endswith(endings)), None)


def is_opt_out_list(path: Path) -> bool:
    return path.name.lower().startswith(("optout", "opt-out", "opt_out"))


def is_table_file(path: Path) -> bool:
    """Whether a file found in a folder is data, and not a note, a lock file or a hidden one."""
    aside = path.name.lower().startswith((".", "~$", "_", "readme", "license", "licence"))
    aside = aside or is_opt_out_list(path)
    return path.is_file() and not aside and bool(format_of(path) or recognise(path))


def table_files(path: Path) -> list[Path]:
    """A file itself, or the data files in a folder at any depth."""
    if not path.is_dir() or is_imdf(path):
        return [path]
    return [
        file
        for file in files_below(path)
        if not any(part.startswith(".") for part in file.parts[len(path.parts) :])
        and is_table_file(file)
    ]


def files_of(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if not path.is_dir() or is_imdf(path):
        return [path]
    if others := [
        f.name
        for f in path.iterdir()
        if f.is_file() and format_of(f) is None and f.name[0] not in "._" and not recognise(f)
    ]:
        progress.note(f"Not read in {path}, for their endings: {listed(sorted(others), most=5)}.")
    if not (files := table_files(path)):
        raise InputError(f"{path} holds no CSV, TSV, Parquet, xlsx or JSON Lines file.")
    return files


def read_file(file: Path, find_header: HeaderFinder) -> Iterator[Sheet]:
    return (piece.read(0, piece.height) for piece in file_pieces(file, find_header))


def file_pieces(file: Path, find_header: HeaderFinder) -> Iterator[Piece]:
    with explaining_damage(file):
        for piece in _pieces(file, find_header):
            yield Piece(piece.height, explaining_damage(file)(piece.read))


def _pieces(file: Path, find_header: HeaderFinder) -> Iterable[Piece]:
    origin, kind = str(file), format_of(file)
    if kind == "json":
        return json_pieces(text_blocks(file), origin)
    if kind in ("delimited", None):
        return delimited_pieces(text_blocks(file), origin, find_header)
    if kind == "parquet" and file.suffix.lower() != ".gz" and file.stat().st_size > _SMALL_BYTES:
        return [_parquet_piece(scan_parquet(file), origin)]
    data = read_bytes(file)
    if not data or data.isspace():
        return []
    if kind == "parquet":
        return [_parquet_piece(pl.scan_parquet(data), origin)]
    return map(Piece.of, _read_workbook(data, origin, find_header))


def _parquet_piece(scan: pl.LazyFrame, origin: str) -> Piece:
    def read(start: int, stop: int) -> Sheet:
        cells = scan.slice(start, stop - start).collect()
        return Sheet(origin, cells.columns, cells, start + 1)

    return Piece(scan.select(pl.len()).collect().item(), read)


def _read_workbook(data: bytes, origin: str, find_header: HeaderFinder) -> list[Sheet]:
    """Every sheet that has the table's columns."""
    if data.startswith(b"PK"):
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        check_expansion(origin, len(data), sum(member.file_size for member in members))
    workbook = fastexcel.read_excel(data)
    sheets, misses = [], []
    for name in workbook.sheet_names:
        cells = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
        rows = cells.head(MAX_HEADER_ROW).fill_null("").rows()
        try:
            header = find_header(rows)
        except MissingColumnsError as missing:
            misses.append((cells.height, missing))
            continue
        place = f"{origin}, sheet {name}"
        sheet = Sheet(place, list(rows[header]), cells[header + 1 :], header + 2, is_laid_out=True)
        sheets.append(replace(sheet, totals_row=totals_row(sheet.cells)))
    if misses and not sheets:
        raise max(misses, key=lambda miss: miss[0])[1]
    return sheets
