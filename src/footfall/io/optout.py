"""Lists of visitors who have opted out."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import polars as pl

from footfall.errors import InputError
from footfall.io.blocks import as_utf8, read_bytes
from footfall.io.columns import ColumnFinder
from footfall.io.damage import explaining_damage
from footfall.io.files import format_of, is_opt_out_list, read_file
from footfall.io.ids import ROUNDED_ID, WRITTEN_MAC, as_text, clean_text
from footfall.tables import Schema

_Grid = list[list[str]]
_OF_IDS = (Schema("", ("visitor",)), Schema("", ("id",)))


def opt_out_lists(sources: Iterable[Path]) -> list[Path]:
    """Those in these folders, or among these files."""
    entries = (it for each in sources for it in (each.iterdir() if each.is_dir() else [each]))
    return sorted(entry for entry in entries if is_opt_out_list(entry) and entry.is_file())


def read_opt_outs(file: Path) -> pl.Series:
    """The ids of a list that may have a header, and other columns such as a date."""
    if not file.is_file():
        raise InputError(f"The opt-out list {file} is not a file. Check the path.")
    with explaining_damage(file):
        ids = [each for grid in _grids(file) for each in _ids_in(grid)]
    cleaned = clean_text(pl.Series(ids, dtype=pl.String)).drop_nulls()
    if cleaned.str.contains(ROUNDED_ID).any():
        raise InputError(f"{file} has ids that a spreadsheet has rounded. Export them as text.")
    return cleaned


def _grids(file: Path) -> list[_Grid]:
    """Text is split here, since a sniffer takes the colons of MAC addresses for separators."""
    if format_of(file) in (None, "delimited"):
        text = as_utf8(read_bytes(file), str(file)).decode()
        lines = [line for line in text.splitlines() if line.strip() and line.lstrip()[0] != "#"]
        found = re.search(r"[,;\t|]", re.sub(r'"[^"]*"', "", "\n".join(lines)))
        return [[next(csv.reader([it], delimiter=found[0] if found else ",")) for it in lines]]
    sheets = list(read_file(file, lambda _: 0))
    texts = (pl.DataFrame([as_text(it).fill_null("") for it in sheet.cells]) for sheet in sheets)
    return [[it.headers, *map(list, text.rows())] for it, text in zip(sheets, texts, strict=True)]


def _ids_in(grid: _Grid) -> list[str]:
    """The columns that are headed as ids, or else the first; and a MAC address wherever it is."""
    headed = _headed(grid[0]) if grid else []
    rows = grid[1:] if headed else grid
    cells = pl.Series([cell.strip() for row in rows for cell in row], dtype=pl.String)
    listed = [row[at] for row in rows for at in headed or [0] if at < len(row)]
    return listed + cells.str.extract_all(WRITTEN_MAC).explode().drop_nulls().to_list()


def _headed(headers: Sequence[str]) -> list[int]:
    """A bare `id` beside other ids may number the rows, and must not opt out visitor 1."""
    finder = ColumnFinder({})
    found = [
        at
        for at, header in enumerate(headers)
        if finder.fits([header], _OF_IDS) or re.fullmatch(r"(?i)\s*e?-?mail[\w ]*", header)
    ]
    return [at for at in found if headers[at].strip().lower() != "id"] or found
