"""rank train, predict and evaluate."""

from pathlib import Path
from typing import Annotated, Any

import typer

import footfall
from footfall.cli.flags import (
    Model,
    ModelOut,
    Out,
    TestFrom,
    Top,
    switch_flag,
    with_options,
    with_tables,
)
from footfall.cli.terminal import deliver, training
from footfall.options import ReadOptions, as_unicode, not_valid
from footfall.ranking.options import RankingOptions

commands = typer.Typer(help="Order what an app shows first.", no_args_is_help=True)
_with_tables = with_tables("presence", "searches", "links")
Clicks = Annotated[
    Path, typer.Argument(metavar="INTERACTIONS", help="Interactions, or a folder of tables.")
]


@commands.command()
@with_options(RankingOptions)
@_with_tables
def train(interactions: Clicks, out: ModelOut, **keywords: Any) -> None:
    """Learn a weight for each item and feature."""
    with training(out):
        footfall.Ranking().fit(interactions, **keywords).save(out)


@commands.command()
@with_options(ReadOptions)
@_with_tables
def predict(
    model: Model,
    interactions: Clicks,
    top: Top = 10,
    given: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=VALUE", help="Context, such as device=ios. Repeatable."),
    ] = None,
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help="Rank at this time, from earlier rows.")
    ] = None,
    explain: Annotated[
        bool, switch_flag("--explain", "Give a row for each feature's contribution.")
    ] = False,
    out: Out = None,
    **keywords: Any,
) -> None:
    """Rank the items, after each visitor's last row."""
    keywords |= {"given": dict(map(_column_and_value, given or []))}
    keywords |= {"top": top, "at": at, "explain": explain}
    deliver(
        lambda: footfall.Ranking.load(model).predict(interactions, **keywords),
        out,
        interactions,
        *keywords.values(),
    )


def _column_and_value(pair: str) -> tuple[str, str]:
    column, equals, value = as_unicode(pair).partition("=")
    if not equals:
        raise not_valid("given", pair, "write column=value")
    return column, value


@commands.command()
@with_options(RankingOptions)
@_with_tables
def evaluate(
    interactions: Clicks,
    test_from: TestFrom = None,
    out: Out = None,
    **keywords: Any,
) -> None:
    """Score each method on the end of a log."""
    keywords |= {"test_from": test_from}
    deliver(
        lambda: footfall.evaluate_ranking(interactions, **keywords),
        out,
        interactions,
        *keywords.values(),
    )
