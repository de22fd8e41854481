"""What a rating says: its scale, and how much of a like it is."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from footfall.errors import InputError
from footfall.kernels import Floats

_HIGHEST_STARS = 10
_FEW_LIKES = 0.1  # of the ratings: with fewer, the numbers are counts of plays or purchases
_STRAYS = 0.01  # of the ratings, at either end


@dataclass(frozen=True)
class Scale:
    """The range of ratings, and the lowest that is a like."""

    low: float
    high: float
    liked_from: float

    @classmethod
    def of(cls, ratings: Floats, liked_from: float | None) -> Self | None:
        given = ratings[~np.isnan(ratings)]
        if len(given) == 0:
            return None
        low, high = _range_less_strays(given)
        if liked_from is None:
            may_be_counts = high > _HIGHEST_STARS or (low >= 1 and high > 2)
            is_counts = may_be_counts and _liked(given, low, high) < _FEW_LIKES
            return cls(low, high, low if is_counts else _middle(low, high))
        if np.float32(liked_from) > given.max():
            raise InputError(
                f"--liked-from {liked_from:g} leaves nothing liked: "
                f"ratings run from {low:g} to {high:g}. Give a lower one."
            )
        return cls(low, high, liked_from)


def _middle(low: float, high: float) -> float:
    return (min(low, 1) + high) / 2  # fours and fives are the top of a scale from one


def _liked(ratings: Floats, low: float, high: float) -> float:
    return float((ratings >= _middle(low, high)).mean())


def _range_less_strays(ratings: Floats) -> tuple[float, float]:
    """One slip, or a code such as 99 or -1 for no answer, must not move the middle."""
    low, high = float(ratings.min()), float(ratings.max())
    liked = _liked(ratings, low, high)
    if liked < _FEW_LIKES or low < 0:
        least, most = np.quantile(ratings, [_STRAYS, 1 - _STRAYS], method="nearest").tolist()
        # People rate most things well, whereas counts crowd at the bottom.
        is_stars = least < most and _liked(ratings, least, most) >= 0.5
        if is_stars and (liked < _FEW_LIKES or least > 0):
            return least, most
    return low, high


def liking(ratings: Floats, scale: Scale | None) -> Floats:
    """From 0.5 to 1 for a like, and below 0 for a dislike. A row with no rating is a full like.

    >>> liking(np.array([1, 2, 3, 5, np.nan]), Scale(1, 5, 3)).tolist()
    [-0.5, -0.25, 0.5, 1.0, 1.0]
    """
    if scale is None:
        return np.ones(len(ratings), np.float32)
    above = ratings - scale.liked_from
    like = 1 - (scale.high - ratings) / (2 * max(scale.high - scale.liked_from, 1e-9))
    dislike = above / (2 * max(scale.liked_from - scale.low, 1e-9))
    return np.where(above < 0, np.maximum(dislike, -0.5), np.fmin(like, 1)).astype(np.float32)
