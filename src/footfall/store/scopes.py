"""Which scope a job's hashes get, and the earlier folders that have a say in it."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from footfall.errors import InputError
from footfall.io.files import is_table_file, table_files
from footfall.io.folder import is_ours
from footfall.io.frames import as_polars
from footfall.io.ids import SCOPE_DIGITS
from footfall.io.paths import as_path, is_path, is_remote
from footfall.store.folders import ANALYSIS, IMPORT

_FILES, _BYTES, _ROWS = 16, 4096, 100  # of an input, to tell it from another venue's


def index_in(folder: Path) -> dict[str, Any] | None:
    """The index of an analysis or of imported tables."""
    for kind in (ANALYSIS, IMPORT):
        with suppress(InputError):
            return kind.read_index(folder)
    return None


def paths_in(source: Any) -> list[Path]:
    given = source if isinstance(source, list | tuple) else [source]
    return [as_path(each) for each in given if is_path(each)]


def imports_among(paths: Sequence[Path]) -> list[Path]:
    """The imported folders that these paths are, or are tables of."""
    folders = dict.fromkeys(path if path.is_dir() else path.parent for path in paths)
    return [folder for folder in folders if (folder / IMPORT.index).is_file()]


def named_scope(name: str) -> str:
    if not name.strip():
        raise InputError("--hash-scope is blank. Give a name, such as the venue's.")
    return _digest([name.strip().encode()])


def derived_scope(source: Any, name: str | None) -> str:
    """The same for the same input, so that a run can be repeated, and for no other venue's."""
    return _digest([b"derived", (name or "").encode(), *_samples(source)])


def _samples(source: Any) -> Iterator[bytes]:
    if hasattr(source, "head"):
        yield repr(as_polars(source.head(_ROWS)).to_dict(as_series=False)).encode()
    for path in sorted(paths_in(source), key=str)[:1]:  # so a file given twice changes nothing
        yield os.fsencode(str(path if is_remote(path) else path.resolve()))
        for file in islice(_first_files(path), _FILES):
            # Reading the input will say what is wrong with a file.
            with suppress(OSError), file.open("rb") as stream:
                yield stream.read(_BYTES)


def _first_files(path: Path) -> Iterator[Path]:
    """Never a pipe, which can be read only once, nor results that are kept beside their input."""
    if path.is_file():
        yield path
    for entry in sorted(path.iterdir()) if path.is_dir() else ():
        if is_table_file(entry) or (entry.is_dir() and not is_ours(entry)):
            yield from table_files(entry)[:1]


def _digest(parts: Sequence[bytes]) -> str:
    whole = b"".join(hashlib.blake2b(part).digest() for part in parts)
    return hashlib.blake2b(whole, digest_size=SCOPE_DIGITS // 2).hexdigest()
