"""From rows and requests to named features: the one definition, for training and serving."""

import math
import re
from bisect import bisect_right
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any
from unicodedata import normalize
from zoneinfo import ZoneInfo

import msgspec

from footfall.options import amount
from footfall.ranking.visitor import Features, Visitor
from footfall.tables import MINUTE, SECOND

_LONGEST_VALUE = 100
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_QUARTER = 15 * MINUTE


def _tidy(value: Any) -> str:
    return normalize("NFKC", str(value).strip()[:_LONGEST_VALUE]).lower()


def as_number(value: Any) -> float:
    """A request comes with no other rows to settle what a comma is, so its position does.

    >>> [as_number(text) for text in ("2,5", "1,200", "0,125", "1,200.5", "1.200,5", "far")]
    [2.5, 1200.0, 0.125, 1200.5, 1200.5, nan]
    """
    text = _tidy(value).removesuffix(".")
    if "," in text:
        is_grouped = _THOUSANDS.fullmatch(text)
        text = text.replace(",", "") if is_grouped else text.replace(".", "").replace(",", ".")
    try:
        return float(text)
    except ValueError:
        return math.nan


class Column(msgspec.Struct, frozen=True, omit_defaults=True):
    """A context column. One with `edges` holds amounts, which are sorted into bands."""

    name: str
    edges: tuple[float, ...] = ()

    def feature(self, value: Any) -> str | None:
        """A value's feature. Case does not matter, nor whether a number comes as text.

        >>> Column("floor").feature(2.0), Column("os").feature(" iOS"), Column("os").feature("")
        ('context floor=2', 'context os=ios', None)
        >>> [Column("km", (1, 5)).feature(km) for km in (0.2, "1", "far")]
        ['context km<1', 'context km>=1', None]
        """
        if value is None:
            return None
        if not self.edges:
            text = _tidy(value).removesuffix(".0")
            return f"context {self.name}={text}" if text and text != "nan" else None
        number = as_number(value)
        band = bisect_right(self.edges, number)
        side = f">={self.edges[band - 1]:g}" if band else f"<{self.edges[0]:g}"
        return None if math.isnan(number) else f"context {self.name}{side}"


class Recipe(msgspec.Struct, frozen=True):
    """All that features depend on, other than a visitor's rows."""

    columns: tuple[Column, ...]
    visit_gap: float
    timezone: str | None  # None: times are wall-clock times already
    is_dated: bool

    def __post_init__(self) -> None:
        """A damaged model fails here, not in a request."""
        amount(self.visit_gap)
        _clock_features(0, self.timezone)

    def visitor(self) -> Visitor:
        return Visitor(round(self.visit_gap * SECOND))

    def context(self, values: Mapping[str, Any]) -> list[str | None]:
        return [column.feature(values.get(column.name)) for column in self.columns]

    def features(self, visitor: Visitor, time: int, context: list[str | None]) -> Features:
        features = visitor.features(time, context)
        if self.is_dated:
            weekday, hours = _clock_features(time // _QUARTER, self.timezone)
            features[weekday] = features[hours] = 1.0
        return features


@lru_cache(maxsize=1 << 14)
def _clock_features(quarter: int, zone: str | None) -> tuple[str, str]:
    """Every zone's offset is a whole number of quarter hours, so one answer serves for each."""
    local = datetime.fromtimestamp(quarter * _QUARTER // SECOND, ZoneInfo(zone) if zone else UTC)
    first = local.hour - local.hour % 3
    return f"weekday={_WEEKDAYS[local.weekday()]}", f"hours={first:02}-{first + 3:02}"
