"""From the exports among a table's files to sheets, with no address left in them."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import polars as pl

from footfall import progress
from footfall.io.addresses import IN_A_QUERY, IP, PRIVATE_QUERY
from footfall.io.formats.catalog import FORMATS, Format, has_columns, recognise
from footfall.io.formats.export import CUT_OFF, ORIGIN, Export, Tables
from footfall.io.formats.leases import Leases
from footfall.io.sheet import Sheet
from footfall.options import ReadOptions
from footfall.tables import LOGS, PLAIN, SCHEMAS
from footfall.wording import counted

_NO_DEVICE = "no one device known at its address then"


class Exports:
    """Reads each export of one job once, though it may give two tables.

    Logs must be asked for before searches, which find their devices in them.
    """

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._leases = Leases()
        self._waiting: dict[tuple[str, tuple[Path, ...]], tuple[Export, Tables]] = {}

    def format_of(self, file: Path, wanted: Sequence[str]) -> Format | None:
        """The format to read a file in for one of these tables, or None to read it as a table."""
        if self._options.format == PLAIN:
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

    def sheet(self, kind: Format, files: Sequence[Path], wanted: Sequence[str]) -> Sheet:
        key = kind.name, tuple(files)
        export, tables = self._waiting.pop(key) if key in self._waiting else self._read(kind, files)
        given = [name for name in wanted if name in kind.tables]
        name = max(given, key=lambda name: len(tables.get(name, ())))
        rows = tables.pop(name, None)
        if any(map(len, tables.values())):
            self._waiting[key] = export, tables
        if rows is None:
            rows = pl.DataFrame(schema=dict.fromkeys((*ORIGIN, *SCHEMAS[name].required), pl.String))
        if name == "searches":
            rows = self._with_devices(rows, export)
        origins, cells = rows.select(ORIGIN), rows.drop(*ORIGIN, "address", strict=False)
        optional = set(cells.columns).difference(SCHEMAS[name].required)
        if cells.height:
            cells = cells.drop(column for column in optional if not cells[column].count())
        sheet = Sheet.of(str(files[0]), cells)
        sheet.format, sheet.locate = kind.name, lambda row: export.where(*origins.row(row))
        # Records that gave no row are counted once, and with a table that has rows if one does.
        if cells.height or key not in self._waiting:
            sheet.left_out = dict(+export.not_used)
            export.not_used.clear()
        return sheet

    def _read(self, kind: Format, files: Sequence[Path]) -> tuple[Export, Tables]:
        more = f" and {counted(len(files) - 1, 'more file')}" * (len(files) > 1)
        progress.note(f"Read as {kind.title}: {files[0]}{more}.")
        export = Export(files, self._options)
        tables: Tables = import_module(f"{__package__}.{kind.name.replace('-', '_')}").read(export)
        if cut := export.not_used[CUT_OFF]:
            progress.note(f"Skipped {counted(cut, 'record')} {CUT_OFF}.")
        for name in set(tables).intersection(LOGS):
            # Some controllers can be set to report a client's IP address as its station id.
            is_address = pl.col("visitor").str.contains(f"^{IP}$")
            tables[name] = export.without(tables[name], [("an IP address as visitor", is_address)])
            if "address" in tables[name].columns:
                self._leases.add(tables[name])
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
