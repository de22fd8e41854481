"""Command-line flags made from the option classes, and the arguments that commands share."""

import inspect
from collections.abc import Callable
from dataclasses import MISSING, Field, fields
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from footfall.options import ReadOptions, column_map, flag, paths, switch

_Command = TypeVar("_Command", bound=Callable[..., None])


def _table(about: str) -> Any:
    return typer.Option(metavar="FILE", help=about)


Log = Annotated[Path, typer.Argument(metavar="LOG", help="A log, or a folder of tables.")]
Places = Annotated[Path | None, _table("The places: a table, or a GeoJSON plan.")]
Sensors = Annotated[Path | None, _table("The access points and their positions.")]
Visitors = Annotated[Path | None, _table("The visitors, with a staff column.")]
Counts = Annotated[Path | None, _table("A door counter's entries.")]
Out = Annotated[Path | None, _table("Write to a .csv, .parquet or .json file.")]


def with_options(options: type[ReadOptions]) -> Callable[[_Command], _Command]:
    """Give a command a flag for each field. They reach it as `**options`, None if not given."""

    def add(command: _Command) -> _Command:
        own = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        added = [_parameter(field) for field in fields(options)]
        command.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
        command.__annotations__ = {
            parameter.name: parameter.annotation for parameter in own + added
        }
        return command

    return add


def _parameter(field: Field[Any]) -> inspect.Parameter:
    about, parse = field.metadata["about"], field.metadata["parse"]
    if field.default not in (None, False, MISSING):
        about += (
            f" Default: {field.default:g}."
            if isinstance(field.default, float)
            else f" Default: {field.default}."
        )
    kind: Any = {switch: bool | None, column_map: list[str] | None, paths: list[str] | None}.get(parse, str | None)
    option = typer.Option(flag(field.name), help=about, metavar=field.metadata["metavar"] or None)
    return inspect.Parameter(
        field.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, option]
    )
