"""`analyze`: read the tables, run all that they allow, and write the folder."""

import os
import secrets
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from footfall.analysis.app_only import tables_of_an_app
from footfall.analysis.building import build
from footfall.analysis.earlier import Earlier
from footfall.analysis.folder import Analysis
from footfall.analysis.intake import Intake
from footfall.analysis.replacing import refuse_to_lose_rows, with_its_retention
from footfall.analysis.stock import Stock
from footfall.analysis.work import VERSION, locked, stamp_of, working_on
from footfall.analysis.workers import Workers
from footfall.analysis.writing import write_folder
from footfall.inputs import gather_sources
from footfall.io.folder import read_settings
from footfall.io.paths import as_path, files_below, is_path
from footfall.io.sheet import Source
from footfall.options import AnalysisOptions, as_unicode
from footfall.store.folders import ANALYSIS
from footfall.store.shield import Shield
from footfall.tables import LOGS, SCHEMAS

DEMO_VISITORS = 6000


@dataclass
class Job:
    """What `analyze` or `update` was asked, other than its options."""

    folder: Path
    tables: dict[str, Any]
    live: str | os.PathLike[str] | None
    workers: int | None
    scheduler: str | None

    @classmethod
    def taken_from(cls, keywords: dict[str, Any], folder: str | os.PathLike[str]) -> "Job":
        given = {name: keywords.pop(name, None) for name in SCHEMAS if name not in LOGS}
        tables = {name: table for name, table in given.items() if table is not None}
        others = (keywords.pop(name, None) for name in ("live", "workers", "scheduler"))
        return cls(as_path(folder), tables, *others)


class Shielding(NamedTuple):
    """What a folder keeps of a Shield, which unlike that can go to a worker."""

    facts: dict[str, Any]
    files: dict[str, bytes]


def analyze(source: Source, *, out: str | os.PathLike[str], **keywords: Any) -> Analysis:
    """Turn a log, or a folder of tables, into result tables, models and a report in `out`.

    The keywords are options, and any other input table by its name, such as `places`. `live` is
    a served folder or a database URL, whose events are analysed too. The work is shared among
    `workers` processes, or sent to the Dask cluster at `scheduler`.
    """
    job, options = planned(source, out, keywords)
    with locked(job.folder):  # or a visitor who is forgotten meanwhile would come back
        shield = Shield.for_job(source, job.folder, options, job.live)
        stamp = stamp_of_job(job, options, shield)
        with Workers(job.workers, job.scheduler) as workers, working_on(job.folder, stamp) as work:
            stock, shield = taken_in(job, options, shield, work)
            finish(job, stock, options, shield, workers, work, options.name or name_of(source))
    return Analysis(job.folder)


def planned(
    source: Source, out: str | os.PathLike[str], keywords: dict[str, Any]
) -> tuple[Job, AnalysisOptions]:
    job = Job.taken_from(keywords, out)
    options = AnalysisOptions.of(keywords, read_settings(source))
    ANALYSIS.check_destination(job.folder)
    options = with_its_retention(options, job.folder)
    found = tables_of_an_app(source, options) or gather_sources(source, {}, wanted=None)
    job.tables = found | job.tables
    return job, options


def taken_in(
    job: Job, options: AnalysisOptions, shield: Shield, work: Path
) -> tuple[Stock, Shield]:
    """Nothing after this needs the key."""
    intake = Intake(stock := Stock(), options, shield, work)
    intake.read(job.tables)
    shield = intake.finish(job.live, job.folder)
    refuse_to_lose_rows(stock, options, job.folder)
    return stock, shield


def finish(
    job: Job,
    stock: Stock,
    options: AnalysisOptions,
    shield: Shield | Shielding,
    workers: Workers,
    work: Path,
    name: str,
    earlier: Earlier | None = None,
) -> None:
    """From a stock that is complete to the folder."""
    # Live events may have come, or rows expired, since a run was interrupted.
    steps = work / stamp_of(asdict(stock.ledger))
    activity, results = build(stock, options, workers, steps, earlier)
    results.facts |= shield.facts | {"name": name}
    results.linked |= stock.history.files
    write_folder(job.folder, activity, results, shield.files)


def stamp_of_job(job: Job, options: AnalysisOptions, shield: Shield, *facts: Any) -> str:
    """The same for the same job on unchanged files. Frames cannot be known again."""
    tables = {name: described(source) for name, source in job.tables.items()}
    return stamp_of(VERSION, tables, asdict(options), shield.stamp, *facts)


def described(source: Any) -> Any:
    if isinstance(source, list | tuple):
        return [described(each) for each in source]
    if not is_path(source):
        return secrets.token_hex()
    path = as_path(source)
    files = files_below(path) if path.is_dir() else [path] * path.is_file()
    states = ((str(file.resolve()), file.stat()) for file in files)
    return [(name, state.st_size, state.st_mtime) for name, state in states] or secrets.token_hex()


def demo(out: str | os.PathLike[str] = "footfall-demo") -> Analysis:
    """Simulate six weeks of a mall, and analyse them."""
    from footfall.simulate import simulate

    ANALYSIS.check_destination(as_path(out))
    with tempfile.TemporaryDirectory(prefix="footfall-") as mall:
        simulate(mall, visitors=DEMO_VISITORS, format="parquet")
        return analyze(mall, out=out)


def name_of(source: Source) -> str:
    if not is_path(source):
        return "Your venue"
    path = as_path(source).resolve()
    stem = path.name if path.is_dir() else path.name.split(".")[0]
    return as_unicode(path.parent.name if stem.lower() in SCHEMAS else stem)
