"""intent train, predict, evaluate and sheet; and profiles."""

from pathlib import Path
from typing import Annotated, Any

import typer

import footfall
from footfall.cli.flags import Log, ModelOut, Out, method_flag, with_options, with_tables
from footfall.cli.terminal import deliver, refuse_to_replace, training
from footfall.errors import InputError
from footfall.options import IntentOptions, VisitOptions

commands = typer.Typer(help="Judge which visits mean to buy.", no_args_is_help=True)
profile_commands = typer.Typer()
_with_tables = with_tables("places", "sensors", "searches", "labels", "links", "visitors")
Paths = Annotated[
    list[Path],
    typer.Argument(
        metavar="[MODEL] LOG",
        help="A model or analysis folder if you have one, and a log or a folder of tables.",
    ),
]


def _model_and_log(paths: list[Path]) -> tuple["footfall.Intent", Path]:
    from footfall.io.folder import is_a_model

    if len(paths) > 2:
        raise InputError("Give a model and one log, or just the log.")
    if len(paths) == 1 and paths[0].is_dir() and is_a_model(paths[0]):
        raise InputError(f"{paths[0]} is the MODEL. Give a log, or a folder of tables, after it.")
    return footfall.Intent.load(paths[0]) if len(paths) == 2 else footfall.Intent(), paths[-1]


@commands.command()
@with_options(IntentOptions)
@_with_tables
def train(
    log: Log,
    out: ModelOut,
    method: Annotated[str, method_flag(("boosting", "bayes", "table", "dtnb"))] = "boosting",
    **given: Any,
) -> None:
    """Learn a model from labels, or else from searches. With labels, score each method too."""
    from footfall.intent.evaluate import evaluation
    from footfall.intent.evidence import read_evidence

    with training(out):
        model = footfall.Intent(method)
        evidence = read_evidence(log, given)
        model.train(evidence, given["labels"] is not None).save(out)
    if evidence.has_labels:
        deliver(lambda: evaluation(evidence), None)


@commands.command()
@with_options(IntentOptions)
@_with_tables
def predict(paths: Paths, out: Out = None, **given: Any) -> None:
    """Give each visit a probability, a category, a reason and shops."""
    model, log = _model_and_log(paths)
    deliver(lambda: model.predict(log, **given), out, log, *given.values())


@commands.command()
@with_options(IntentOptions)
@_with_tables
def evaluate(log: Log, out: Out = None, **given: Any) -> None:
    """Score each method on each feature set, in folds of visitors."""
    deliver(lambda: footfall.evaluate_intent(log, **given), out, log, *given.values())


@commands.command()
@with_options(IntentOptions)
@_with_tables
def sheet(
    paths: Paths,
    top: Annotated[int, typer.Option(metavar="N", help="Visits to list.")] = 200,
    out: Out = None,
    **given: Any,
) -> None:
    """List visits to label, the least certain first."""
    refuse_to_replace(out, "labels")
    model, log = _model_and_log(paths)
    deliver(lambda: model.sheet(log, top=top, **given), out)


@profile_commands.command()
@with_options(VisitOptions)
@with_tables("places", "sensors", "visitors")
def profiles(
    log: Log,
    count: Annotated[int, typer.Option(metavar="N", help="How many profiles, at most.")] = 5,
    out: Out = None,
    **given: Any,
) -> None:
    """Sort visitors into a few named profiles."""
    deliver(lambda: footfall.find_profiles(log, count=count, **given), out, log, *given.values())
