"""What --help shows: commands and options under headings, and every default worded alike."""

from collections.abc import Iterable
from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

_COMMANDS = {
    "Analyse a venue": ("demo", "inspect", "import", "analyze", "update", "export", "compare"),
    "Serve an app": ("serve", "token", "replay"),
    "Answer a visitor's request": ("forget", "export-visitor"),
    "Ask one question": ("parties", "groups", "profiles", "categorize", "links"),
    "Train, predict and evaluate": ("intent", "next", "recommend", "rank"),
    "Make or clean data": ("simulate", "tracks"),
}
_OWN = "Options"
_WIDEST_NAME = 26


class Root(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for heading, names in _COMMANDS.items():
            rows = [
                (name.ljust(width), self.commands[name].get_short_help_str(200)) for name in names
            ]
            _write(formatter, heading, rows)


class Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        needed = (each for each in self.params if each.required or isinstance(each, TyperArgument))
        return [*map(_written, needed), "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], _OWN: []}
        for each in self.get_params(ctx):
            assert isinstance(each, TyperArgument | TyperOption)
            heading = "Arguments" if isinstance(each, TyperArgument) else each.rich_help_panel
            row = _written(each).ljust(_WIDEST_NAME), with_default(each.help or "", each.default)
            sections.setdefault(heading or _OWN, []).append(row)
        for heading, rows in sections.items():
            if rows:
                _write(formatter, heading, rows)


def with_default(about: str, default: Any) -> str:
    """
    >>> with_default("Hours.", 4.0), with_default("Places.", 10_000), with_default("Skip.", False)
    ('Hours. Default: 4.', 'Places. Default: 10000.', 'Skip.')
    """
    if default is None or default is False:
        return about
    return f"{about} Default: {f'{default:g}' if isinstance(default, float) else default}."


def _written(parameter: Any) -> str:
    if isinstance(parameter, TyperArgument):
        return str(parameter.metavar)
    flags = ", ".join(sorted(parameter.opts, key=len))
    return flags if parameter.is_flag else f"{flags} {parameter.metavar}"


def _write(formatter: Any, heading: str, rows: Iterable[tuple[str, str]]) -> None:
    with formatter.section(heading):
        formatter.write_dl(rows, col_max=_WIDEST_NAME)
