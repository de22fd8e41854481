"""How a task gets to another process, and what that process must be like."""

import io
import pickle
import socket
from collections.abc import Callable
from contextvars import copy_context
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from footfall import progress
from footfall.analysis.work import VERSION
from footfall.errors import InputError, UnfitWorkerError
from footfall.io.paths import as_path, is_remote
from footfall.store.key import Hasher

_Result = TypeVar("_Result")


def as_a_part(work: Callable[..., _Result], task: tuple[Any, ...]) -> _Result:
    progress.is_a_part.set(True)
    return work(*task)


def packed(work: Callable[..., Any], task: tuple[Any, ...], shared: Path | None) -> bytes:
    """`pickle.loads` of this does the task, so that whoever passes it on needs no footfall."""
    content = io.BytesIO()
    _Packer(content, pickle.HIGHEST_PROTOCOL).dump((work, task))
    file = shared and str(shared if is_remote(shared) else shared.resolve())
    return pickle.dumps(_Call(_unpack, _releases(), file, content.getvalue()))


class _Call:
    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._call = function, arguments

    def __reduce__(self) -> Any:
        return self._call


class _Packer(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Hasher):
            raise TypeError("The key must not leave this process.")
        if isinstance(value, Path) and not value.is_absolute():  # a worker is in another folder
            return value.resolve().__reduce__()
        return NotImplemented


def _releases() -> str:
    """Frames are pickled in a form that Polars may change."""
    return f"footfall {VERSION} with Polars {pl.__version__}"


def _unpack(releases: str, shared: str | None, content: bytes) -> Any:
    """Checked for each task, since a worker may join at any time."""
    worker = f"A worker on {socket.gethostname()}"
    if releases != _releases():
        raise UnfitWorkerError(
            f"{worker} has {_releases()}, not {releases}. Install the same releases everywhere."
        )
    try:
        if shared is not None:
            as_path(shared).stat()
    except InputError as problem:
        raise UnfitWorkerError(f"{worker} cannot use {problem}") from None
    except OSError as problem:
        raise UnfitWorkerError(
            f"{worker} cannot see {shared}: {problem.strerror}. Put --out on S3, or on a disk that "
            "all machines mount at the same path, and run the workers as your own user."
        ) from None
    return copy_context().run(as_a_part, *pickle.loads(content))
