"""Putting a folder on S3, which can rename nothing, so that it is never seen half-written.

The files go to `.draft/` inside the destination, and last a plan. Only then is the earlier index
removed, the files copied into place and the new index written. So a destination with no index
but a plan can be finished by any later command.
"""

import json
from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from footfall.io import paths

DRAFT = ".draft"
_PLAN = ".plan.json"
_REQUESTS_AT_ONCE = 8


def _for_each(names: Iterable[str], do: Callable[[str], object]) -> None:
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        list(pool.map(do, names))


def upload(
    files: Mapping[str, Path], target: Path, index: str, text: str, earlier: Collection[str]
) -> None:
    """`text` is the index's, and `earlier` names the files of the result that is replaced."""
    draft = target / DRAFT
    _clear(draft)
    new = [name for name, source in files.items() if source != target / name]
    _for_each(new, lambda name: paths.copy(files[name], draft / name))
    plan = {"index": index, "text": text, "new": new, "old": sorted(set(earlier) - set(files))}
    with paths.put(draft / _PLAN) as stream:
        stream.write(json.dumps(plan).encode())
    (target / index).unlink(missing_ok=True)
    finish(target, index)


def finish(target: Path, index: str) -> None:
    """Carry out the plan, if there is one and the destination has no index."""
    draft = target / DRAFT
    if (target / index).exists() or not (draft / _PLAN).exists():
        return
    try:
        plan = json.loads((draft / _PLAN).read_bytes())
        if plan["index"] != index:
            return
        _for_each(plan["new"], lambda name: paths.copy(draft / name, target / name))
    except FileNotFoundError:
        if (target / index).exists():  # another process has finished it meanwhile
            return
        raise
    _for_each(plan["old"], lambda name: _remove(target / name))
    with paths.put(target / index) as stream:
        stream.write(plan["text"].encode())
    _clear(draft)


def _clear(draft: Path) -> None:
    _remove(draft / _PLAN)
    paths.remove_folder(draft)


def _remove(file: Path) -> None:
    with suppress(FileNotFoundError):
        file.unlink()
