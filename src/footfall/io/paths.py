"""Paths on this machine and on S3-compatible storage, alike to whoever reads or writes them."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib import import_module
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeGuard, cast

from footfall.errors import InputError, MissingExtraError

if TYPE_CHECKING:
    import polars as pl

    from footfall.io.s3 import ObjectPath

_SCHEME = "s3://"


def is_remote(path: object) -> bool:
    if isinstance(path, str):
        return path.startswith(_SCHEME)
    return not isinstance(path, os.PathLike) and getattr(path, "protocol", None) == "s3"


def is_path(source: object) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(source, str | os.PathLike) or is_remote(source)


def as_path(source: str | os.PathLike[str]) -> Path:
    """A `Path`, or for `s3://bucket/key` a `UPath`, which has its methods but is no `PathLike`.

    The first use of a bucket checks that it can be reached.
    """
    return cast(Path, _object(source)) if is_remote(source) else Path(source)


def local_path(source: str | os.PathLike[str], command: str) -> Path:
    if is_remote(source):
        raise InputError(f"{command} needs a folder on this machine, not on S3. Give a local path.")
    return Path(source)


def is_within(path: Path, folder: Path) -> bool:
    """Whether it is the folder or lies below it, wherever links lead."""
    inner, outer = (each.resolve().parts for each in (path, folder))
    return is_remote(path) == is_remote(folder) and inner[: len(outer)] == outer


def _object(path: object) -> "ObjectPath":
    try:
        s3: Any = import_module("footfall.io.s3")
    except ImportError:
        raise MissingExtraError.for_(f"{path} is on S3, which", "cluster") from None
    return cast("ObjectPath", path if isinstance(path, s3.ObjectPath) else s3.reached(str(path)))


def files_below(folder: Path) -> list[Path]:
    """The files at any depth, in order. On S3 that is one listing."""
    if is_remote(folder):
        return cast(list[Path], _object(folder).files_below())
    return sorted(path for path in folder.rglob("*") if path.is_file())


def scan_parquet(path: Path) -> "pl.LazyFrame":
    """One file, of which only the rows and columns asked for are read."""
    import polars as pl

    access = _object(path).access_for_polars() if is_remote(path) else {}
    name = str(path) if is_remote(path) else path.absolute()  # Polars would expand a leading ~
    if not str(name).isascii() and not is_remote(path):
        return pl.scan_parquet(path.open("rb"))  # Polars cannot name a file in every locale
    return pl.scan_parquet(name, glob=False, hive_partitioning=False, **access)


def put(path: Path) -> AbstractContextManager[IO[bytes]]:
    """Write whole or not at all, and for the owner alone: results name visitors."""
    return _object(path).uploading() if is_remote(path) else _replacing(path)


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Polars reports a full disk as a fault in the data, with the system's error in its text."""
    from polars.exceptions import ComputeError

    try:
        yield
    except ComputeError as problem:
        if found := re.search(r"\(os error (\d+)\)", str(problem)):
            raise OSError(int(found[1]), os.strerror(int(found[1])), str(path)) from None
        raise


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    try:
        handle, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    except OSError as problem:
        raise InputError(f"{path} cannot be written: {problem.strerror}.") from None
    try:
        with writing_to(path), os.fdopen(handle, "wb") as stream:
            yield stream
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def copy(source: Path, target: Path) -> None:
    """Between any two places. Within S3 the store copies, and nothing is downloaded."""
    if is_remote(source) and is_remote(target):
        _object(source).copy_within_store(_object(target))
        return
    with source.open("rb") as content, put(target) as stream:
        shutil.copyfileobj(content, stream, 1 << 23)


def remove_folder(folder: Path) -> None:
    """With all that it holds, if it is there."""
    if is_remote(folder):
        _object(folder).remove(_object(folder).files_below())
    elif folder.exists():
        shutil.rmtree(folder)
