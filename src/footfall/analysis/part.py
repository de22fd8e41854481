"""What one capability adds to an analysis."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import polars as pl


class Model(Protocol):
    def save(self, folder: Path) -> None: ...


@dataclass
class Part:
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)  # entries of the manifest
    models: dict[str, Model] = field(default_factory=dict)  # by the command that trains each
    files: dict[str, bytes] = field(default_factory=dict)  # by their path in the folder
