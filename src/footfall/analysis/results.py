"""What an analysis is to hold, or what one capability adds to that."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import polars as pl


class Model(Protocol):
    def save(self, folder: Path) -> None: ...


@dataclass
class Results:
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)  # entries of the manifest
    models: dict[str, Model] = field(default_factory=dict)  # by the command that trains each
    linked: dict[str, Path] = field(default_factory=dict)  # files, by their name in the folder
    # Tables with a row for each visit or stay, which come a part at a time.
    long: dict[str, Iterator[pl.DataFrame]] = field(default_factory=dict)

    def add(self, other: "Results") -> None:
        for name, entries in vars(self).items():
            entries.update(getattr(other, name))
