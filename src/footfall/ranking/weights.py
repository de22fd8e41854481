"""A trained model's numbers, and the readable file that holds them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from footfall.kernels import Floats
from footfall.learning.chances import softmax

FILE = "weights.json"
DECIMALS = 9
_LARGEST = 1e6


class _Saved(msgspec.Struct):
    items: list[str]
    calibration_slope: float
    calibration_offset: list[float]
    intercept: list[float]
    weights: dict[str, list[float]]


@dataclass(frozen=True, eq=False)
class Weights:
    """An item's logit is its intercept, plus each feature's value times its weight."""

    items: list[str]  # the most clicked first
    features: list[str]
    matrix: Floats  # a row for each feature and then the intercept's; a column for each item
    slope: float
    offset: Floats

    @cached_property
    def rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.features)}

    def calibrated(self, logits: Floats) -> Floats:
        """The chance that each item is the next one clicked, for one case or a row for each."""
        return softmax(self.slope * logits + self.offset)

    def write(self, folder: Path) -> None:
        """JSON with a line for each feature, so that it can be searched and compared."""
        *rows, intercept = self.matrix.tolist()
        weights = msgspec.Raw(_by_line(zip(self.features, rows, strict=True)))
        saved = (self.items, self.slope, self.offset.tolist(), intercept, weights)
        text = _by_line(zip(_Saved.__struct_fields__, saved, strict=True))
        (folder / FILE).write_bytes(text + b"\n")

    @classmethod
    def read(cls, folder: Path) -> "Weights":
        saved = msgspec.json.decode((folder / FILE).read_bytes(), type=_Saved)
        rows = [*saved.weights.values(), saved.intercept, saved.calibration_offset]
        if not saved.items or {len(row) for row in rows} != {len(saved.items)}:
            raise ValueError("a row of weights does not match the items")
        table, slope = np.array(rows), saved.calibration_slope
        if max(np.abs(table).max(), abs(slope)) > _LARGEST:
            raise ValueError("a weight is out of range")
        return cls(saved.items, list(saved.weights), table[:-1], slope, table[-1])


def _by_line(members: Iterable[tuple[str, object]]) -> bytes:
    lines = (b": ".join(map(msgspec.json.encode, member)) for member in members)
    return b"{\n" + b",\n".join(lines) + b"\n}"
