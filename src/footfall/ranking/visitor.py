"""What is remembered of one visitor, and the features that follow from it.

Training and serving both go through this class, so they cannot differ.
"""

from collections.abc import Sequence
from typing import Any

from footfall.semantics.text import key
from footfall.tables import DAY

Features = dict[str, float]
PRESENCE, SEARCH, CLICK = range(3)  # the kinds of row, in their order at one time

_FADE = 0.7  # of a click's weight in the visit, with each later click
_HALF_LIFE = 90 * DAY  # of a click's weight in the past
_MOST_ITEMS = 8  # remembered of the visit, and of the past
_MOST_SEARCHES = 5
_MOST_WORDS = 8
_BANDS = ("0", "1", "2", "3-4", "5-8", "9-16", "17+")
_LONG_AGO = -(1 << 62)


def _band(count: int) -> str:
    """
    >>> [_band(count) for count in (0, 1, 2, 4, 5, 16, 17, 900)]
    ['0', '1', '2', '3-4', '5-8', '9-16', '17+', '17+']
    """
    return _BANDS[min((count - 1).bit_length() + 1, len(_BANDS) - 1) if count else 0]


class Visitor:
    """A state of bounded size, told one visitor's rows in time order. Times are microseconds.

    A visit is a run of clicks and searches with no silence longer than `gap`.
    """

    __slots__ = (
        "_active",
        "_clicks",
        "_context",
        "_counts",
        "_gap",
        "_past",
        "_place",
        "_placed",
        "_recent",
        "_run",
        "_searches",
    )

    def __init__(self, gap: int) -> None:
        self._gap = gap
        self._active = self._placed = _LONG_AGO
        self._place: str | None = None
        self._past: dict[str, float] = {}
        self._begin_visit()

    def _begin_visit(self) -> None:
        self._clicks = self._run = 0
        self._recent: dict[str, float] = {}  # the latest item last
        self._counts: dict[str, int] = {}
        self._searches: tuple[tuple[str, ...], ...] = ()  # the latest last
        self._context: Sequence[str | None] = ()

    def _act(self, time: int) -> None:
        if time - self._active > self._gap:
            self._past = self._past_with_visit(time)
            self._begin_visit()
        self._active = time

    def _past_with_visit(self, time: int) -> dict[str, float]:
        """The batch score: each earlier visit counts one, shared among its clicks, and fades."""
        past = dict(self._past)
        for item, count in self._counts.items():
            past[item] = past.get(item, 0) + count / self._clicks
        kept = 0.5 ** ((time - self._active) / _HALF_LIFE)
        best = sorted(past, key=past.__getitem__)[-_MOST_ITEMS:]
        return {item: past[item] * kept for item in best}

    def click(self, time: int, item: str, context: Sequence[str | None] = ()) -> None:
        """`context` has a feature's name, or None, for each of the model's columns."""
        self._act(time)
        self._clicks += 1
        self._run = self._run + 1 if item == self.last_item(time) else 1
        recent = {other: weight * _FADE for other, weight in self._recent.items()}
        recent[item] = recent.pop(item, 0) + 1 - _FADE
        self._counts[item] = self._counts.get(item, 0) + 1
        if len(recent) > _MOST_ITEMS:
            oldest = next(iter(recent))
            del recent[oldest], self._counts[oldest]
        self._recent, self._context = recent, self._filled(context)

    def search(self, time: int, query: str) -> None:
        self._act(time)
        words = key(query)[:_MOST_WORDS]
        others = (earlier for earlier in self._searches if earlier != words)
        self._searches = (*others, words)[-_MOST_SEARCHES:]

    def arrive(self, time: int, place: str, end: int | None = None) -> None:
        self._place, self._placed = place, time if end is None else end

    def tell(self, time: int, kind: int, text: str, more: Any) -> None:
        """A row of any kind. `more` is a click's context, or the end of presence."""
        if kind == CLICK:
            self.click(time, text, more)
        elif kind == SEARCH:
            self.search(time, text)
        else:
            self.arrive(time, text, more)

    def last_item(self, time: int) -> str | None:
        """The latest click of the visit under way."""
        return next(reversed(self._recent), None) if time - self._active <= self._gap else None

    def _filled(self, context: Sequence[str | None]) -> Sequence[str | None]:
        if self._context and None in context:
            return [new or old for new, old in zip(context, self._context, strict=True)]
        return context

    def features(self, time: int, context: Sequence[str | None] = ()) -> Features:
        """As of `time`. Context that is missing is that of the visit's earlier clicks."""
        features: Features = {}
        if time - self._active > self._gap:
            past = self._past_with_visit(time)
            features["clicks=0"] = 1.0
        else:
            past, context = self._past, self._filled(context)
            self._add_visit(features)
        if past:
            total = 1 + sum(past.values())  # so that one visit says less than many
            for item, weight in past.items():
                features[f"past={item}"] = 2 * weight / total
        if time - self._placed <= self._gap:
            features[f"place={self._place}"] = 1.0
        for name in context:
            if name is not None:
                features[name] = 1.0
        return features

    def _add_visit(self, features: Features) -> None:
        features[f"clicks={_band(self._clicks)}"] = 1.0
        if self._searches:
            features["searches"] = len(self._searches)
            for word in self._searches[-1]:
                features[f"search={word}"] = 1.0
        if not self._recent:
            return
        for item, weight in self._recent.items():
            features[f"clicked={item}"] = 1.0
            features[f"recent={item}"] = weight
        newest_first = reversed(self._recent)
        last, before = f"last={next(newest_first)}", next(newest_first, None)
        features[last] = 1.0
        if self._run > 1:
            features[f"{last} & run={_band(self._run)}"] = 1.0
        if before is not None:
            features[f"{last} & before={before}"] = 1.0
