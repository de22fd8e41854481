"""rank train, predict and evaluate."""

import typer

commands = typer.Typer(help="Order what an app shows first.", no_args_is_help=True)
