"""next train, predict and evaluate."""

from pathlib import Path
from typing import Annotated, Any

import typer

import footfall
from footfall.cli.flags import Log, ModelOut, Out, Places, Sensors, with_options
from footfall.cli.terminal import deliver, say, working
from footfall.options import ReadOptions, VisitOptions

commands = typer.Typer(help="Predict where each visitor goes next.", no_args_is_help=True)


@commands.command()
@with_options(VisitOptions)
def train(
    log: Log,
    out: ModelOut,
    method: Annotated[
        str, typer.Option(metavar="NAME", help="markov, frequent or popular.")
    ] = "markov",
    places: Places = None,
    sensors: Sensors = None,
    **options: Any,
) -> None:
    """Learn a model from a log."""
    from footfall.store.folders import MODEL

    MODEL.check_destination(out)
    with working():
        footfall.NextPlace(method).fit(log, places=places, sensors=sensors, **options).save(out)
    say(f"Wrote {out}.")


@commands.command()
@with_options(ReadOptions)
def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A model or analysis folder.")],
    log: Log,
    requests: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Predict at each visitor and time in it.")
    ] = None,
    top: Annotated[int, typer.Option(metavar="N", help="Places for each visitor.")] = 10,
    out: Out = None,
    **options: Any,
) -> None:
    """Rank the next places, after each visitor's last row."""
    deliver(
        lambda: footfall.NextPlace.load(model).predict(log, requests=requests, top=top, **options),
        out,
        log,
        requests,
    )


@commands.command()
@with_options(VisitOptions)
def evaluate(
    log: Log,
    test_from: Annotated[
        str | None, typer.Option(metavar="TIME", help="Test from here. Default: the last fifth.")
    ] = None,
    scored: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Score only these visitors and times.")
    ] = None,
    time_known: Annotated[
        bool, typer.Option("--time-known", help="Let methods see each case's time.")
    ] = False,
    places: Places = None,
    sensors: Sensors = None,
    out: Out = None,
    **options: Any,
) -> None:
    """Score each method on the end of a log, having learned from its beginning."""
    options |= {"test_from": test_from, "scored": scored, "time_known": time_known}
    deliver(
        lambda: footfall.evaluate_next_place(log, places=places, sensors=sensors, **options),
        out,
        log,
        places,
        sensors,
        scored,
    )
