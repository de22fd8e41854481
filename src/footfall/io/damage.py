"""Files that are damaged, cannot be opened, or unpack beyond reason."""

import gzip
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import fastexcel
import polars as pl

from footfall.errors import InputError
from footfall.io.paths import scan_parquet
from footfall.tables import EXPANSION_ALLOWANCE, MAX_EXPANSION

_DAMAGE = (
    EOFError,
    UnicodeError,
    gzip.BadGzipFile,
    zlib.error,
    zipfile.BadZipFile,
    fastexcel.FastExcelError,
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
)


@contextmanager
def explaining_damage(file: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as problem:
        cause = (str(problem) or "no cause given").splitlines()[0][:200]
        raise InputError(
            f"{file} is damaged, or not what its name says ({cause}). Export it again."
        ) from None
    except ConnectionError:
        raise  # the store has failed, not the file
    except OSError as problem:
        raise InputError(f"{file} cannot be read: {problem.strerror or problem}.") from None


def is_sound(file: Path) -> bool:
    """Whether a file that we wrote is there and, as far as a glance shows, not cut short."""
    try:
        if file.suffix == ".parquet":
            scan_parquet(file).collect_schema()
        elif file.suffix == ".json":
            json.loads(file.read_bytes())
    except (FileNotFoundError, ValueError, pl.exceptions.PolarsError):
        return False
    return file.exists()


def check_expansion(origin: str, packed: int, unpacked: int) -> None:
    if unpacked > max(EXPANSION_ALLOWANCE, MAX_EXPANSION * packed):
        raise InputError(
            f"{origin} unpacks to over {MAX_EXPANSION} times its size, which no log does. "
            "If you trust it, unpack it or save it as CSV first."
        )
