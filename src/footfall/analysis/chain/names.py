"""A folder and a label for each venue, which no other has."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from footfall.analysis.job import name_of
from footfall.errors import InputError
from footfall.io.paths import as_path, is_path
from footfall.options import as_unicode
from footfall.report.privacy import shortened

COMPARISON = "comparison"
_RESERVED = re.compile(rf"(?i){COMPARISON}|con|prn|aux|nul|(com|lpt)\d")  # the rest, by Windows
_LONGEST = 50  # letters, of up to four bytes


def by_folder(sources: Mapping[str, Any] | Sequence[Any]) -> dict[str, tuple[str | None, Any]]:
    """By the name of its folder: each venue's name, if the caller gave one, and its source."""
    given: list[tuple[str | None, Any]]
    if isinstance(sources, Mapping):
        given = [(str(name), source) for name, source in sources.items()]
        names = identities = list(map(str, sources))
    elif all(map(is_path, sources)):
        given, paths = [(None, source) for source in sources], distinct_paths(sources)
        names, identities = told_apart(list(map(name_of, paths)), paths), list(map(str, paths))
    else:
        raise InputError("A frame has no name. Give a dict of each venue's name and source.")
    folders = list(map(_safe, names))
    uses = Counter(folder.casefold() for folder in folders)
    return {
        folder + f"-{_digest(identity)}" * (uses[folder.casefold()] > 1): venue
        for folder, identity, venue in zip(folders, identities, given, strict=True)
    }


def distinct_paths(given: Iterable[Any]) -> list[Path]:
    paths = [as_path(each).resolve() for each in given]
    for path, uses in Counter(paths).items():
        if uses > 1:
            raise InputError(f"{path} is given twice. Give each venue once.")
    return paths


def told_apart(names: list[str], paths: Sequence[Path]) -> list[str]:
    """A shared name gains the nearest part of its path that differs: `logs (north)`."""
    namesakes: dict[str, list[Path]] = {}
    for name, path in zip(names, paths, strict=True):
        namesakes.setdefault(name.casefold(), []).append(path)
    marks: dict[Path, str] = {}
    for group in (each for each in namesakes.values() if len(each) > 1):
        marks |= dict(zip(group, _differences(group), strict=True))
    return [
        f"{name} ({marks[path]})" if path in marks else name
        for name, path in zip(names, paths, strict=True)
    ]


def labels(names: list[str], folders: Sequence[Path]) -> list[str]:
    """For a page."""
    short = pl.DataFrame({"name": names}).select(shortened(pl.col("name")))
    return told_apart(short["name"].to_list(), folders)


def _differences(paths: list[Path]) -> list[str]:
    ends = [list(path.parts) for path in paths]
    while len({parts[-1] for parts in ends}) == 1 and min(map(len, ends)) > 1:
        ends = [parts[:-1] for parts in ends]
    depth = 1
    while len({tuple(parts[-depth:]) for parts in ends}) < len(ends):
        depth += 1
    return [as_unicode("/".join(parts[-depth:])) for parts in ends]


def _safe(name: str) -> str:
    """With no dot, since `NAME.live` is a venue's event database."""
    plain = re.sub(r"[^\w-]+", "-", name)[:_LONGEST].strip("-")
    return f"{plain}-venue" if _RESERVED.fullmatch(plain) else plain or "venue"


def _digest(identity: str) -> str:
    return hashlib.blake2s(identity.encode(errors="backslashreplace"), digest_size=4).hexdigest()
