"""`update`: add new rows to an analysis, at about the cost of those rows."""

import os
from dataclasses import asdict, fields, replace
from typing import Any

from footfall import progress
from footfall.analysis.app_only import tables_of_an_app
from footfall.analysis.earlier import Earlier, can_be_taken_over
from footfall.analysis.folder import Analysis
from footfall.analysis.intake import Intake
from footfall.analysis.job import Job, finish, stamp_of_job
from footfall.analysis.stock import NEEDS_RETRAINING, Stock
from footfall.analysis.work import locked, working_on
from footfall.analysis.workers import Workers
from footfall.errors import InputError
from footfall.io.folder import as_folder, find_tables, read_settings, sort_entries
from footfall.io.paths import as_path, is_path
from footfall.io.sheet import Source
from footfall.options import FIXED_OPTIONS, AnalysisOptions, ReadOptions, flag
from footfall.semantics.settings import portable
from footfall.store.shield import Shield
from footfall.tables import LOGS

_READING = {option.name for option in fields(ReadOptions)}
_HARMLESS = {*_READING, "name", "simulated", "retention", "opt_out"}  # no model depends on these
_IN_MODELS = {"places", "sensors"}  # a model must not go on offering a shop that has closed


def update(
    folder: str | os.PathLike[str],
    source: Source | None = None,
    *,
    retrain: bool = False,
    **keywords: Any,
) -> Analysis:
    """Add a log, or a folder of tables, to an analysis. Rows that it has already change nothing.

    The keywords are those of `analyze`, and options default to the analysis's own. Models are kept,
    unless `retrain` is true, rows are removed, or options, places or kinds of tables change.
    """
    job = Job.taken_from(keywords, folder)
    Analysis(folder)  # so that a mistyped name leaves nothing behind
    with locked(job.folder), Workers(job.workers, job.scheduler) as workers:
        analysis = Analysis(folder)
        stock, stored = Stock.of(analysis), AnalysisOptions.of(analysis.manifest["options"])
        options = _options(stored, source, keywords, stock)
        shield = Shield.of(job.folder, source, options, job.live)
        job.tables = _tables(source, stock, options) | job.tables
        known = set(stock.history.names)
        stamp = stamp_of_job(job, options, shield, analysis.manifest, retrain)
        with working_on(job.folder, stamp) as work:
            intake = Intake(stock, options, shield, work)
            intake.read(job.tables, strict=bool(keywords.get("column")))
            shield = intake.finish(job.live, job.folder)
            # How one file is written says nothing of the next.
            options = replace(options, **{name: getattr(stored, name) for name in _READING})
            before, now = (asdict(each) | portable(each) for each in (stored, options))
            changed = {name for name in now if now[name] != before[name]} - {"opt_out"}
            retrain |= bool(
                analysis.manifest.get(NEEDS_RETRAINING)
                or not can_be_taken_over(analysis)
                or stock.change.has_removals
                or changed - _HARMLESS
                or stock.change.tables - (known - _IN_MODELS)
            )
            is_shielded = all(_holds(analysis, *file) for file in shield.files.items())
            if not (retrain or changed or stock.change.tables) and is_shielded:
                progress.note("The analysis has all these rows already, and is left as it is.")
                return analysis
            if stock.change.tables & {*LOGS, "interactions"} or stock.ledger.gathered:
                stock.ledger.gathered = stock.span()
            earlier = None if retrain else Earlier(analysis, stock)
            name = options.name or analysis.manifest["name"]
            finish(job, stock, options, shield, workers, work, name, earlier)
    return Analysis(folder)


def _options(
    stored: AnalysisOptions, source: Source | None, keywords: dict[str, Any], stock: Stock
) -> AnalysisOptions:
    """Those given, over the input's footfall.toml, over the analysis's own."""
    settings = {} if source is None else read_settings(source)
    asked = AnalysisOptions.given(keywords, settings)
    for name in FIXED_OPTIONS:
        own = stock.clock.zone if name == "timezone" else getattr(stored, name)
        if asked.get(name, own) != own:
            raise InputError(f"An update cannot change {flag(name)}. Run footfall analyze again.")
    if asked.keys() & {"day_first", "month_first"}:
        stored = replace(stored, day_first=False, month_first=False)
    # Whom the earlier lists named, the folder remembers.
    return replace(replace(stored, opt_out=None, timezone=stock.clock.zone), **asked)


def _tables(source: Source | None, stock: Stock, options: AnalysisOptions) -> dict[str, Any]:
    """A day may bring searches, say, and no log."""
    if source is None:
        return {}
    if is_path(source):
        folder = as_folder(source)
        entries = sort_entries(sorted(folder.iterdir()) if folder else [as_path(source)])
        if not entries.has_log and entries.tables and not entries.loose:
            return entries.tables
        return tables_of_an_app(source, options) or find_tables(source)
    return {"interactions": source} if stock.is_of_an_app else find_tables(source)


def _holds(analysis: Analysis, name: str, content: bytes) -> bool:
    return name in analysis.manifest["files"] and (analysis.folder / name).read_bytes() == content
