"""Past moves that were much like the one asked about, in time of day and in pace.

With a time given, they are compared by their own arrival and length; without, by the step before.
"""

import numpy as np

from footfall.kernels import inner
from footfall.nextplace.ground import Ground, metres
from footfall.nextplace.ranker.moment import Moment, bell, day_of, is_weekend
from footfall.nextplace.ranker.pool import Pool
from footfall.nextplace.steps import Steps
from footfall.tables import DAY, HOUR, MINUTE


@inner
def _peak(distance: float, width: float) -> float:
    """Nearly exp(-(distance / width)²)."""
    return bell(distance, 2 * width) ** 4


@inner
def _pace(steps: Steps, step: int, now: Moment) -> float:
    gap = steps.time[step] - steps.time[step - 1] if step > now.first else 30 * DAY
    return float(np.log(gap / MINUTE + 2))


@inner
def pace_of(steps: Steps, now: Moment) -> float:
    if now.is_timed:
        return float(np.log((now.time - steps.time[now.stop - 1]) / MINUTE + 2))
    return _pace(steps, now.stop - 1, now)


@inner
def weigh_precedent(
    pool: Pool, ground: Ground, steps: Steps, step: int, now: Moment, pace: float, close_by: float
) -> float:
    """Set one step's weights and note it in its place's row. Returns how alike its pace is."""
    weight, row = pool.weights[0], pool.rows[pool.slot[steps.place[step]]]
    origin = max(step - 1, now.first)
    compared, has_origin = step if now.is_timed else origin, step > now.first
    day, today = day_of(steps.wall[compared]), day_of(now.wall)
    days = (now.time - steps.time[step]) / DAY
    fresh, is_past = 1 / (1 + days / 20), day != today
    is_such_a_day = is_weekend(day) == is_weekend(today)
    such_a_day = is_past * (1.0 if is_such_a_day else 0.15)
    later = (steps.wall[compared] - now.wall + DAY // 2) % DAY / HOUR - 12
    hours, slower = abs(later), abs(_pace(steps, compared, now) - pace)
    same_hour, same_part = _peak(hours, 0.8), _peak(hours, 2.8)
    same_pace, like_pace = _peak(slower, 0.5), _peak(slower, 1.2)
    from_here = has_origin and steps.place[origin] == now.here
    begins_a_day = not has_origin or day_of(steps.wall[origin]) != day_of(steps.wall[step])

    weight.just_then = fresh * such_a_day * _peak(hours, 0.25)
    weight.just_then_lately = such_a_day * same_hour * bell(days, 7.0)
    weight.just_then_on_this_weekday = is_past * same_hour * ((day - today) % 7 == 0)
    weight.a_little_later = fresh * such_a_day * same_part * (later > 0)
    weight.a_little_earlier = fresh * such_a_day * same_part * (later <= 0)
    weight.from_here_just_then = fresh * such_a_day * same_hour * from_here
    weight.from_here_at_this_pace = fresh * same_pace * from_here
    weight.from_close_by_at_this_pace = fresh * close_by * like_pace
    weight.from_close_by_alike = fresh * close_by * same_pace * same_part
    weight.at_this_pace = fresh * like_pace
    is_a_new_day = today != day_of(steps.wall[now.stop - 1])
    weight.as_the_day_begins = fresh * such_a_day * same_part * (begins_a_day == is_a_new_day)

    row.closest_time = max(row.closest_time, is_past / (0.05 + hours))
    if is_such_a_day and days < 21:
        row.closest_time_lately = max(row.closest_time_lately, is_past / (0.05 + hours))
    row.closest_pace = max(row.closest_pace, from_here / (0.05 + slower))
    row.closest_move = max(row.closest_move, (close_by > 0.2) / (0.05 + slower + hours / 3))
    row.fits_the_time += fresh * same_hour
    row.fits_the_pace += fresh * like_pace
    if has_origin:
        length = metres(ground, steps.place[origin], steps.place[step])
        if not np.isnan(length):
            pool.situation[0].likely_metres += fresh * same_pace * np.sqrt(np.sqrt(length))
            return float(fresh * same_pace)
    return 0.0
