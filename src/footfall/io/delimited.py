"""CSV and TSV."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import polars as pl

from footfall.errors import InputError
from footfall.io.blocks import HEAD_BYTES, as_utf8
from footfall.io.sheet import HeaderFinder, Piece, Sheet, totals_row
from footfall.tables import MAX_COLUMNS, MAX_HEADER_ROW, MAX_RECORD_BYTES

_SEPARATORS = [",", ";", "\t", "|"]


@dataclass
class _Layout:
    origin: str
    separator: str
    headers: list[str]
    titles: int  # lines above the header

    @classmethod
    def of(cls, data: bytes, origin: str, find_header: HeaderFinder) -> "_Layout":
        import clevercsv  # which goes through all of Unicode as it loads

        lines = data[:HEAD_BYTES].decode(errors="replace").replace("\0", "").split("\n")
        sample = "\n".join(line for line in lines[: 2 * MAX_HEADER_ROW] if line.strip())
        dialect = clevercsv.Sniffer().sniff(sample, delimiters=_SEPARATORS)
        separator = (dialect and dialect.delimiter) or ","
        split = partial(csv.reader, delimiter=separator, skipinitialspace=True)
        rows = [next(split([line.replace("\r", "")]), []) for line in lines[:MAX_HEADER_ROW]]
        header = find_header(rows)
        if len(rows[header]) > MAX_COLUMNS:
            raise InputError(
                f"{origin} has over {MAX_COLUMNS:,} columns. Export only those needed."
            )
        return cls(origin, separator, rows[header], header)

    def without_titles(self, data: bytes) -> bytes:
        return data.split(b"\n", self.titles)[-1]

    def _scan(self, data: bytes) -> pl.LazyFrame:
        # One column more than the header has, to catch rows that spill over.
        return pl.scan_csv(
            data,
            has_header=False,
            separator=self.separator,
            schema={f"column_{index}": pl.String for index in range(len(self.headers) + 1)},
            missing_columns="insert",
            truncate_ragged_lines=True,
        )

    def _collect(self, plan: pl.LazyFrame, data: bytes, lines_before: int) -> pl.DataFrame:
        try:
            return plan.collect()
        except pl.exceptions.PolarsError:
            row = lines_before + _badly_quoted_line(data, self.separator)
            raise InputError(
                f"{self.origin}, row {row}: a quotation mark is out of place. "
                'Put the whole cell in quotes and double those inside it, as in "5"" nails".'
            ) from None

    def height(self, data: bytes, lines_before: int) -> int:
        return int(self._collect(self._scan(data).select(pl.len()), data, lines_before).item()) - 1

    def sheet(self, data: bytes, rows_before: int, lines_before: int, is_last: bool) -> Sheet:
        """`data` begins with a header, and the counts are of what comes before that."""
        cells = self._collect(self._scan(data), data, lines_before).slice(1)
        kind: dict[str, Any] = {"separator": self.separator, "is_laid_out": True}
        totals = totals_row(cells) if is_last else None
        return Sheet(self.origin, self.headers, cells, rows_before + 2, totals_row=totals, **kind)


def read_delimited(
    data: bytes, origin: str, find_header: HeaderFinder, rows_before: int = 0
) -> Sheet:
    """`rows_before` is how many of the file's rows are left out, where this is a part of it."""
    data = as_utf8(data, origin)
    layout = _Layout.of(data, origin, find_header)
    before = rows_before + layout.titles
    return layout.sheet(layout.without_titles(data), before, before, is_last=True)


def delimited_pieces(
    blocks: Iterator[tuple[bytes, bool]], origin: str, find_header: HeaderFinder
) -> Iterator[Piece]:
    head, is_last = next(blocks, (b"", True))
    while len(head) < HEAD_BYTES and head.count(b"\n") < MAX_HEADER_ROW and not is_last:
        more, is_last = next(blocks, (b"", True))
        head += more
    if not head:
        return
    layout = _Layout.of(head, origin, find_header)
    blocks = chain([(layout.without_titles(head), is_last)], blocks)
    del head
    # Later blocks get a header too, since Polars passes over empty lines at the start.
    header = (layout.separator.join("x" * len(layout.headers)) + "\n").encode()
    rows = lines = layout.titles
    rest = b""
    for block, is_last in blocks:
        data = rest + block
        end = len(data) if is_last else _end_of_records(data)
        data, rest = data[:end], header + data[end:] if end else data
        if end:
            height = layout.height(data, lines)
            yield Piece.later(height, partial(layout.sheet, data, rows, lines, is_last))
            rows += height
            lines += data.count(b"\n") - 1 if not is_last and b'"' in data else height


def _end_of_records(lines: bytes) -> int:
    """The last line end outside quotes. A quote that never closes is left to the parser."""
    end = len(lines)
    is_open = b'"' in lines and lines.count(b'"') % 2
    while is_open:
        earlier = lines.rfind(b"\n", 0, lines.rfind(b'"', 0, end)) + 1
        is_open, end = lines.count(b'"', earlier, end) % 2 == 0, earlier
    return end if len(lines) - end <= MAX_RECORD_BYTES else len(lines)


def _badly_quoted_line(data: bytes, separator: str) -> int:
    mark = re.escape(separator).encode()
    well_quoted = rb'(?<![^%s\n])"(?:[^"]|"")*+"(?![^%s\r\n])' % (mark, mark)
    stray = (found for found in re.finditer(well_quoted + b'|"', data) if found[0] == b'"')
    return data.count(b"\n", 0, next((found.start() for found in stray), 0)) + 1
