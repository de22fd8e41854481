"""From a history to everyone's visits, a part of the visitors at a time."""

from collections import Counter
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from footfall.analysis import traces
from footfall.analysis.parted import Parted
from footfall.analysis.roster import Roster
from footfall.analysis.stock import Stock
from footfall.analysis.stored import StoredPart
from footfall.analysis.tracing import DROPPED, Cached, Terms, trace_part
from footfall.analysis.work import VERSION, read_record, stamp_of, write_record
from footfall.analysis.workers import Workers
from footfall.inputs import Inputs
from footfall.io.damage import is_sound
from footfall.io.paths import scan_parquet
from footfall.kernels import ints
from footfall.options import AnalysisOptions
from footfall.store.history import CACHE, History
from footfall.visits.calendar import Calendar
from footfall.visits.doubts import doubts
from footfall.visits.judging import Account, Extent, attendance_of
from footfall.visits.kinds import listed_staff
from footfall.visits.observe import choose_rules
from footfall.visits.sightings import logged_places

ROWS_A_PART = 2_500_000
_INDEX = "parts.json"
_HEAD = {"presence": 500_000, "positions": 2_000_000}  # rows that the rules are chosen on


@dataclass(frozen=True)
class Reuse:
    """An earlier analysis, whose traces hold for all that ended before a time."""

    folder: Path
    history: History
    until: int


