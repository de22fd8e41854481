"""From the exports among a table's files to sheets, with no address left in them."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from itertools import accumulate, groupby
from pathlib import Path

import polars as pl

from footfall import progress
from footfall.io.addresses import IN_A_QUERY, IP, PRIVATE_QUERY
from footfall.io.formats.catalog import FORMATS, Format, has_columns, recognise
from footfall.io.formats.export import CUT_OFF, ORIGIN, Export, Tables
from footfall.io.formats.leases import Leases
from footfall.io.habits import Learned
from footfall.io.sheet import Sheet
from footfall.options import ReadOptions
from footfall.tables import LOGS, PLAIN, SCHEMAS
from footfall.wording import counted

_GROUP_BYTES = 256 << 20
_PACKING = 10  # about how much gzip shrinks a log
_NO_DEVICE = "no one device known at its address then"


class Exports:
    """Reads each export of one job once, though it may give two tables.

    Logs must be asked for before searches, which find their devices in them.
    """

    def __init__(self, options: ReadOptions, learned: Learned) -> None:
        self._options, self._learned = options, learned
        self._begun: set[tuple[str, tuple[Path, ...]]] = set()
        self._leases = Leases()
        self._waiting: dict[tuple[str, tuple[Path, ...]], tuple[Export, Tables]] = {}

    def format_of(self, file: Path, wanted: Sequence[str]) -> Format | None:
        """The format to read a file in for one of these tables, or None to read it as a table."""
        if self._options.format == PLAIN or file.suffix == ".parquet":  # as an import's tables are
            return None
        named = FORMATS.get(self._options.format or "")
        # --format is for the log, not for the places.csv beside it.
        if named and not set(named.own_tables).isdisjoint(wanted):
            return named
        found = recognise(file)
        if found is None or set(found.tables).isdisjoint(wanted):
            return None
        # Whoever names a file's columns wants it read as a table.
        chosen = self._options.column
        return None if chosen and has_columns(file, wanted, chosen) else found

    def sheets(
        self, kind: Format, files: Sequence[Path], wanted: Sequence[str], sparing: bool
    ) -> Iterator[Sheet]:
        """`sparing` reads a few files at a time if the format allows, and again for each table."""
        key = kind.name, tuple(files)
        groups = _in_groups(files) if sparing and kind.files_stand_alone else [files]
        is_first = key not in (self._begun if len(groups) > 1 else self._waiting)
        if is_first:
            more = f" and {counted(len(files) - 1, 'more file')}" * (len(files) > 1)
            progress.note(f"Read as {kind.title}: {files[0]}{more}.")
        if len(groups) == 1:
            yield self._of_all(kind, files, wanted)
            return
        if is_first:
            self._begun.add(key)
            self._leases.add_later(
                lambda: (log for each in groups for log in _leasing(self._read(kind, each)[1]))
            )
        for group in groups:
            export, tables = self._read(kind, group)
            wanted = [_largest(kind, tables, wanted)]
            yield self._sheet(kind, export, tables, wanted[0], counts_records=is_first)

    def _of_all(self, kind: Format, files: Sequence[Path], wanted: Sequence[str]) -> Sheet:
        key = kind.name, tuple(files)
        if key in self._waiting:
            export, tables = self._waiting.pop(key)
        else:
            export, tables = self._read(kind, files)
            for log in _leasing(tables):
                self._leases.add(log)
        name = _largest(kind, tables, wanted)
        others = {other: rows for other, rows in tables.items() if other != name}
        if any(map(len, others.values())):
            self._waiting[key] = export, others
        return self._sheet(kind, export, tables, name, True, is_last=key not in self._waiting)

    def _sheet(
        self,
        kind: Format,
        export: Export,
        tables: Tables,
        name: str,
        counts_records: bool,
        is_last: bool = True,
    ) -> Sheet:
        rows = tables.get(name)
        if rows is None:
            rows = pl.DataFrame(schema=dict.fromkeys((*ORIGIN, *SCHEMAS[name].required), pl.String))
        if name == "searches":
            rows = self._with_devices(rows, export)
        origins, cells = rows.select(ORIGIN), rows.drop(*ORIGIN, "address", strict=False)
        optional = set(cells.columns).difference(SCHEMAS[name].required)
        if cells.height:
            cells = cells.drop(column for column in optional if not cells[column].count())
        sheet = Sheet.of(str(export.files[0]), cells)
        sheet.format, sheet.locate = kind.name, lambda row: export.where(*origins.row(row))
        # Records that gave no row are counted once, and with a table that has rows if one does.
        if counts_records and (cells.height or is_last):
            sheet.left_out = dict(+export.not_used)
            export.not_used.clear()
        return sheet

    def _read(self, kind: Format, files: Sequence[Path]) -> tuple[Export, Tables]:
        export = Export(files, self._options, learned=self._learned)
        tables: Tables = import_module(f"{__package__}.{kind.name.replace('-', '_')}").read(export)
        if cut := export.not_used[CUT_OFF]:
            progress.note(f"Skipped {counted(cut, 'record')} {CUT_OFF}.")
        for name in set(tables).intersection(LOGS):
            # Some controllers can be set to report a client's IP address as its station id.
            is_address = pl.col("visitor").str.contains(f"^{IP}$")
            tables[name] = export.without(tables[name], [("an IP address as visitor", is_address)])
        return export, tables

    def _with_devices(self, searches: pl.DataFrame, export: Export) -> pl.DataFrame:
        is_private = pl.col("query").str.contains(IN_A_QUERY)
        searches = export.without(searches, [(PRIVATE_QUERY, is_private)])
        if "address" not in searches.columns:
            return searches
        devices = self._leases.devices(searches, self._options.timezone)
        searches = searches.with_columns(visitor=pl.coalesce(devices, "visitor"))
        if searches.height and not searches["visitor"].count():
            progress.note(
                f"No search in {export.files[0]} has a known device. Give the RADIUS, UniFi, "
                "Meraki or Mist export of the same hours with it: they tell who had each address."
            )
        return export.without(searches, [(_NO_DEVICE, pl.col("visitor").is_null())])


def _largest(kind: Format, tables: Tables, wanted: Sequence[str]) -> str:
    given = [name for name in wanted if name in kind.tables]
    return max(given, key=lambda name: len(tables.get(name, ())))


def _leasing(tables: Tables) -> list[pl.DataFrame]:
    return [tables[name] for name in LOGS if name in tables and "address" in tables[name].columns]


def _in_groups(files: Sequence[Path]) -> list[Sequence[Path]]:
    sizes = (file.stat().st_size * (_PACKING if file.suffix == ".gz" else 1) for file in files)
    starts = zip(accumulate(sizes, initial=0), files, strict=False)
    groups = groupby(starts, key=lambda start: start[0] // _GROUP_BYTES)
    return [[file for _, file in group] for _, group in groups]
