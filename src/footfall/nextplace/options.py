"""The options of training a next-place model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from footfall.options import SearchOptions, VisitOptions, one_of, option, whole_number

METHODS = ("ranker", "markov", "frequent", "popular", "cf", "cf-semantic", "dspr")
DEMANDS = ("time", "interval", "distance", "category")


def some_of(*choices: str) -> Callable[[Any], tuple[str, ...]]:
    """
    >>> some_of("a", "b", "c")("c, A")
    ('c', 'a')
    """

    def parse(value: Any) -> tuple[str, ...]:
        given = value if isinstance(value, list | tuple) else str(value).split(",")
        return tuple(dict.fromkeys(one_of(*choices)(str(each).strip()) for each in given))

    return parse


@dataclass(frozen=True, kw_only=True)
class NextPlaceOptions(VisitOptions, SearchOptions):
    """How a method learns."""

    max_cases: int = option(
        whole_number, "N", "Learn from, and test on, at most this many moves.", 100_000
    )
    similarity: str | None = option(
        one_of("jaccard", "cosine", "pearson"),
        "jaccard|cosine|pearson",
        "How cf compares places. Default: jaccard.",
    )
    without: tuple[str, ...] | None = option(
        some_of("preference", *DEMANDS),
        "LIST",
        "What dspr does without: preference, time, interval, distance, category.",
    )