class Parting:
    """`inputs` has the tables other than logs. It gains the logs' first rows, and their counts."""

    def __init__(self, stock: Stock, inputs: Inputs, options: AnalysisOptions) -> None:
        self._history, self._inputs = stock.history, inputs
        self.roster = Roster(stock.history)
        venue = described = inputs.venue
        if "presence" in stock.history.logs:
            venue, _ = venue.including(logged_places(stock.history.scan("presence"), venue))
        heads = {log: stock.table(log, self._head(log)) for log in stock.history.logs}
        inputs.tables = heads | inputs.tables
        calendar = Calendar.of(inputs.clock, options)
        self.terms = Terms(described, venue, calendar, choose_rules(inputs, options))
        self.files: dict[str, Path] = {}  # of the cache

    def _head(self, log: str) -> pl.DataFrame:
        enough = np.searchsorted(self.roster.rows[log].cumsum(), 1.2 * _HEAD[log]) + 1
        share = self.roster.share(np.arange(len(self.roster.ids))[:enough], [log])
        inputs = share.read(self._inputs.venue, self._inputs.clock)
        rows = inputs.rows(log)
        return self._history.scan(log).head(0).collect() if rows is None else rows.head(_HEAD[log])

    def visits(self, workers: Workers, work: Path, reuse: Reuse | None) -> Parted:
        roster, folder = self.roster, work / CACHE
        edges = reuse and self._cached_edges(reuse)
        cached = reuse if edges else None
        edges = edges or roster.divided(ROWS_A_PART)
        folder.mkdir(parents=True, exist_ok=True)
        firsts = roster.ids.gather(edges[1:-1]).to_list()
        write_record(folder / _INDEX, {"stamp": self._stamp, "later_parts_begin_at": firsts})
        workers.check_access(folder / _INDEX)
        stems = {folder / f"{n:04d}": range(*pair) for n, pair in enumerate(pairwise(edges))}
        undone = [stem for stem in stems if not traces.beside(stem, traces.RECORD).exists()]
        tasks = (
            (roster.share(np.array(stems[stem])), self.terms, stem, _cached(cached, stem))
            for stem in undone
        )
        for _ in workers.map("Finding visits and stays", trace_part, tasks, len(undone)):
            pass
        kept = [folder / _INDEX, *(traces.beside(it, end) for it in stems for end in traces.FILES)]
        self.files = {CACHE + path.name: path for path in kept}
        return self._joined(stems, workers, work)

    @cached_property
    def _stamp(self) -> str:
        """Of all but the rows that a trace depends on."""
        terms = self.terms
        # A stop is at the nearest place, which may be one that only the other log names.
        venue = terms.described if terms.rules.stop_radius is None else terms.venue
        days = terms.calendar.clock, terms.calendar.day_start
        facts = venue.to_json(), asdict(terms.rules), days, self._history.logs
        return stamp_of(VERSION, *facts)

    def _cached_edges(self, reuse: Reuse) -> list[int] | None:
        """Where the earlier parts begin among today's visitors, if their traces can be used."""
        index = is_sound(file := reuse.folder / CACHE / _INDEX) and read_record(file)
        if not index or index["stamp"] != self._stamp or _has_blanks(self._history):
            return None
        first, last = self.roster.span
        firsts = pl.Series(index["later_parts_begin_at"], dtype=pl.String)
        edges = [0, *self.roster.ids.is_in(firsts.implode()).arg_true(), len(self.roster.ids)]
        stems = [reuse.folder / CACHE / f"{n:04d}" for n in range(len(firsts) + 1)]
        is_whole = all(is_sound(traces.beside(it, end)) for it in stems for end in traces.FILES)
        largest = np.add.reduceat(self.roster.all_rows, edges[:-1]).max()
        # The stretch that is done again is traced twice.
        is_worth_it = 2 * reuse.until > first + last and largest <= 2 * ROWS_A_PART
        return edges if is_whole and is_worth_it and len(edges) == len(stems) + 1 else None

    def _joined(self, stems: dict[Path, range], workers: Workers, work: Path) -> Parted:
        terms, places = self.terms, [traces.load(stem, "places") for stem in stems]
        spots = pl.concat(own.filter(pl.col("code") >= len(terms.venue)) for own in places)
        venue, _ = terms.venue.including(spots.unique("place").sort("floor", "x", "y"))
        claims, tallies = np.zeros((2, len(venue)), np.int64), Counter[str]()
        stored, numbered = [], 0
        runs = [scan_parquet(traces.beside(stem, "runs.parquet")) for stem in stems]
        for (stem, visitors), own, its_runs in zip(stems.items(), places, runs, strict=True):
            codes = traces.recoding(own, venue)[1]
            claims[:, codes[ints(own["code"])]] += own["claimed", "contested"].to_numpy().T
            tallies.update(read_record(traces.beside(stem, traces.RECORD)))
            first, numbered = numbered, numbered + its_runs.select(pl.len()).collect().item()
            saved = frozenset(
                it for it in ("heard", "fixes") if traces.rows_file(stem, it).exists()
            )
            has_fixes = "positions" in self._history.logs
            stored.append(
                StoredPart(stem, visitors, range(first, numbered), codes, has_fixes, saved)
            )
        for log in self._inputs.logs:
            for name, rows in tallies.items():
                if name.startswith(start := DROPPED.format(log.name)):
                    log.counts.drop(name.removeprefix(start), rows)
        inputs, ids, extent = self._inputs, self.roster.ids, Extent.of(runs)
        stored, account = self._judged(stored, extent, workers)
        doubted = tuple(doubts(inputs, terms.rules, tallies))
        inputs.venue = venue
        came = attendance_of(
            inputs, ids, claims, extent, account, terms.calendar, terms.rules, doubted
        )
        return Parted.of(came, stored, workers, work)

    def _judged(
        self, parts: list[StoredPart], extent: Extent, workers: Workers
    ) -> tuple[list[StoredPart], Account]:
        listed, account = listed_staff(self._inputs, self.roster.ids), Account()

        def task(part: StoredPart) -> tuple[Any, ...]:
            own = listed.with_columns(pl.col("visitor") - part.visitors.start)
            own = own.filter(pl.col("visitor").is_between(0, len(part.visitors), "left"))
            return part, own, extent, self.terms.calendar, self.terms.rules

        done = list(workers.map("Judging visits", StoredPart.judged, map(task, parts), len(parts)))
        for _, own in done:
            account.update(own)
        return [part for part, _ in done], account


def _cached(reuse: Reuse | None, stem: Path) -> Cached | None:
    if reuse is None:
        return None
    pieces = frozenset(reuse.history.files.values())
    return Cached(reuse.folder / CACHE / stem.name, reuse.until, pieces)


def _has_blanks(history: History) -> bool:
    """A fix with no floor or height takes another's, however long before or after."""
    if "positions" not in history.logs:
        return False
    filled = pl.selectors.by_name("floor", "z", require_all=False).as_expr()
    counts = history.scan("positions").select(pl.len(), filled.count()).collect(engine="streaming")
    return any(0 < count < counts["len"].item() for count in counts.row(0))
