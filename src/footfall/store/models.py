"""Opening a saved model."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from footfall.errors import InputError, MissingExtraError
from footfall.store.folders import ANALYSIS, MODEL


@contextmanager
def open_model(folder: Path, task: str, command: str) -> Iterator[tuple[Path, dict[str, Any]]]:
    """A model's folder and index, given that or its analysis. Damage met inside is named."""
    path = folder / "models" / command if (folder / ANALYSIS.index).exists() else folder
    index = MODEL.read_index(path) if path == folder or path.exists() else {}
    if index.get("task") != task:
        raise InputError(f"{folder} holds no {task} model. Train one: footfall {command} train.")
    try:
        if missing := [name for name in index["files"] if not (path / name).exists()]:
            raise ValueError(f"{missing[0]} is missing")
        yield path, index
    except MissingExtraError:
        raise
    except (OSError, ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile) as problem:
        raise InputError(f"{path} is damaged ({problem}). Train the model again.") from None
