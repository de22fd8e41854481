"""Putting a folder in another's place, so that a kill at any moment loses neither.

A writer holds the lock `.NAME.lock-X` while it has `.NAME.draft-X` or `.NAME.earlier-X`. The
system frees the lock of a dead process, so a free lock shows that these are left over.
"""

import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_SWAP_SECONDS = 30  # to wait for a writer that is between its two renames


def _beside(target: Path, what: str, mark: str) -> Path:
    return target.with_name(f".{target.name}.{what}-{mark}")


def _marks(target: Path, what: str) -> set[str]:
    pattern = re.compile(rf"\.{re.escape(target.name)}\.(?:{what})-(\w{{8}})")
    return {found[1] for path in target.parent.iterdir() if (found := pattern.fullmatch(path.name))}


@contextmanager
def _owning(target: Path, mark: str, seconds: float = 0) -> Iterator[None]:
    lock = _beside(target, "lock", mark)
    with FileLock(lock, timeout=seconds, mode=0o600):
        try:
            yield
        finally:
            with suppress(OSError):
                lock.unlink()


def restore(target: Path) -> None:
    """Bring back the earlier result, if a writer died after it had moved that aside."""
    with suppress(OSError):
        if not target.exists():
            for mark in _marks(target, "earlier") & _marks(target, "draft"):
                with _owning(target, mark, _SWAP_SECONDS):
                    _beside(target, "earlier", mark).rename(target)


def sweep(target: Path) -> None:
    """Remove what dead writers left: it holds personal data."""
    for mark in _marks(target, "draft|earlier"):
        with suppress(OSError), _owning(target, mark):  # a lock that is held times out
            for what in ("draft", "earlier"):
                shutil.rmtree(_beside(target, what, mark), ignore_errors=True)


@contextmanager
def drafting(target: Path) -> Iterator[Path]:
    """An empty folder for the owner alone, beside the target so that moving it is one rename."""
    sweep(target)
    mark = secrets.token_hex(4)
    draft = _beside(target, "draft", mark)
    with _owning(target, mark):
        draft.mkdir(mode=0o700)
        try:
            yield draft
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def temporary_target() -> Path:
    """For drafts that have no destination on this machine."""
    return Path(tempfile.gettempdir(), "footfall")


def _flush(folder: Path) -> None:
    """Or a power cut could leave empty files where the only copy of a result was."""
    for file in folder.rglob("*"):
        with suppress(OSError):  # a folder, or a user's file that is not ours to write
            if not file.is_symlink():
                with file.open("ab") as stream:
                    os.fsync(stream.fileno())


def swap(draft: Path, target: Path) -> None:
    """The earlier result can be restored for as long as the draft has not taken its place."""
    if not target.exists():
        draft.rename(target)
        return
    _flush(draft)
    was_current = Path.cwd().is_relative_to(target)
    earlier = _beside(target, "earlier", draft.name.rpartition("-")[2])
    try:
        target.rename(earlier)
        draft.rename(target)
    except BaseException:
        if not target.exists():
            earlier.rename(target)
        raise
    if was_current:
        os.chdir(target)
    shutil.rmtree(earlier, ignore_errors=True)
