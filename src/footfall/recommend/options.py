"""The options of `footfall recommend`."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from footfall.errors import InputError
from footfall.options import (
    VisitOptions,
    choice,
    on_off,
    one_of,
    option,
    whole_number,
)

WITH_THE_VISIT = ("sto", "sllt", "sflt", "sclt")
LONG_TERM_ONLY = ("sllt0", "sflt0", "sclt0")
METHODS = ("auto", *WITH_THE_VISIT, "gcm", *LONG_TERM_ONLY, "popular")
_DEEPEST = 5


def _rating(value: Any) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, bool) and math.isfinite(rating := float(value)):
            return rating
    raise ValueError("give a number")


def _depth(value: Any) -> int:
    if not str(value).isdecimal() or int(value) > _DEEPEST:
        raise ValueError(f"give a whole number from 0 to {_DEEPEST}")
    return int(value)


@dataclass(frozen=True, kw_only=True)
class RecommendOptions(VisitOptions):
    """What is suggested, and how it is learned."""

    suggest: str | None = option(
        one_of("items", "shops"),
        "items|shops",
        "What to suggest. Default: items if there are interactions.",
    )
    repeats: str | None = option(
        one_of("allow", "never"),
        "allow|never",
        "Suggest what a visitor has had? Default: shops, and unrated items that people repeat.",
    )
    liked_from: float | None = option(
        _rating, "RATING", "The lowest rating that is a like. Default: the middle of the scale."
    )
    neighbours: int = option(whole_number, "N", "How many like visitors are asked.", 50)
    last_visits: int = option(whole_number, "N", "The earlier visits that sllt remembers.", 1)
    depth: int = option(_depth, "N", "How many links item similarity follows.", 1)
    expected: str = choice(
        "What a visit's attributes are compared with.", "popularity", "catalogue", "uniform"
    )


@dataclass(frozen=True, kw_only=True)
class EvaluateOptions(RecommendOptions):
    """Which visits are tested, and how results are set out."""

    min_visit: int | None = option(
        whole_number, "N", "The fewest rows of a tested visit. Default: 5, or 2 if few have 5."
    )
    by: str = choice(
        "A row for each method; or for each length of visit, threshold or case too.",
        "method",
        "length",
        "threshold",
        "case",
    )
    past_only: bool = on_off("Hide other visitors' later visits from each case as well.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_visit == 1:
            raise InputError("--min-visit 1 leaves no half to hide. Give 2 or more.")
