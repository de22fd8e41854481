"""From a file, a folder or a frame to sheets of cells."""

import gzip
import io
import os
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import fastexcel
import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.io.columns import MissingColumnsError
from footfall.io.damage import check_expansion, explaining_damage
from footfall.io.delimited import as_utf8, read_delimited
from footfall.io.formats.catalog import Format, is_imdf, recognise
from footfall.io.formats.reading import Exports
from footfall.io.frames import as_polars
from footfall.io.sheet import HeaderFinder, Sheet, Source
from footfall.tables import MAX_HEADER_ROW
from footfall.wording import listed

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
    return sorted(
        file
        for file in path.rglob("*")
        if is_table_file(file)
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
    )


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


def read_sheets(
    source: Source | Sequence[Path],
    find_header: HeaderFinder,
    exports: Exports,
    wanted: Sequence[str],
) -> Iterator[Sheet]:
    """`wanted` names the tables that an export among the files may be read as."""
    if isinstance(source, str | os.PathLike):
        source = [Path(source)]
    if not isinstance(source, list | tuple):
        yield Sheet.of("the frame", as_polars(source))
        return
    by_format: dict[Format | None, list[Path]] = {}
    for path in source:
        for file in files_of(Path(path)):
            by_format.setdefault(exports.format_of(file, wanted), []).append(file)
    for kind, files in by_format.items():
        if kind is None:
            yield from _read_tables(files, find_header, wanted)
        else:
            yield exports.sheet(kind, files, wanted)


def _read_tables(
    files: Sequence[Path], find_header: HeaderFinder, wanted: Sequence[str]
) -> Iterator[Sheet]:
    for done, file in enumerate(files):
        progress.step(f"Reading {file.name}", done, len(files))
        try:
            with explaining_damage(file):
                yield from read_file(file, find_header)
        except MissingColumnsError as missing:
            # An export's first line is a record, and must not be quoted as if it were a header.
            if (kind := recognise(file)) and set(kind.tables).isdisjoint(wanted):
                raise InputError(
                    f"{file} holds {listed(kind.tables)} ({kind.title}), not "
                    f"{listed(wanted, 'or')}. Put it in one folder with the log, and give that."
                ) from None
            aside = " If it is not a part of this table, move or rename it." * (len(files) > 1)
            raise InputError(f"{file}: {missing}{aside}") from None


def read_file(file: Path, find_header: HeaderFinder) -> Iterator[Sheet]:
    origin, kind = str(file), format_of(file)
    data = read_bytes(file)
    if not data or data.isspace():
        return
    if kind == "parquet":
        yield Sheet.of(origin, pl.read_parquet(data))
    elif kind == "workbook":
        yield from _read_workbook(data, origin, find_header)
    elif kind == "json":
        from footfall.io.json_tables import read_json  # brings in the geometry library

        yield read_json(as_utf8(data, origin), origin)
    else:
        yield read_delimited(data, origin, find_header)


def read_bytes(file: Path) -> bytes:
    if file.suffix.lower() != ".gz":
        return file.read_bytes()
    unpacked, packed_size = io.BytesIO(), file.stat().st_size
    with gzip.open(file) as stream:
        while block := stream.read(1 << 24):
            unpacked.write(block)
            check_expansion(str(file), packed_size, unpacked.tell())
    return unpacked.getvalue()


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
        sheets.append(Sheet(place, list(rows[header]), cells.slice(header + 1), header + 2))
    if misses and not sheets:
        raise max(misses, key=lambda miss: miss[0])[1]
    return sheets
