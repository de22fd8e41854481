"""serve and replay."""

import typer

commands = typer.Typer()
