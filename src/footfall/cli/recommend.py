"""recommend train, predict, evaluate and contexts."""

from pathlib import Path
from typing import Annotated, Any

import typer

import footfall
from footfall.cli.flags import Model, ModelOut, Out, Top, method_flag, with_options, with_tables
from footfall.cli.terminal import deliver, training
from footfall.options import VisitOptions
from footfall.recommend.options import METHODS, EvaluateOptions, RecommendOptions

commands = typer.Typer(help="Suggest what suits each visit.", no_args_is_help=True)
_with_tables = with_tables("items", "places", "sensors", "visitors", "links")
Interactions = Annotated[
    Path,
    typer.Argument(metavar="LOG", help="Interactions, a presence log, or a folder of tables."),
]


@commands.command()
@with_options(RecommendOptions)
@_with_tables
def train(
    log: Interactions,
    out: ModelOut,
    method: Annotated[str, method_flag(METHODS)] = "auto",
    **given: Any,
) -> None:
    """Learn to suggest items from interactions, or shops from stays."""
    with training(out):
        footfall.Recommender(method).fit(log, **given).save(out)


@commands.command()
@with_options(VisitOptions)
@_with_tables
def predict(model: Model, log: Interactions, top: Top = 10, out: Out = None, **given: Any) -> None:
    """Suggest for each visitor's latest visit, and say why."""
    recommender = footfall.Recommender.load(model)
    deliver(lambda: recommender.predict(log, top=top, **given), out, log, *given.values())


@commands.command()
@with_options(EvaluateOptions)
@_with_tables
def evaluate(log: Interactions, top: Top = 20, out: Out = None, **given: Any) -> None:
    """Score each method on the second half of each visitor's last visit."""
    inputs = log, *given.values()
    deliver(lambda: footfall.evaluate_recommendations(log, top=top, **given), out, *inputs)


@commands.command()
def contexts(model: Model, out: Out = None) -> None:
    """List the contexts that a model found, and what drives each."""
    deliver(lambda: footfall.Recommender.load(model).contexts, out)
