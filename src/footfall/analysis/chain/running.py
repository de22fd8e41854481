"""`analyze_venues`: an ordinary analysis of each venue, and then their comparison."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from footfall import progress
from footfall.analysis import parting
from footfall.analysis.chain.comparing import Comparison, write_comparison
from footfall.analysis.chain.names import COMPARISON, by_folder
from footfall.analysis.chain.stamps import stamp_of_venue, was_analysed_from
from footfall.analysis.folder import Analysis
from footfall.analysis.job import Job, Shielding, finish, name_of, planned, taken_in
from footfall.analysis.stock import Stock
from footfall.analysis.work import discard_work, locked, stamp_of, working_on
from footfall.analysis.workers import Workers
from footfall.errors import InputError, UnfitWorkerError, WorkersLostError
from footfall.io.folder import holds_a_result, read_settings
from footfall.io.paths import as_path, is_path, is_within
from footfall.io.sheet import Source
from footfall.options import AnalysisOptions, flag
from footfall.store import folders
from footfall.store.history import VENUE
from footfall.store.shield import Shield
from footfall.tables import SCHEMAS
from footfall.wording import counted, listed, unused_rows

_FOR_ONE_VENUE = {
    **dict.fromkeys(SCHEMAS.keys() - {"items"}, "Put each venue's table in its folder."),
    **dict.fromkeys(("name", "like"), "Put it in each venue's footfall.toml."),
    "live": "Run footfall update DIR --live DIR for each, then footfall compare.",
}
_MOST_IN_HAND = 200  # venues, each with a lock open


def analyze_venues(
    sources: Mapping[str, Source] | Sequence[Source],
    *,
    out: str | os.PathLike[str],
    workers: int | None = None,
    scheduler: str | None = None,
    **keywords: Any,
) -> Comparison:
    """Analyse each venue into a folder of its own in `out`, and compare them in `out/comparison`.

    `sources` is a list of paths, or a dict by name. The keywords are options for every venue.
    One that fails does not stop the others, and raises at the end. One whose files and options
    are unchanged is not analysed again.
    """
    if is_path(sources) or not len(sources):
        raise InputError("Give a list of venues' logs or folders, or a dict of them by name.")
    root, venues = as_path(out), by_folder(sources)
    keywords = {name: value for name, value in keywords.items() if value is not None}
    _check(root, [source for _, source in venues.values()], keywords)
    progress.note(f"Analysing {counted(len(venues), 'venue')}, one for each input.")
    with ExitStack() as unfinished, Workers(workers, scheduler) as crew:
        run = _Run(crew, unfinished)
        for done, (folder, (name, source)) in enumerate(venues.items()):
            progress.step("Analysing venues", done - len(run.sent), len(venues))
            run.begin(source, root / folder, keywords | {"name": name})
            while run.sent and len(run.sent) >= min(crew.ahead, _MOST_IN_HAND):
                run.collect()
        while run.sent:
            progress.step("Analysing venues", len(venues) - len(run.sent), len(venues))
            run.collect()
    for text, names in run.notes.items():
        progress.note(f"{listed(sorted(names), most=3)}: {text}")
    return _conclude(root, list(venues), run.failures)


def _check(root: Path, sources: list[Source], keywords: dict[str, Any]) -> None:
    """What would fail for every venue is said once."""
    for name in sorted(keywords.keys() & _FOR_ONE_VENUE.keys()):
        raise InputError(f"{flag(name)} is for one venue, not several. {_FOR_ONE_VENUE[name]}")
    AnalysisOptions.of({name: value for name, value in keywords.items() if name != "items"})
    if root.is_file() or holds_a_result(root):
        raise InputError(f"{root} cannot hold venues' folders. Give --out a new or empty folder.")
    for source in (as_path(each) for each in sources if is_path(each)):
        if is_within(root, source):
            raise InputError(f"--out {root} is within the input {source}. Put it elsewhere.")
    folders.COMPARISON.check_destination(root / COMPARISON)


class _Run:
    """Venues are read here one by one, since only this process has the key.

    A small one then goes to a worker whole, while the next is read. A large one is finished here,
    and its parts go to the workers.
    """

    def __init__(self, workers: Workers, unfinished: ExitStack) -> None:
        self._workers, self._unfinished = workers, unfinished
        self.sent: dict[Future[list[str]], tuple[str, ExitStack]] = {}
        self.failures: dict[str, str] = {}
        self.notes: dict[str, list[str]] = {}  # the venues of which each was said

    def begin(self, source: Source, folder: Path, keywords: dict[str, Any]) -> None:
        with self._attending(folder.name), ExitStack() as stack:
            _note_overruled(source, keywords)
            job, options = planned(source, folder, keywords)
            stack.enter_context(locked(folder))
            shield = Shield.for_job(source, folder, options)
            stamp = stamp_of_venue(source, job, options, shield)
            if was_analysed_from(folder, stamp):
                discard_work(folder)
                progress.note("Left as it is, since its files and options are unchanged.")
                return
            work = stack.enter_context(working_on(folder, stamp_of(stamp, shield.stamp)))
            stock, shield = taken_in(job, options, shield, work)
            stock.ledger.analysed_from = stamp
            name = options.name or name_of(source)
            if not self._may_send(stock, options):
                finish(job, stock, options, shield, self._workers, work, name)
                return
            self._workers.check_access(stock.history.files[VENUE])
            shielding = Shielding(shield.facts, shield.files)
            future = self._workers.submit(_venue, folder, stock, options, shielding, work, name)
            self.sent[future] = folder.name, self._unfinished.enter_context(stack.pop_all())

    def collect(self) -> None:
        name, stack = self.sent.pop(future := self._workers.first_done(self.sent))
        with self._attending(name), stack:
            for text in future.result():
                progress.note(text)

    def _may_send(self, stock: Stock, options: AnalysisOptions) -> bool:
        rows = sum(counts.used for counts in stock.ledger.counts.values())
        if rows > parting.ROWS_A_PART or not self._workers.are_processes:
            return False
        # Another machine may lack the encoder or these files, and would then judge otherwise.
        is_semantic = not {"searches", "labels"}.isdisjoint(stock.history.names)
        has_files = options.encoder or options.taxonomy or options.category_links
        return not (self._workers.are_remote and (is_semantic or has_files))

    @contextmanager
    def _attending(self, name: str) -> Iterator[None]:
        with progress.on_one_of_several(name) as notes:
            try:
                yield
            except (UnfitWorkerError, WorkersLostError):
                raise
            except (InputError, OSError) as problem:
                self.failures[name] = str(problem)
            except Exception as fault:
                self.failures[name] = f"{fault!r}. Analyse it alone to see where."
        for text in dict.fromkeys(notes):
            self.notes.setdefault(text, []).append(name)


def _venue(
    folder: Path,
    stock: Stock,
    options: AnalysisOptions,
    shielding: Shielding,
    work: Path,
    name: str,
) -> list[str]:
    """The task of finishing one. Returns its notes."""
    with progress.on_one_of_several(name) as notes, Workers(1) as alone:
        finish(Job(folder, {}, None, 1, None), stock, options, shielding, alone, work, name)
    return notes


def _note_overruled(source: Source, keywords: dict[str, Any]) -> None:
    zone = keywords.get("timezone")
    if zone and (own := read_settings(source).get("timezone", zone)) != zone:
        progress.note(f"--timezone {zone} overrules {own} in footfall.toml.")


def _conclude(root: Path, names: list[str], failures: dict[str, str]) -> Comparison:
    finished = [Analysis(root / name) for name in names if name not in failures]
    for analysis in finished:
        for sentence in unused_rows(analysis.manifest["rows"]):
            progress.note(f"{analysis.folder.name}: {sentence}")
    if not failures:
        return write_comparison(finished, root / COMPARISON)
    for name in list(failures)[1:]:
        progress.note(f"{name} failed: {failures[name]}")
    first, others = next(iter(failures)), ""
    if finished:
        report = write_comparison(finished, root / COMPARISON, failed=list(failures)).report
        others = f" The others are in {report}, and running this again will not redo them."
    raise InputError(
        f"{len(failures):,} of {len(names):,} venues failed ({listed(failures, most=5)}).{others} "
        f"{first}: {failures[first]}"
    )
