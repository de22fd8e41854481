"""From a job's sources into a history: logs a batch at a time, and other tables whole."""

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

from footfall import progress
from footfall.analysis.feedback import read_live_events
from footfall.analysis.merging import is_of_checkins, merged, put_before
from footfall.analysis.novelty import first_change, unseen_rows
from footfall.analysis.pruning import expire_events, expiry, prune
from footfall.analysis.stock import Stock
from footfall.analysis.work import read_record, write_record
from footfall.inputs import described_venue, logs_first, schemas_of, usable_logs
from footfall.io.folder import LOG
from footfall.io.paths import put
from footfall.io.reader import Reader, Table
from footfall.options import AnalysisOptions
from footfall.store.absent import ERASED, FILES
from footfall.store.history import VENUE, History
from footfall.store.shield import Shield
from footfall.tables import LOGS, RowCounts
from footfall.venue.siting import Site

ROWS_A_BATCH = 4_000_000
_SITED = ("places", "sensors")
_GLIMPSE = 1_000  # rows of an earlier log, which show its kind of coordinates


class Intake:
    """Adds to a stock, which may be empty. New files go into `work`."""

    def __init__(self, stock: Stock, options: AnalysisOptions, shield: Shield, work: Path) -> None:
        self._stock, self._options, self._work = stock, options, work
        self._shield = shield.with_erased_of(work)
        self._earlier = History(stock.history.files)
        self._reader = Reader(options, shield.hasher, learned=stock.ledger.learned)

    def read(self, sources: Mapping[str, Any], strict: bool = True) -> None:
        """`strict` refuses a --column that names no header."""
        self._recall_spellings(self._earlier)
        batches, tables = {}, {}
        for name in logs_first(sources):
            if name in (LOG, *LOGS):
                rest = self._reader.batches(sources[name], *schemas_of(name), rows=ROWS_A_BATCH)
                table, taken = _first_with_rows(rest)
                batches[table.name] = name, rest, taken
            else:
                table = self._reader.read(sources[name], *schemas_of(name))
            tables[table.name] = table
        if strict:
            self._reader.finder.refuse_unmet_choices()
        self._situate(tables)
        heads = {name: tables.pop(name) for name in batches}
        self._add_tables(tables)
        for log, (name, rest, taken) in batches.items():
            if not (done := self._resume(log)):
                self._add_batch(heads[log], 0)
            del heads[log]
            if done > 1:
                self._recall_spellings(self._stock.history)
                rest = self._reader.batches(
                    sources[name], *schemas_of(name), rows=ROWS_A_BATCH, skip=taken + done - 1
                )
            number = max(done, 1)
            for batch in rest:
                self._reader.settle(batch, self._stock.clock, whole=False)
                self._add_batch(batch, number)
                number += 1
                del batch  # or two would be in memory at once
        self._stock.ledger.learned = self._reader.learned

    def finish(self, live: str | os.PathLike[str] | None, folder: Path) -> Shield:
        """Add any live events, and remove what must go. Returns the shield to write."""
        stock, options = self._stock, self._options
        if live is not None:
            tables = read_live_events(stock, live, self._shield, folder)
            for log in sorted(tables.keys() & LOGS):
                self._add_rows(tables.pop(log), self._work / "live")
            self._add_tables(tables)
        if options.retention is not None:
            expire_events(live, folder, expiry(options.retention, stock.clock))
        return prune(stock, options, self._shield, self._work / "pruned")

    def _recall_spellings(self, history: History) -> None:
        """Where ids are kept, a MAC address goes on being written as it first was."""
        if self._shield.hasher is None and len(ids := history.ids()):
            self._reader.visitor_names(ids)

    def _situate(self, tables: dict[str, Table]) -> None:
        """Settle the clock and the map on the first rows, and so find faults before the rest."""
        stock, ledger = self._stock, self._stock.ledger
        glimpses = [
            stock.table(log, stock.history.scan(log).head(_GLIMPSE).collect())
            for log in stock.history.logs
        ]
        known = stock.tables(*_SITED)
        if "places" in tables.keys() & known and is_of_checkins(places := tables["places"]):
            self._reader.settle(places, stock.clock)
            put_before(known["places"], places)
        known = {name: it for name, it in known.items() if name not in tables}
        site = Site([*tables.values(), *glimpses, *known.values()])
        follows_places = "places" in tables and all("lat" not in it.rows for it in glimpses)
        if ledger.clock is None:
            ledger.clock = site.clock(self._options.timezone, usable_logs(tables), needs_zone=True)
            ledger.randomised_share = self._reader.visitor_names.randomised_share
        elif site.projection is not None and not follows_places:
            site.projection = stock.venue().projection or site.projection
        for table in tables.values():
            self._reader.settle(table, ledger.clock, whole=False)
        venue = described_venue(known | tables, site)
        stock.history.put_file(VENUE, json.dumps(venue.to_json()).encode(), self._work)

    def _add_tables(self, tables: dict[str, Table]) -> None:
        stock = self._stock
        self._shield = self._shield.widened(stock.history.read("links")).screen(tables.values())
        for name, table in tables.items():
            old = stock.history.read(name)
            rows = merged(old, table, stock.ledger.count(name))
            if rows is not None:
                stock.history.put_table(name, rows, self._work)
                stock.change.tables.add(name)

    def _add_batch(self, batch: Table, number: int) -> None:
        progress.step(f"Reading {batch.name}: {self._stock.ledger.count(batch.name).read:,} rows")
        erased = self._shield.absent(ERASED)
        record = self._add_rows(batch, self._work)
        if self._shield.absent(ERASED) != erased:  # a database's erasures were met
            with put(self._work / FILES[ERASED]) as file:
                file.write(self._shield.files[FILES[ERASED]])
        write_record(self._work / f"{batch.name}-{number}.json", record)

    def _add_rows(self, batch: Table, into: Path) -> dict[str, Any]:
        self._shield = self._shield.screen([batch])
        rows = unseen_rows(batch.rows, batch.name, self._earlier)
        batch.counts.drop("duplicate", batch.rows.height - rows.height)
        record = {
            "files": self._stock.history.add_piece(batch.name, rows, into) if rows.height else [],
            "first": first_change(rows, self._earlier),
            "counts": asdict(batch.counts),
        }
        self._account(batch.name, record)
        return record

    def _account(self, log: str, record: dict[str, Any]) -> None:
        change = self._stock.change
        self._stock.ledger.count(log).add(RowCounts(**record["counts"]))
        if (first := record["first"]) is not None:
            change.tables.add(log)
            known = change.first_new_row
            change.first_new_row = first if known is None else min(known, first)

    def _resume(self, log: str) -> int:
        """Take up the batches that an interrupted run finished, and say how many they are."""
        for number in count():
            if (record := read_record(self._work / f"{log}-{number}.json")) is None:
                break
            self._stock.history.files |= {name: self._work / name for name in record["files"]}
            self._account(log, record)
        return number


def _first_with_rows(batches: Iterator[Table]) -> tuple[Table, int]:
    """With the counts of those before it, and how many were taken."""
    table, taken = next(batches), 1
    while not table.counts.used and (following := next(batches, None)) is not None:
        following.counts.add(table.counts)
        table, taken = following, taken + 1
    return table, taken
