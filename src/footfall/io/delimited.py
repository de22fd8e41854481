"""CSV and TSV."""

import codecs
import csv
import re

import charset_normalizer
import clevercsv
import polars as pl

from footfall.errors import InputError
from footfall.io.sheet import HeaderFinder, Sheet
from footfall.tables import MAX_COLUMNS, MAX_HEADER_ROW

_HEAD_BYTES = 1 << 16
_SEPARATORS = [",", ";", "\t", "|"]


def as_utf8(data: bytes, origin: str) -> bytes:
    """Text in any encoding as UTF-8 with plain line ends."""
    if not _is_utf8(data):
        match = charset_normalizer.from_bytes(data).best()
        if match is None:
            raise InputError(f"{origin} is not text. Save it as CSV in UTF-8, Parquet or xlsx.")
        data = str(match).encode()
    data = data.removeprefix(codecs.BOM_UTF8)
    return data if b"\n" in data[:_HEAD_BYTES] else data.replace(b"\r", b"\n")


def _is_utf8(data: bytes) -> bool:
    """The detector is not asked about valid UTF-8: it takes a few accents for Korean."""
    try:
        return b"\0" not in data[:4] and (data.isascii() or bool(data.decode()))
    except UnicodeDecodeError:
        return False


def read_delimited(
    data: bytes, origin: str, find_header: HeaderFinder, rows_before: int = 0
) -> Sheet:
    """`rows_before` is how many of the file's rows are left out, where this is a part of it."""
    data = as_utf8(data, origin)
    lines = data[:_HEAD_BYTES].decode(errors="replace").replace("\0", "").split("\n")
    sample = "\n".join(line for line in lines[: 2 * MAX_HEADER_ROW] if line.strip())
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=_SEPARATORS)
    separator = (dialect and dialect.delimiter) or ","
    rows = [
        next(csv.reader([line.replace("\r", "")], delimiter=separator, skipinitialspace=True), [])
        for line in lines[:MAX_HEADER_ROW]
    ]
    header = find_header(rows)
    headers = rows[header]
    if len(headers) > MAX_COLUMNS:
        raise InputError(f"{origin} has over {MAX_COLUMNS:,} columns. Export only those needed.")
    try:
        # One column more than the header has, to catch rows that spill over.
        cells = pl.read_csv(
            data,
            has_header=False,
            separator=separator,
            skip_lines=header,
            schema={f"column_{index}": pl.String for index in range(len(headers) + 1)},
            missing_columns="insert",
            truncate_ragged_lines=True,
        ).slice(1)
    except pl.exceptions.PolarsError:
        row = rows_before + _badly_quoted_line(data, separator)
        raise InputError(
            f"{origin}, row {row}: a quotation mark is out of "
            'place. Put the whole cell in quotes and double those inside it, as in "5"" nails".'
        ) from None
    return Sheet(origin, headers, cells, first_row=rows_before + header + 2, separator=separator)


def _badly_quoted_line(data: bytes, separator: str) -> int:
    mark = re.escape(separator).encode()
    well_quoted = rb'(?<![^%s\n])"(?:[^"]|"")*+"(?![^%s\r\n])' % (mark, mark)
    stray = (found for found in re.finditer(well_quoted + b'|"', data) if found[0] == b'"')
    return data.count(b"\n", 0, next((found.start() for found in stray), 0)) + 1
