"""Commands about searches, and how the venue's categories are understood."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import footfall
from footfall.cli.flags import Out, Places, switch_flag, with_options
from footfall.cli.terminal import deliver, refuse_to_replace
from footfall.errors import InputError
from footfall.io.paths import as_path
from footfall.options import SearchOptions

if TYPE_CHECKING:
    import polars as pl

commands = typer.Typer()


def _needed(places: Path | None) -> Path:
    if places is None:
        raise InputError("Add --places FILE: the venue's shops, with their names or categories.")
    return places


def _graphs(options: dict[str, Any]) -> list[Path]:
    """--out must not overwrite these either."""
    return [as_path(file) for file in options["taxonomy"] or []]


@commands.command()
@with_options(SearchOptions)
def categorize(
    queries: Annotated[
        Path, typer.Argument(metavar="QUERIES", help="A table with a query column.")
    ],
    places: Places = None,
    out: Out = None,
    **options: Any,
) -> None:
    """Match searches to the venue's categories, and say which are shopping."""
    shops, corrections = _needed(places), options["category_links"]
    inputs = (queries, shops, corrections and as_path(corrections), *_graphs(options))
    deliver(lambda: footfall.categorize(queries, places=shops, **options), out, *inputs)


@commands.command()
@with_options(SearchOptions)
def links(
    places: Places = None,
    out: Out = None,
    topics: Annotated[
        bool, switch_flag("--topics", "Instead, list what a category can be linked to.")
    ] = False,
    **options: Any,
) -> None:
    """Show how the venue's categories and shops are understood. Edit it for --category-links."""
    refuse_to_replace(out, "corrections")

    def table() -> "pl.DataFrame":
        from footfall.semantics.categorize import list_topics

        if topics:
            return list_topics(**options)
        return footfall.link_categories(_needed(places), **options)

    deliver(table, out, places, *_graphs(options))
