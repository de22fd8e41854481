"""From rows and requests to named features: the one definition, for training and serving."""

import math
from bisect import bisect_right
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

import msgspec

from footfall.ranking.visitor import Features, Visitor
from footfall.tables import HOUR, SECOND

_LONGEST_VALUE = 100
_WEEKDAYS = [f"weekday={day}" for day in ("Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed")]
_HOURS = [f"hours={hour:02}-{hour + 3:02}" for hour in range(0, 24, 3)]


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
        text = str(value).strip()[:_LONGEST_VALUE].lower().removesuffix(".0")
        if not self.edges:
            return f"context {self.name}={text}" if text and text != "nan" else None
        try:
            number = float(text)
        except ValueError:
            return None
        band = bisect_right(self.edges, number)
        side = f">={self.edges[band - 1]:g}" if band else f"<{self.edges[0]:g}"
        return None if math.isnan(number) else f"context {self.name}{side}"


class Recipe(msgspec.Struct, frozen=True):
    """All that features depend on, other than a visitor's rows."""

    columns: tuple[Column, ...]
    visit_gap: float
    timezone: str | None  # None: times are wall-clock times already
    is_dated: bool

    def visitor(self) -> Visitor:
        return Visitor(round(self.visit_gap * SECOND))

    def context(self, values: Mapping[str, Any]) -> list[str | None]:
        return [column.feature(values.get(column.name)) for column in self.columns]

    def features(self, visitor: Visitor, time: int, context: list[str | None]) -> Features:
        features = visitor.features(time, context)
        if self.is_dated:
            days, hour = divmod((time + self._offset(time)) // HOUR, 24)
            features[_WEEKDAYS[days % 7]] = features[_HOURS[hour // 3]] = 1.0
        return features

    def _offset(self, time: int) -> int:
        zone = UTC if self.timezone is None else ZoneInfo(self.timezone)
        offset = datetime.fromtimestamp(time // SECOND, zone).utcoffset()
        return int(offset.total_seconds()) * SECOND if offset else 0
