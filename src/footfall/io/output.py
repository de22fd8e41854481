"""Result tables as CSV, Parquet or JSON."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import polars as pl

from footfall.errors import InputError
from footfall.io.folder import is_input
from footfall.wording import listed

_ENDINGS = (".csv", ".parquet", ".json")
# A spreadsheet runs these as formulas. Ids such as -7 or @shop call nothing, and stay as they are.
_FORMULA = r"^([\s]*(=|[-+@][^(|!]*[(|!]))"


def check_destination(path: Path, inputs: Sequence[Path] = ()) -> None:
    """Refuse before the work is done, not after."""
    if path.suffix.lower() not in _ENDINGS:
        raise InputError(f"--out {path}: end the name in {listed(_ENDINGS, 'or')}.")
    if any(is_input(path, source) for source in inputs):
        raise InputError(f"--out {path} is one of the inputs. Give the result another name.")
    if not path.parent.is_dir() or path.is_dir():
        raise InputError(f"--out {path}: give a file's name in a folder that exists.")


def as_plain(table: pl.DataFrame) -> pl.DataFrame:
    """Times as ISO 8601 text."""
    columns = []
    for name, dtype in table.schema.items():
        if isinstance(dtype, pl.Datetime):
            layout = "%Y-%m-%dT%H:%M:%S%.f" + "%:z" * (dtype.time_zone is not None)
            columns.append(pl.col(name).dt.to_string(layout))
    return table.with_columns(columns)


def write_csv(table: pl.DataFrame, stream: IO[Any]) -> None:
    as_plain(table.with_columns(pl.col(pl.String).str.replace(_FORMULA, "'$1"))).write_csv(stream)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write whole or not at all, and for the owner alone: results name visitors."""
    try:
        handle, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    except OSError as problem:
        raise InputError(f"{path} cannot be written: {problem.strerror}.") from None
    try:
        with os.fdopen(handle, "wb") as stream:
            yield stream
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def write_table(table: pl.DataFrame, path: Path) -> None:
    check_destination(path)
    with replacing(path) as stream:
        if path.suffix.lower() == ".parquet":
            table.write_parquet(stream)
        elif path.suffix.lower() == ".json":
            stream.write(as_plain(table).write_json().encode())
        else:
            write_csv(table, stream)
