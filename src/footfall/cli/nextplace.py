"""next train, predict, rest and evaluate."""

from pathlib import Path
from typing import Annotated, Any

import typer

import footfall
from footfall.cli.flags import (
    Log,
    Model,
    ModelOut,
    Out,
    TestFrom,
    Top,
    method_flag,
    switch_flag,
    with_options,
    with_tables,
)
from footfall.cli.terminal import deliver, training
from footfall.nextplace.options import METHODS, NextPlaceOptions
from footfall.options import ReadOptions

commands = typer.Typer(help="Predict where each visitor goes next.", no_args_is_help=True)

_with_clues = with_tables("searches", "links", "parties")
_with_venue = with_tables("places", "sensors")


@commands.command()
@with_options(NextPlaceOptions)
@_with_clues
@_with_venue
def train(
    log: Log,
    out: ModelOut,
    method: Annotated[str, method_flag(METHODS)] = METHODS[0],
    **keywords: Any,
) -> None:
    """Learn a model from a log."""
    with training(out):
        footfall.NextPlace(method).fit(log, **keywords).save(out)


@commands.command()
@with_options(ReadOptions)
@_with_clues
def predict(
    model: Model,
    log: Log,
    requests: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Predict at each visitor and time in it.")
    ] = None,
    at: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Predict for this time: 18:00, or a date and a time."),
    ] = None,
    top: Top = 10,
    only_new: Annotated[bool, switch_flag("--only-new", "Only places new to the visitor.")] = False,
    category: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this category. Repeatable.")
    ] = None,
    radius: Annotated[
        str | None, typer.Option(metavar="METRES", help="Only this near the last place.")
    ] = None,
    reasons: Annotated[bool, switch_flag("--reasons", "Say why, in words.")] = False,
    out: Out = None,
    **keywords: Any,
) -> None:
    """Rank the next places, after each visitor's last row."""
    keywords |= {"requests": requests, "at": at, "top": top, "reasons": reasons}
    keywords |= {"only_new": only_new, "category": category or None, "radius": radius}
    deliver(
        lambda: footfall.NextPlace.load(model).predict(log, **keywords),
        out,
        log,
        *keywords.values(),
    )


@commands.command()
@with_options(ReadOptions)
@_with_clues
def rest(
    model: Model,
    log: Log,
    steps: Annotated[int, typer.Option(metavar="N", help="How far to look ahead.")] = 5,
    out: Out = None,
    **keywords: Any,
) -> None:
    """Foresee the rest of each visit. That is its path, its stays and the chance of leaving."""
    deliver(
        lambda: footfall.NextPlace.load(model).rest_of_visit(log, steps=steps, **keywords),
        out,
        log,
        *keywords.values(),
    )


@commands.command()
@with_options(NextPlaceOptions)
@_with_clues
@_with_venue
def evaluate(
    log: Log,
    method: Annotated[
        str | None,
        typer.Option(metavar="LIST", help="Methods to test. Default: ranker and the baselines."),
    ] = None,
    test_from: TestFrom = None,
    scored: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Score only these visitors and times.")
    ] = None,
    time_known: Annotated[
        bool, switch_flag("--time-known", "Let methods see each case's time.")
    ] = False,
    short_history: Annotated[
        bool, switch_flag("--short-history", "Show only the training period and the current day.")
    ] = False,
    breakdown: Annotated[bool, switch_flag("--breakdown", "A row for each kind of case.")] = False,
    out: Out = None,
    **keywords: Any,
) -> None:
    """Score each method on the end of a log."""
    keywords |= {"method": method, "test_from": test_from, "scored": scored}
    keywords |= {"time_known": time_known, "short_history": short_history, "breakdown": breakdown}
    deliver(lambda: footfall.evaluate_next_place(log, **keywords), out, log, *keywords.values())
