"""recommend train, predict and evaluate."""

import typer

commands = typer.Typer(help="Suggest what suits each visit.", no_args_is_help=True)
