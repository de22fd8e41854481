"""serve, token and replay."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from typing import Annotated, Any

import typer

from footfall.cli.flags import Analysis, Log, with_options
from footfall.cli.terminal import say, working
from footfall.io.paths import local_path
from footfall.options import ReadOptions
from footfall.progress import step
from footfall.wording import counted

commands = typer.Typer()
Port = Annotated[int, typer.Option(metavar="N", help="The port. 0 takes any that is free.")]


def until_stopped(run: Callable[[Callable[[str], None]], None], doing: str) -> None:
    """Show progress until a server is ready, and then its address."""
    with ExitStack() as starting:
        starting.enter_context(working())
        step("Loading the analysis")

        def on_ready(url: str) -> None:
            starting.close()
            say(f"{doing} {url} (Ctrl+C stops it)")

        run(on_ready)


@commands.command()
def serve(
    folder: Analysis,
    port: Port = 8000,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    workers: Annotated[int, typer.Option(metavar="N", help="Processes that answer.")] = 1,
    database: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="The database of live events: a SQLite file, or postgresql://… to share them. "
            "Default: DIR.live/events.sqlite.",
        ),
    ] = None,
    opt_out: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="A list of ids whose events are dropped. Repeatable."),
    ] = None,
) -> None:
    """Take live events, and answer over HTTP, with a live page."""
    # Read when NumPy is imported. Idle threads spin, and would take the cores from the workers.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    from footfall.server.run import serve

    chosen: dict[str, Any] = {"host": host, "port": port, "workers": workers, "database": database}
    chosen["opt_out"] = opt_out or ()
    until_stopped(lambda on_ready: serve(folder, on_ready=on_ready, **chosen), "Serving at")


@commands.command()
def token(
    folder: Analysis,
    scope: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Narrow it to events, suggest or watch. Repeatable."),
    ] = None,
) -> None:
    """Show the server's token, or a narrower one."""
    from footfall.server.tokens import main_token, narrow_token
    from footfall.store.folders import ANALYSIS

    ANALYSIS.read_index(folder)
    main, _ = main_token(local_path(folder, "token"))
    print(narrow_token(main, ",".join(scope).split(",")) if scope else main)


@commands.command()
@with_options(ReadOptions)
def replay(
    log: Log,
    url: Annotated[
        str, typer.Option("--url", metavar="URL", help="The server. Its token is FOOTFALL_TOKEN.")
    ] = "http://127.0.0.1:8000",
    speed: Annotated[
        float | None,
        typer.Option(metavar="N", help="1 is real time, 60 a minute a second. Default: flat out."),
    ] = None,
    from_: Annotated[
        str | None, typer.Option("--from", metavar="TIME", help="The day or time to begin at.")
    ] = None,
    **options: Any,
) -> None:
    """Send a log's rows to a server, in order of time."""
    from footfall.server.replay import replay

    with working():
        sent = replay(log, url=url, speed=speed, from_=from_, **options)
    say(f"Sent {counted(sent, 'event')}.")
