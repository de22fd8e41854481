"""Commands about who moves together."""

from typing import Any

import typer

import footfall
from footfall.cli.flags import Log, Out, Places, Sensors, Visitors, with_options
from footfall.cli.terminal import deliver
from footfall.options import VisitOptions

commands = typer.Typer()


@commands.command()
@with_options(VisitOptions)
def parties(
    log: Log,
    out: Out = None,
    places: Places = None,
    sensors: Sensors = None,
    visitors: Visitors = None,
    **options: Any,
) -> None:
    """List who came together. Lone visitors are left out."""
    tables = {"places": places, "sensors": sensors, "visitors": visitors}
    deliver(lambda: footfall.find_parties(log, **tables, **options), out)
