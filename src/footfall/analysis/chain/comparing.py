"""`compare`: a folder of tables and a report that set analyses side by side. It names nobody."""

import os
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from footfall.analysis.chain.figures import COLUMNS, figures_of
from footfall.analysis.chain.names import distinct_paths, labels
from footfall.analysis.chain.period import Period, asked_day, choose_period, whole_days
from footfall.analysis.folder import Analysis, ResultFolder
from footfall.analysis.work import VERSION
from footfall.analysis.workers import Workers
from footfall.errors import InputError
from footfall.io.paths import as_path, is_path, is_within
from footfall.report.comparison.page import render
from footfall.report.privacy import TOO_FEW
from footfall.store.folders import ANALYSIS, COMPARISON
from footfall.tables import MIN_VISITORS

_Folder = str | os.PathLike[str] | Analysis


class Comparison(ResultFolder):
    """`comparison["venues"]` reads a table; `manifest` has the period and who was left out."""

    _KIND = COMPARISON


def compare(
    folders: _Folder | Sequence[_Folder],
    *,
    out: str | os.PathLike[str],
    from_: str | date | None = None,
    to: str | date | None = None,
) -> Comparison:
    """Compare analyses, or all those in a folder, over the days that they share or those given."""
    first, last = asked_day("from_", from_), asked_day("to", to)
    if first and last and first > last:
        raise InputError(f"--from {first} is after --to {last}. Swap them.")
    given: Any = [folders] if is_path(folders) or isinstance(folders, Analysis) else folders
    paths = [each.folder if isinstance(each, Analysis) else as_path(each) for each in given]
    analyses = [Analysis(folder) for path in paths for folder in _analyses_at(path)]
    if len(analyses) < 2:
        raise InputError("A comparison needs two analyses or more. Give the folder of each.")
    for each in analyses:
        if is_within(as_path(out), each.folder):
            raise InputError(f"--out {out} is within the analysis {each.folder}. Put it beside.")
    return write_comparison(analyses, as_path(out), first=first, last=last)


def _analyses_at(path: Path) -> list[Path]:
    if (path / ANALYSIS.index).exists() or not path.is_dir():
        return [path]
    inner = sorted(each for each in path.iterdir() if not each.name.startswith("."))
    return [each for each in inner if (each / ANALYSIS.index).is_file()] or [path]


def write_comparison(
    analyses: Sequence[Analysis],
    out: Path,
    failed: Sequence[str] = (),
    first: date | None = None,
    last: date | None = None,
) -> Comparison:
    COMPARISON.check_destination(out)
    paths = distinct_paths(each.folder for each in analyses)
    named = labels([each.manifest["name"] for each in analyses], paths)
    venues = dict(zip(named, analyses, strict=True))
    left_out = dict.fromkeys(failed, "could not be analysed")  # its error may quote a row
    for name, analysis in venues.items():
        if "daily" not in analysis.tables:
            left_out[name] = "no dates in the log"
        elif analysis["summary"]["visitors"].item() < MIN_VISITORS:
            left_out[name] = f"{TOO_FEW} visitors"
    logged = _for_each("Finding the period", whole_days, {
        name: (analysis,) for name, analysis in venues.items() if name not in left_out
    })  # fmt: skip
    period = choose_period(logged, first, last)
    tasks = {name: (venues[name], own.within(period.days), own) for name, own in logged.items()}
    left_out |= {name: "no log in this period" for name in tasks if tasks[name][1].length < 1}
    tasks = {name: task for name, task in tasks.items() if name not in left_out}
    if logged and not tasks:
        firsts, lasts = zip(*logged.values(), strict=True)
        raise InputError(
            f"No venue has a whole day in this period: their logs run from {min(firsts)} "
            f"to {max(lasts)}. Check --from and --to."
        )
    figures = _for_each("Comparing venues", figures_of, tasks)
    left_out |= {name: f"{TOO_FEW} visitors" for name, own in figures.items() if own is None}
    tables = _joined({name: own for name, own in figures.items() if own is not None}, period)
    manifest = {
        "footfall_version": VERSION,
        "period": period.facts,
        "left_out": left_out,
        "tables": {name: table.height for name, table in tables.items()},
    }
    with COMPARISON.writing(out, manifest) as draft:
        for name, table in tables.items():
            with (draft / f"{name}.parquet").open("wb") as file:
                table.write_parquet(file)
        (draft / "report.html").write_text(render(tables, manifest), encoding="utf-8")
    return Comparison(out)


def _for_each(
    doing: str, work: Callable[..., Any], tasks: dict[str, tuple[Any, ...]]
) -> dict[str, Any]:
    with Workers() as threads:
        each = ((work, *task) for task in tasks.values())
        return dict(zip(tasks, threads.map(doing, _reading, each, len(tasks)), strict=True))


def _reading(work: Callable[..., Any], analysis: Analysis, *others: Any) -> Any:
    try:
        return work(analysis, *others)
    except (FileNotFoundError, pl.exceptions.ComputeError):
        raise InputError(
            f"A table of {analysis.folder} is missing or damaged. Run the analysis again."
        ) from None


def _joined(figures: dict[str, dict[str, pl.DataFrame]], period: Period) -> dict[str, pl.DataFrame]:
    tables = {}
    for name, columns in COLUMNS.items():
        rows = (
            own[name].select(pl.lit(it).alias("venue"), pl.all()) for it, own in figures.items()
        )
        tables[name] = pl.concat([pl.DataFrame(schema={"venue": pl.String, **columns}), *rows])
    # The same week for all: the one that is the latest of most.
    latest = tables["weeks"].filter(pl.col("week") == pl.col("week").max().over("venue"))
    if period.basis != "own":
        latest = tables["weeks"].filter(pl.col("week") == pl.lit(latest["week"].mode().max()))
    venues = tables["venues"].join(latest.drop("visits", "visitors"), on="venue", how="left")
    order = -pl.len().over("unit").cast(pl.Int64), "unit", -pl.col("visits_per_day"), "venue"
    return tables | {"venues": venues.sort(order)}
