"""What is known of a candidate: the ranker's features, by name."""

import numpy as np

from footfall.kernels import Floats

# Each habit weighs the visitor's past steps in its own way. The feature is the candidate's share.
HABITS = (
    "ever",
    "lately",
    "this_week",
    "this_month",
    "last_steps",
    "last_dozens",
    "this_visit",
    "this_day",
    "on_this_weekday",
    "at_this_minute",
    "at_this_hour",
    "at_this_hour_lately",
    "at_this_hour_and_weekday",
    "after_this_hour",
    "next_on_the_clock",
    "at_this_point",
    "from_here",
    "from_here_lately",
    "from_here_last_times",
    "from_here_at_this_hour",
    "from_here_on_this_weekday",
    "from_here_after_this_gap",
    "from_both",
    "from_this_category",
    "from_near_here",
    "soon_after_here",
    "before_here",
    "after_this_gap",
    "all_alike",
    "just_then",
    "just_then_lately",
    "just_then_on_this_weekday",
    "a_little_later",
    "a_little_earlier",
    "from_here_just_then",
    "from_here_at_this_pace",
    "from_close_by_at_this_pace",
    "from_close_by_alike",
    "at_this_pace",
    "as_the_day_begins",
)
_OF_THE_VISITOR = (
    "times",
    "times_from_here",
    "times_this_visit",
    "closest_time",
    "closest_time_lately",
    "closest_pace",
    "closest_move",
    "fits_the_time",
    "fits_the_pace",
    "own_category",
    "own_category_now",
    "own_category_next",
    "category_this_visit",
    "searched",
    "searched_category",
    "companions",
)
_OF_THE_ROUTINE = (
    "weight",
    "days",
    "again_that_day",
    "seconds_since",
    "seconds_since_second",
    "seconds_since_third",
    "seconds_since_first",
    "steps_since",
    "days_since",
    "last_interval",
    "overdue",
    "week_phase",
    "on_last_days",
    "on_recent_days",
    "yesterday",
    "a_week_ago",
    "on_such_days",
    "on_days_like_tomorrow",
    "on_tomorrows_weekday",
    "usual_cos",
    "usual_sin",
    "regularity",
    "last_time_of_day",
    "at_the_likely_time",
    "own_opens",
    "own_closes",
    "own_repeats",
    "own_dwell",
    "own_gap",
    "own_pace",
)
_OF_THE_SENSORS = ("heard_rows", "heard_seconds", "heard_begin", "heard_end", "heard_now")
_OF_EVERYONE = (
    "moves",
    "movers",
    "move_pace",
    "second",
    "around",
    "around_visitors",
    "around_earlier",
    "popularity",
    "visitors",
    "loyalty",
    "trend",
    "opens",
    "closes",
    "dwell",
    "hour_lift",
    "category_hour_lift",
    "category_moves",
    "category_lift",
)
_OF_THE_MAP = (
    "metres",
    "metres_earlier",
    "metres_home",
    "own_ground",
    "gravity",
    "pull",
    "nearness",
    "speed",
    "within_reach",
    "of_the_likely_metres",
    "has_category",
    "same_category",
    "same_zone",
    "within_here",
    "same_floor",
)
# A venue with so few places has learned each by name: which the candidate is, and which are heard.
FEW_PLACES = 24
_IS_PLACE, _HEARS_PLACE = (
    [f"{verb}_place_{n}" for n in range(FEW_PLACES)] for verb in ("is", "hears")
)
_OF_THE_LIST = ("prior", "standing", "is_elsewhere")
# The same for all candidates of one question.
SITUATION = (
    "history",
    "novelty",
    "repeats",
    "hour",
    "weekday",
    "clock_cos",
    "clock_sin",
    "weekend",
    "weekend_next",
    "is_a_new_day",
    "active_share",
    "steps_a_day",
    "likely_gap",
    "like_stays",
    "gap_spread",
    "same_day",
    "gap",
    "last_gap",
    "last_dwell",
    "last_metres",
    "likely_metres",
    "visit_steps",
    "visit_seconds",
    "usual_steps",
    "here_times",
    "here_own_closes",
    "here_visitors",
    "here_closes",
    "here_dwell",
    "here_from_home",
    "here_heard_rows",
    "here_heard_seconds",
    "here_heard_begin",
    "heard_places",
    "heard_outside",
    "search_age",
    *_HEARS_PLACE,
)
FEATURES = (
    *HABITS,
    *_OF_THE_VISITOR,
    *_OF_THE_ROUTINE,
    *_OF_THE_SENSORS,
    *_OF_EVERYONE,
    *_OF_THE_MAP,
    *_IS_PLACE,
    *_OF_THE_LIST,
    *SITUATION,
)
ROW = np.dtype([(name, np.float32) for name in FEATURES])
WEIGHTS = np.dtype([(name, np.float32) for name in HABITS])
HABIT_COUNT, FEATURE_COUNT = len(HABITS), len(FEATURES)
SITUATION_BEGINS = FEATURE_COUNT - len(SITUATION)
IS_PLACE, HEARS_PLACE = FEATURES.index(_IS_PLACE[0]), FEATURES.index(_HEARS_PLACE[0])
MISSING = -1.0  # every feature is otherwise zero or above

# A rough chance, which picks the short list. The network learns how to correct it.
_PRIOR = {
    "this_month": 1,
    "last_dozens": 1,
    "at_this_hour": 1,
    "at_this_hour_lately": 1,
    "from_here": 1,
    "from_near_here": 1,
    "all_alike": 2,
    "moves": 1,
    "second": 1,
    "around": 0.5,
    "pull": 2,
    "searched": 1,
    "searched_category": 0.2,
    "companions": 0.01,
    "heard_end": 0.1,
}
PRIOR = np.array([_PRIOR.get(name, 0) for name in FEATURES], np.float32)
IN_THE_PRIOR = np.flatnonzero(PRIOR)
_COLUMNS = {name: number for number, name in enumerate(FEATURES)}


def column(features: Floats, name: str) -> Floats:
    return features[:, _COLUMNS[name]]
