"""Opening a saved model."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from footfall.errors import InputError, MissingExtraError
from footfall.io.paths import copy, is_remote, is_within
from footfall.store.drafts import drafting, temporary_target
from footfall.store.folders import ANALYSIS, MODEL


@contextmanager
def open_model(folder: Path, task: str, command: str) -> Iterator[tuple[Path, dict[str, Any]]]:
    """A model's folder and index, given that or its analysis. Damage met inside is named."""
    ANALYSIS.recover(folder)
    path = folder / "models" / command if (folder / ANALYSIS.index).exists() else folder
    index = MODEL.read_index(path) if path == folder or path.exists() else {}
    if index.get("task") != task:
        raise InputError(f"{folder} holds no {task} model. Train one: footfall {command} train.")
    try:
        if missing := [name for name in index["files"] if not (path / name).exists()]:
            raise ValueError(f"{missing[0]} is missing")
        with _on_this_machine(path, index["files"]) as local:
            yield local, index
    except ConnectionError:
        raise
    except MissingExtraError:
        raise
    except (OSError, ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile) as problem:
        raise InputError(f"{path} is damaged ({problem}). Train the model again.") from None


@contextmanager
def _on_this_machine(folder: Path, files: list[str]) -> Iterator[Path]:
    if not is_remote(folder):
        yield folder
        return
    with drafting(temporary_target()) as local:
        for name in files:
            if not is_within(local / name, local):
                raise ValueError("its index names a file outside it")
            (local / name).parent.mkdir(parents=True, exist_ok=True)
            copy(folder / name, local / name)
        yield local
