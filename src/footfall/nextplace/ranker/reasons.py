"""Why the ranker expects a place, in words."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from footfall.kernels import Bools, Floats, Ints
from footfall.learning.network import Network, scores
from footfall.nextplace.ranker.columns import FEATURES, PRIOR, column
from footfall.nextplace.ranker.features import Described

_MOST = 2
_LEAST_GAIN = 0.05  # in log-odds
_OTHERWISE = "one of the places left"

_Read = Callable[[str], Floats]


class _Reason(NamedTuple):
    words: str
    features: str
    holds: Callable[[_Read], Bools]  # it is never given unless it is so


_REASONS = (
    _Reason(
        "goes there often",
        "ever times weight days this_month last_dozens on_this_weekday on_recent_days "
        "seconds_since_first seconds_since_second seconds_since_third",
        lambda of: of("times") >= 3,
    ),
    _Reason(
        "was there recently",
        "lately this_week last_steps this_visit this_day times_this_visit seconds_since "
        "steps_since days_since on_last_days yesterday",
        lambda of: of("seconds_since") <= 7 * 86_400,
    ),
    _Reason(
        "has been there before",
        "ever times this_month weight days last_dozens seconds_since steps_since overdue",
        lambda of: (of("times") > 0) & (of("times") < 3) & (of("seconds_since") > 7 * 86_400),
    ),
    _Reason(
        "has gone there from here before",
        "times_from_here all_alike from_near_here from_both soon_after_here from_here "
        "from_here_lately from_here_last_times from_here_at_this_hour from_here_on_this_weekday "
        "from_here_after_this_gap from_here_just_then from_here_at_this_pace closest_pace "
        "from_close_by_at_this_pace from_close_by_alike closest_move",
        lambda of: of("times_from_here") >= 1,
    ),
    _Reason(
        "goes there at about this time",
        "at_this_minute at_this_hour at_this_hour_lately at_this_hour_and_weekday after_this_hour "
        "next_on_the_clock at_the_likely_time usual_cos just_then just_then_lately closest_time "
        "just_then_on_this_weekday a_little_later a_little_earlier closest_time_lately "
        "fits_the_time",
        lambda of: (of("times") >= 2) & (of("at_this_hour") > of("ever")),
    ),
    _Reason("searched for it", "searched", lambda of: of("searched") >= 0.1),
    _Reason(
        "searched for what it sells", "searched_category", lambda of: of("searched_category") >= 0.1
    ),
    _Reason("a companion has been there", "companions", lambda of: of("companions") > 0),
    _Reason(
        "its sensor has heard the device",
        "heard_rows heard_seconds heard_begin heard_end heard_now",
        lambda of: (of("heard_rows") > 0) & (of("times_this_visit") == 0),
    ),
    _Reason(
        "others go there from here",
        "moves movers move_pace second around around_visitors around_earlier",
        lambda of: of("movers") >= 2,
    ),
    _Reason(
        "nearby",
        "metres metres_earlier gravity pull speed nearness within_reach same_zone same_floor",
        lambda of: (of("metres") > 0) & (of("nearness") >= 0.5),
    ),
    _Reason(
        "likes this kind of place",
        "own_category own_category_now own_category_next category_this_visit",
        lambda of: (of("own_category") >= 0.15) & (of("has_category") > 0),
    ),
    _Reason(
        "busy at about this time",
        "hour_lift category_hour_lift",
        lambda of: of("hour_lift") >= 1.5,
    ),
    _Reason("popular", "popularity visitors trend", lambda of: of("visitors") >= 5),
)
_CONCERNS = np.array([np.isin(FEATURES, reason.features.split()) for reason in _REASONS])


def reasons_for(choice: Network, described: Described, query: Ints, place: Ints) -> list[str]:
    """Those that would cost a place most if, in that respect, it were its list's usual one."""
    features, begins = described.features, described.edges[:-1]
    owner = np.repeat(np.arange(len(begins)), np.diff(described.edges))
    keys = (owner << 32) + described.place
    order = np.argsort(keys)
    row = order[np.searchsorted(keys[order], (query << 32) + place).clip(max=len(keys) - 1)]
    is_listed = (described.place[row] == place) & (owner[row] == query)
    own = features[row]
    holds = np.column_stack([reason.holds(lambda name: column(own, name)) for reason in _REASONS])
    answer, reason = np.nonzero(holds & is_listed[:, None])
    # A mean of roots, so that one large value does not make the usual.
    usual = np.add.reduceat(np.sqrt(features.clip(0)), begins) / np.diff(described.edges)[:, None]
    plain = np.where(_CONCERNS[reason], usual[query[answer]] ** 2, own[answer]).astype(np.float32)
    change = ((plain @ PRIOR + 1e-9) / (own[answer] @ PRIOR + 1e-9)).clip(1e-3, 1e3)
    column(plain, "prior")[:] *= change
    gains: Floats = np.zeros(holds.shape)
    gains[answer, reason] = scores(choice, own)[answer] - scores(choice, plain) - np.log(change)
    best: Ints = np.argsort(-gains, axis=1, kind="stable")[:, :_MOST]
    return [
        "; ".join(_REASONS[n].words for n in strongest if gain[n] >= _LEAST_GAIN) or _OTHERWISE
        for strongest, gain in zip(best.tolist(), gains.tolist(), strict=True)
    ]
