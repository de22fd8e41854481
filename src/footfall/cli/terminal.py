"""Progress and notes on stderr, and result tables on stdout."""

import logging
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from footfall.errors import InputError
from footfall.io.paths import as_path, is_path
from footfall.options import as_unicode
from footfall.progress import logger
from footfall.wording import counted

if TYPE_CHECKING:
    import polars as pl

_QUIET_SECONDS, _REPEAT_SECONDS = 2.0, 30.0
_ROWS_SHOWN = 40


def printable(text: str) -> str:
    """A user's text must not steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], as_unicode(text))


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


class _Display(logging.Handler):
    def __init__(self, show_step: Callable[[str, int | None, int | None], None]) -> None:
        super().__init__()
        self._show_step = show_step

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno > logging.DEBUG:
            say(record.getMessage())
        else:
            self._show_step(
                printable(record.getMessage()), vars(record)["done"], vars(record)["total"]
            )


@contextmanager
def _live_steps() -> Iterator[_Display]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    text = TextColumn("{task.description}", markup=False)
    columns = (SpinnerColumn(), text, BarColumn(20), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)

        def show(doing: str, done: int | None, total: int | None) -> None:
            bar.tasks[0].total = total
            bar.update(task, description=doing, completed=done or 0)

        yield _Display(show)


@contextmanager
def _logged_steps() -> Iterator[_Display]:
    """For a log file: a step is named once, and only a long one again."""
    last_line, named = time.monotonic(), set()

    def show(doing: str, done: int | None, total: int | None) -> None:
        nonlocal last_line
        now, name = time.monotonic(), doing.partition(":")[0]  # a running count may follow
        quiet = _REPEAT_SECONDS if name in named else _QUIET_SECONDS
        if now - last_line < quiet or (total and done == total):
            return
        say(f"{doing} ({done / total:.0%})…" if name in named and done and total else f"{doing}…")
        last_line = now
        named.add(name)

    yield _Display(show)


@contextmanager
def working() -> Iterator[None]:
    """Show the library's steps and notes while the block runs."""
    with _live_steps() if sys.stderr.isatty() else _logged_steps() as display:
        level = logger.level
        logger.setLevel(logging.DEBUG)
        logger.addHandler(display)
        try:
            yield
        finally:
            logger.removeHandler(display)
            logger.setLevel(level)


@contextmanager
def training(out: Path) -> Iterator[None]:
    """For a block that learns a model and saves it at `out`, which is checked first."""
    from footfall.store.folders import MODEL

    MODEL.check_destination(out)
    with working():
        yield
    say(f"Wrote {out}.")


def refuse_to_replace(out: Path | None, edits: str) -> None:
    """For a result that people fill in by hand."""
    if out is not None and out.exists():
        raise InputError(f"--out {out} exists, and may hold your {edits}. Give a new name.")


def deliver(make: Callable[[], "pl.DataFrame"], out: Path | None, *inputs: Any) -> None:
    """A result: a file with --out, pretty on a terminal, CSV in a pipe."""
    with working():
        from footfall.io import output

        if out is not None:
            given = chain(*(each if isinstance(each, list) else [each] for each in inputs))
            output.check_destination(out, [as_path(path) for path in given if is_path(path)])
        table = make()
    if out is not None:
        output.write_table(table, out)
        say(f"Wrote {out} ({counted(table.height, 'row')}).")
    elif sys.stdout.isatty():
        _print_table(output.as_flat(table.head(_ROWS_SHOWN)), table.height)
    else:
        sys.stdout.flush()
        output.write_csv(table, sys.stdout.buffer)


def _print_table(head: "pl.DataFrame", rows: int) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console, table = Console(), Table(box=box.SIMPLE_HEAD)
    is_number = [dtype.is_numeric() for dtype in head.dtypes]
    lines = [head.columns, *(list(map(_cell, row)) for row in head.rows())]
    widths = [max(map(len, column)) + 3 for column in zip(*lines, strict=True)]
    if (
        sum(widths) > console.width
        and head.height < head.width / 2
        and 2 * sum(is_number) > head.width
    ):
        # A few rows of many figures read better on their side than folded.
        lines, is_number = list(map(list, zip(*lines, strict=True))), [False] + [True] * head.height
    for name, right in zip(lines[0], is_number, strict=True):
        table.add_column(
            Text(printable(name)), justify="right" if right else "left", overflow="fold"
        )
    for line in lines[1:]:
        table.add_row(*(Text(printable(cell)) for cell in line))
    console.print(table)
    if rows > head.height:
        say(f"{head.height} of {rows:,} rows. Pipe the command or add --out FILE for all.")


def _cell(value: Any) -> str:
    return "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
