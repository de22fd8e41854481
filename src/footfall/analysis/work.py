"""The folder beside a result in which a run keeps its finished steps, so that it can resume."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import filelock

from footfall import progress
from footfall.errors import InputError, UnfitWorkerError
from footfall.io.paths import is_remote, put, remove_folder

VERSION = metadata.version("footfall")  # work by another release is not taken up


def work_folder(folder: Path) -> Path:
    folder = folder if is_remote(folder) else folder.resolve()
    return folder.parent / f".{folder.name}.work" if folder.parent != folder else folder / ".work"


@contextmanager
def locked(folder: Path, wait: float = 0) -> Iterator[None]:
    """Be the only one to change an analysis. A thread may enter twice. S3 has no locks."""
    if is_remote(work := work_folder(folder)):
        yield
        return
    try:
        work.parent.mkdir(parents=True, exist_ok=True)
        # Beside the work and not in it, since that is removed while others wait.
        lock = filelock.FileLock(path := work.with_name(f"{work.name}.lock"), is_singleton=True)
        lock.acquire(timeout=wait)
    except filelock.Timeout:
        raise InputError(f"Another footfall is writing {folder}. Let it finish first.") from None
    except OSError as problem:
        raise InputError(f"{folder} cannot be written: {problem.strerror}.") from None
    try:
        work.mkdir(mode=0o700, exist_ok=True)
        yield
    finally:
        if lock.lock_counter == 1:
            with suppress(OSError):  # it holds work to resume
                work.rmdir()
            with suppress(OSError):
                path.unlink()
        lock.release()


def stamp_of(*facts: Any) -> str:
    text = json.dumps(facts, sort_keys=True, default=repr)
    return hashlib.blake2s(text.encode(), digest_size=8).hexdigest()


def discard_work(folder: Path, but: str | None = None) -> None:
    """What runs for this result have left, which is personal data."""
    work = work_folder(folder)
    for each in work.iterdir() if work.exists() else ():
        if each.name != but:
            remove_folder(each)


@contextmanager
def working_on(folder: Path, stamp: str) -> Iterator[Path]:
    """A folder for a run's steps. It outlives an interruption, for a run with the same stamp."""
    with locked(folder):
        discard_work(folder, but=stamp)
        if (work := work_folder(folder) / stamp).exists():
            progress.note("Resuming an interrupted run.")
        work.mkdir(exist_ok=True)
        try:
            yield work
        except InputError as mistake:
            if not isinstance(mistake, UnfitWorkerError):
                remove_folder(work)
            raise
        remove_folder(work)


def read_record(path: Path) -> Any:
    """What a step wrote when it had finished, or None."""
    return json.loads(path.read_bytes()) if path.exists() else None


def write_record(path: Path, record: Any) -> None:
    with put(path) as file:
        file.write(json.dumps(record).encode())
