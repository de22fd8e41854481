"""What a worker is started with. Apart, so that its parent need not import the models."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    folder: Path
    database: str = field(repr=False)
    token: str = field(repr=False)
    opt_out: tuple[str, ...] = ()
