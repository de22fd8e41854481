"""Command-line flags made from the option classes, and the arguments that commands share."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import MISSING, Field, fields
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast, get_args, get_origin

import typer

from footfall.cli.terminal import say
from footfall.errors import InputError
from footfall.io.paths import as_path
from footfall.options import ReadOptions, column_map, flag, paths, switch

_Command = TypeVar("_Command", bound=Callable[..., None])


def _table(about: str) -> Any:
    return typer.Option(metavar="FILE", help=about)


Log = Annotated[Path, typer.Argument(metavar="LOG", help="A log, or a folder of tables.")]
_TABLES = {
    "places": "The places: a table, or a GeoJSON plan.",
    "sensors": "The access points and their positions.",
    "visitors": "The visitors: who is staff, and what describes them.",
    "counts": "A door counter's entries.",
    "searches": "What visitors searched for.",
    "labels": "Which visits were intentful. Repeatable.",
    "links": "App logins, and their devices.",
    "interactions": "Clicks, ratings or purchases.",
    "items": "What is known of the items: item, attribute, value.",
    "parties": "Who came together, from footfall parties.",
}
Places = Annotated[Path | None, _table(_TABLES["places"])]
Sensors = Annotated[Path | None, _table(_TABLES["sensors"])]
Out = Annotated[Path | None, _table("Write to a .csv, .parquet, .json or .xlsx file.")]
ModelOut = Annotated[Path, typer.Option(metavar="MODEL", help="The model folder to write.")]


def accept_s3(group: typer.Typer) -> None:
    """Let every path of every command be a URL, whose two slashes `Path` would make one."""
    for inner in group.registered_groups:
        accept_s3(cast(typer.Typer, inner.typer_instance))
    for command in group.registered_commands:
        for annotation in getattr(command.callback, "__annotations__", {}).values():
            if get_origin(annotation) is Annotated and _holds_a_path(get_args(annotation)[0]):
                get_args(annotation)[-1].parser = _path


def _holds_a_path(kind: Any) -> bool:
    return kind is Path or any(map(_holds_a_path, get_args(kind)))


def _path(text: str) -> Path:
    try:
        return as_path(text)
    except InputError as mistake:  # Typer would call it a matter of usage, and quote the text
        say(f"Error: {mistake}")
        raise typer.Exit(2) from None


def with_options(
    options: type[ReadOptions], *, but: Collection[str] = ()
) -> Callable[[_Command], _Command]:
    """Give a command a flag for each field. They reach it as keywords, None if not given."""
    return _adding([_parameter(field) for field in fields(options) if field.name not in but])


def with_tables(*names: str) -> Callable[[_Command], _Command]:
    """Likewise, a flag for each table's file."""
    kinds: dict[str, Any] = dict.fromkeys(names, Path | None) | {"labels": list[Path] | None}
    return _adding(
        [_keyword(name, Annotated[kinds[name], _table(_TABLES[name])]) for name in names]
    )


def _adding(added: list[inspect.Parameter]) -> Callable[[_Command], _Command]:
    def add(command: _Command) -> _Command:
        own = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        command.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in own + added}
        return command

    return add


def _keyword(name: str, annotation: Any) -> inspect.Parameter:
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _parameter(field: Field[Any]) -> inspect.Parameter:
    about, parse = field.metadata["about"], field.metadata["parse"]
    if field.default not in (None, False, MISSING):
        about += (
            f" Default: {field.default:g}."
            if isinstance(field.default, float)
            else f" Default: {field.default}."
        )
    kind: Any = {switch: bool | None, column_map: list[str] | None, paths: list[str] | None}.get(
        parse, str | None
    )
    option = typer.Option(flag(field.name), help=about, metavar=field.metadata["metavar"] or None)
    return _keyword(field.name, Annotated[kind, option])
