"""Arrays that are slow to make, kept in the user's cache folder. No query is ever among them."""

import hashlib
import os
import tempfile
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]

_KEPT = 8  # files of one kind


def folder() -> Path:
    return Path(os.environ.get("FOOTFALL_CACHE") or platformdirs.user_cache_dir("footfall"))


def cached(kind: str, made_from: Iterable[str], make: Callable[[], Arrays]) -> Arrays:
    """What `make` gives. A cache that is damaged or cannot be written only costs time."""
    digest = hashlib.sha256("\0".join(made_from).encode(errors="replace")).hexdigest()
    path = folder() / f"{kind}-{digest[:32]}.npz"
    damage = (OSError, ValueError, EOFError, zipfile.BadZipFile)
    with suppress(*damage), path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
        return dict(stored)
    arrays = make()
    with suppress(OSError):
        _write(path, arrays)
        earlier = sorted(path.parent.glob(f"{kind}-*.npz"), key=lambda file: file.stat().st_mtime)
        for stale in earlier[:-_KEPT]:
            stale.unlink()
    return arrays


def _write(path: Path, arrays: Arrays) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as drafts:
        draft = Path(drafts) / path.name
        np.savez(draft, allow_pickle=False, **arrays)
        draft.replace(path)
