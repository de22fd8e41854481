"""The `footfall` command, and how its failures end."""

import io
import sys
from typing import Annotated

import typer

import footfall
from footfall.cli import (
    analysis,
    groups,
    importing,
    intent,
    nextplace,
    privacy,
    ranking,
    recommend,
    semantics,
    server,
)
from footfall.cli.flags import commands_in, set_parsers
from footfall.cli.help import Command, Root
from footfall.cli.startup import hurry
from footfall.cli.terminal import say
from footfall.errors import InputError

app = typer.Typer(
    cls=Root,
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.add_typer(analysis.commands)
app.add_typer(importing.commands)
app.add_typer(groups.commands)
app.add_typer(semantics.commands)
app.add_typer(intent.profile_commands)
app.add_typer(intent.commands, name="intent")
app.add_typer(nextplace.commands, name="next")
app.add_typer(recommend.commands, name="recommend")
app.add_typer(ranking.commands, name="rank")
app.add_typer(server.commands)
app.add_typer(privacy.commands)
for command in commands_in(app):
    command.cls = Command
    set_parsers(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"footfall {footfall.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Web analytics for physical places. Start with: footfall demo"""


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:  # and so this is the whole process
        hurry()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name must not fail to print
    try:
        app(arguments, prog_name="footfall")
    except InputError as mistake:
        say(f"Error: {mistake}")
        sys.exit(2)
    except OSError as failure:
        if "Broken pipe" not in str(failure):  # `head` has seen enough
            say(f"Error: {failure}")
        sys.exit(1)
