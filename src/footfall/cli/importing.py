"""import and inspect."""

from pathlib import Path
from typing import Annotated, Any

import typer

import footfall
from footfall.cli.flags import FolderOut, Out, with_options
from footfall.cli.terminal import deliver
from footfall.options import PrivacyOptions, ReadOptions

commands = typer.Typer()
Sources = Annotated[
    list[Path], typer.Argument(metavar="INPUT...", help="Exports or tables, or folders of them.")
]


@commands.command()
@with_options(ReadOptions)
def inspect(sources: Sources, out: Out = None, **options: Any) -> None:
    """Show how files are understood, before a long run."""
    deliver(lambda: footfall.inspect(sources, **options), out, sources)


@commands.command("import")
@with_options(PrivacyOptions)
def import_tables(sources: Sources, out: FolderOut, **options: Any) -> None:
    """Write RADIUS, Meraki, Mist and other exports as tables."""
    deliver(lambda: footfall.import_tables(sources, out=out, **options), None)
