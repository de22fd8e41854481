"""forget and export-visitor."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import footfall
from footfall.cli.flags import switch_flag
from footfall.cli.terminal import say, working
from footfall.wording import counted

commands = typer.Typer()
Folder = Annotated[str, typer.Argument(metavar="DIR", help="An analysis, or imported tables.")]
Database = Annotated[
    str | None,
    typer.Option(
        metavar="URL", help="The database of live events. Default: DIR.live/events.sqlite."
    ),
]


@commands.command()
def forget(
    folder: Folder,
    visitors: Annotated[
        list[str] | None,
        typer.Argument(metavar="[VISITOR...]", help="Ids in any spelling, or their hashes."),
    ] = None,
    listed: Annotated[
        Path | None, typer.Option("--list", metavar="FILE", help="Ids in a file, one a line.")
    ] = None,
    also: Annotated[
        list[str] | None,
        typer.Option(metavar="DIR", help="Another analysis or import to erase from. Repeatable."),
    ] = None,
    database: Database = None,
    later: Annotated[
        bool, switch_flag("--later", "Leave figures and models to the next update.")
    ] = False,
) -> None:
    """Erase visitors, and keep them out of later imports."""
    from footfall.io.optout import read_opt_outs
    from footfall.privacy.forgetting import FORGOTTEN, UNKNOWN

    with working():
        given = [*(visitors or ()), *(read_opt_outs(listed) if listed else ())]
        done = footfall.forget(folder, given, database=database, also=also or (), rebuild=not later)
    for number, (outcome, ids, rows, events) in enumerate(done.rows(), 1):
        linked = f", with {counted(ids - 1, 'linked id')}" * (ids > 1)
        told = {
            UNKNOWN: "is not known here. Check the id; it will be kept out all the same",
            FORGOTTEN: "was erased before",
        }.get(
            outcome, f"is erased{linked}: {counted(rows, 'row')}, {counted(events, 'live event')}"
        )
        print(f"{f'Visitor {number}' if done.height > 1 else 'The visitor'} {told}.")


@commands.command("export-visitor")
def export_visitor(
    folder: Folder,
    visitor: Annotated[str, typer.Argument(metavar="VISITOR", help="An id, or its hash.")],
    out: Annotated[
        str | None,
        typer.Option(metavar="FILE|DIR", help="A .json file, or a folder for CSV tables."),
    ] = None,
    database: Database = None,
) -> None:
    """Give all that is stored of one visitor."""
    with working():
        data = footfall.export_visitor(folder, visitor, database=database)
    if not (data.history or data.events.height):
        say("Nothing is stored of this visitor.")
    if out is None:
        sys.stdout.buffer.write(data.to_json())
    else:
        data.write(out)
        say(f"Wrote {out}.")
