"""Command-line flags made from the option classes, and the arguments that commands share."""

import inspect
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import Field, fields
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast, get_args, get_origin

import typer
from typer.models import CommandInfo

from footfall.cli.help import with_default
from footfall.cli.terminal import say
from footfall.errors import InputError
from footfall.io.paths import as_path
from footfall.options import ReadOptions, column_map, flag, not_valid, paths, seconds, switch
from footfall.wording import listed

_Command = TypeVar("_Command", bound=Callable[..., None])


def _table(name: str) -> Any:
    return typer.Option(metavar="FILE", help=_TABLES[name], rich_help_panel="Further tables")


def switch_flag(name: str, about: str) -> Any:
    return typer.Option(name, help=about)


def method_flag(methods: Iterable[str]) -> Any:
    return typer.Option(metavar="NAME", help=f"The method: {listed(methods, 'or')}.")


_TABLES = {
    "presence": "Where visitors were.",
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
Log = Annotated[Path, typer.Argument(metavar="LOG", help="A log, or a folder of tables.")]
Analysis = Annotated[Path, typer.Argument(metavar="DIR", help="An analysis folder.")]
Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A model or analysis folder.")]
Places = Annotated[Path | None, typer.Option(metavar="FILE", help=_TABLES["places"])]
Out = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Write to a .csv, .parquet, .json or .xlsx file."),
]
FolderOut = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")]
ModelOut = Annotated[Path, typer.Option(metavar="MODEL", help="The model folder to write.")]
Top = Annotated[int, typer.Option(metavar="N", help="How many to rank for each visitor.")]
TestFrom = Annotated[
    str | None, typer.Option(metavar="TIME", help="Test from here. Default: the last fifth.")
]


def commands_in(group: typer.Typer) -> Iterator[CommandInfo]:
    yield from group.registered_commands
    for inner in group.registered_groups:
        yield from commands_in(cast(typer.Typer, inner.typer_instance))


def set_parsers(command: CommandInfo) -> None:
    """Every path may be a URL, whose two slashes `Path` would make one, and errors are our own."""
    for name, annotation in getattr(command.callback, "__annotations__", {}).items():
        if get_origin(annotation) is Annotated:
            kind, parameter = get_args(annotation)
            if _holds(kind, Path):
                parameter.parser = _plainly(as_path)
            elif _holds(kind, int) or _holds(kind, float):
                parameter.parser = _plainly(partial(_number, name, _holds(kind, int)))


def _holds(kind: Any, wanted: type) -> bool:
    return kind is wanted or any(_holds(inner, wanted) for inner in get_args(kind))


def _number(name: str, is_whole: bool, text: str) -> float:
    try:
        return int(text) if is_whole else float(text)
    except ValueError:
        raise not_valid(name, text, f"give a {'whole ' * is_whole}number") from None


def _plainly(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    def parser(text: str) -> Any:
        try:
            return parse(text)
        except InputError as mistake:  # Typer would call it a matter of usage, and quote the text
            say(f"Error: {mistake}")
            raise typer.Exit(2) from None

    return parser


def with_options(
    options: type[ReadOptions], *, but: Collection[str] = ()
) -> Callable[[_Command], _Command]:
    """Give a command a flag for each field. They reach it as keywords, None if not given."""
    added = []
    for group in options.__mro__[:-1]:  # its own first, and how files are read last
        own, heading = inspect.get_annotations(group), str(group.__doc__).rstrip(".")
        named = (field for field in fields(options) if field.name in own and field.name not in but)
        added += [_parameter(field, heading) for field in named]
    return _adding(added)


def with_tables(*names: str) -> Callable[[_Command], _Command]:
    """Likewise, a flag for each table's file."""
    kinds: dict[str, Any] = dict.fromkeys(names, Path | None) | {"labels": list[Path] | None}
    return _adding([_keyword(name, Annotated[kinds[name], _table(name)]) for name in names])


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


def _parameter(field: Field[Any], heading: str) -> inspect.Parameter:
    parse, metavar = field.metadata["parse"], field.metadata["metavar"]
    default = f"{field.default:g}s" if parse is seconds and field.default else field.default
    about = with_default(field.metadata["about"], default)
    kind: Any = {switch: bool | None, column_map: list[str] | None, paths: list[str] | None}.get(
        parse, str | None
    )
    option = typer.Option(
        flag(field.name), help=about, metavar=metavar or None, rich_help_panel=heading
    )
    return _keyword(field.name, Annotated[kind, option])
