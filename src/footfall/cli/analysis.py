"""analyze, update, demo, simulate and export."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import footfall
from footfall.cli.flags import with_options, with_tables
from footfall.cli.server import Port, until_stopped
from footfall.cli.terminal import deliver, printable, say, working
from footfall.options import FIXED_OPTIONS, AnalysisOptions
from footfall.wording import counted

commands = typer.Typer()
Folder = Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder to write.")]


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
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="A log, or a folder of tables.")],
    out: Folder,
    live: Live = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    **options: Any,
) -> None:
    """Turn a log into visits, parties, a forecast and a report."""
    options |= {"live": live, "workers": workers, "scheduler": scheduler}
    with working():
        analysis = footfall.analyze(source, out=out, **options)
    _tell(analysis)


@commands.command()
@with_options(AnalysisOptions, but=FIXED_OPTIONS)
@with_tables(*_TABLES)
def update(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="An analysis folder.")],
    source: Annotated[
        Path | None, typer.Argument(metavar="[INPUT]", help="A new log, or a folder of tables.")
    ] = None,
    retrain: Annotated[bool, typer.Option("--retrain", help="Fit the models again.")] = False,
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
def demo(
    out: Folder = Path("footfall-demo"),
    serve: Annotated[
        bool, typer.Option("--serve", help="Then show it live, with a crowd.")
    ] = False,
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
    for name, rows in analysis.manifest["rows"].items():
        if rows["not_used"]:
            reasons = ", ".join(f"{why}: {count:,}" for why, count in rows["not_used"].items())
            say(f"Used {rows['used']:,} of {rows['read']:,} rows of {name} ({reasons}).")
    for advice in analysis.manifest["advice"] * advise:
        say(advice)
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
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="An analysis folder.")],
    out: Folder,
    tenant: Annotated[str | None, typer.Option(metavar="PLACE", help="One id or name.")] = None,
) -> None:
    """Write an xlsx workbook for each tenant."""
    deliver(lambda: footfall.Analysis(folder).export(out, tenant), None)
