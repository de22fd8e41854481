"""analyze, update, compare, demo, simulate and export."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import footfall
from footfall.cli.flags import Analysis, FolderOut, switch_flag, with_options, with_tables
from footfall.cli.server import Port, until_stopped
from footfall.cli.terminal import deliver, printable, say, working
from footfall.options import FIXED_OPTIONS, AnalysisOptions
from footfall.wording import counted, unused_rows

commands = typer.Typer()
Live = Annotated[
    str | None,
    typer.Option(
        metavar="DIR|URL", help="Add a server's events: give the folder it serves, or its database."
    ),
]
Workers = Annotated[
    str | None,
    typer.Option(metavar="N", help="Share the work among processes. Default: threads of one."),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Send the work to a Dask cluster.")
]
_TABLES = (
    *("places", "sensors", "visitors", "counts", "searches", "labels", "links"),
    *("interactions", "items"),
)


@commands.command()
@with_options(AnalysisOptions)
@with_tables(*_TABLES)
def analyze(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="INPUT...", help="A log, or a folder of tables. Several are a venue each."
        ),
    ],
    out: FolderOut,
    live: Live = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    **options: Any,
) -> None:
    """Turn a log into a report, result tables and models."""
    options |= {"live": live, "workers": workers, "scheduler": scheduler}
    if len(sources) > 1:
        with working():
            comparison = footfall.analyze_venues(sources, out=out, **options)
        _tell_of_venues(comparison)
        return
    with working():
        analysis = footfall.analyze(sources[0], out=out, **options)
    _tell(analysis)


@commands.command()
@with_options(AnalysisOptions, but=FIXED_OPTIONS)
@with_tables(*_TABLES)
def update(
    folder: Analysis,
    source: Annotated[
        Path | None, typer.Argument(metavar="[INPUT]", help="A new log, or a folder of tables.")
    ] = None,
    retrain: Annotated[bool, switch_flag("--retrain", "Train the models again too.")] = False,
    live: Live = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    **options: Any,
) -> None:
    """Add new rows to an analysis. Options default to its own."""
    options |= {"live": live, "workers": workers, "scheduler": scheduler}
    with working():
        analysis = footfall.update(folder, source, retrain=retrain, **options)
    _tell(analysis, advise=False)


@commands.command()
def compare(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Analyses, or a folder of them.")
    ],
    out: FolderOut,
    from_: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="DATE", help="The first day. Default: the first they share."
        ),
    ] = None,
    to: Annotated[str | None, typer.Option(metavar="DATE", help="The last day.")] = None,
) -> None:
    """Compare venues in one report."""
    with working():
        comparison = footfall.compare(folders, out=out, from_=from_, to=to)
    _tell_of_venues(comparison)


def _tell_of_venues(comparison: "footfall.Comparison") -> None:
    for name, why in comparison.manifest["left_out"].items():
        say(f"Left out {name}: {why}.")
    venues = counted(comparison.manifest["tables"]["venues"], "venue")
    print(printable(f"Compared {venues}. Report: {comparison.report}"))


@commands.command()
def demo(
    out: FolderOut = Path("footfall-demo"),
    serve: Annotated[bool, switch_flag("--serve", "Then show it live, with a crowd.")] = False,
    port: Port = 8000,
) -> None:
    """Simulate a mall and analyse it."""
    with working():
        analysis = footfall.demo(out)
    _tell(analysis)
    if serve:
        from footfall.server.demo import serve_demo

        until_stopped(partial(serve_demo, analysis.folder, port), "The live page is at")


def _tell(analysis: "footfall.Analysis", advise: bool = True) -> None:
    for text in [*unused_rows(analysis.manifest["rows"]), *analysis.manifest["advice"] * advise]:
        say(text)
    visits, visitors = analysis["summary"].select("visits", "visitors").row(0)
    found = f"{counted(visits, 'visit')} by {counted(visitors, 'visitor')}"
    print(printable(f"{found}. Report: {analysis.report}"))


@commands.command()
def simulate(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to write.")],
    visitors: Annotated[int, typer.Option(metavar="N", help="Devices in all.")] = 3000,
    days: Annotated[int, typer.Option(metavar="N", help="Days to simulate.")] = 42,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same files.")] = 0,
    format: Annotated[str, typer.Option(metavar="csv|parquet", help="The tables' format.")] = "csv",
    table: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Only presence, positions, searches or interactions. Repeatable."
        ),
    ] = None,
) -> None:
    """Write a made-up mall's tables, with the truth beside them."""
    from footfall.simulate import simulate

    make = partial(simulate, folder, visitors=visitors, days=days, seed=seed, format=format)
    deliver(partial(make, tables=table or None), None)


@commands.command()
def export(
    folder: Analysis,
    out: FolderOut,
    tenant: Annotated[str | None, typer.Option(metavar="PLACE", help="One id or name.")] = None,
) -> None:
    """Write an xlsx workbook for each tenant."""
    deliver(lambda: footfall.Analysis(folder).export(out, tenant), None)
