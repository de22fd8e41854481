"""A visitor's own past, replayed step by step into the pool."""

import numpy as np

from footfall.kernels import inner
from footfall.nextplace.ground import Ground, metres
from footfall.nextplace.ranker.columns import HABIT_COUNT, MISSING
from footfall.nextplace.ranker.moment import Moment, bell, day_of, hours_apart, is_weekend
from footfall.nextplace.ranker.pool import NEXT, NOW, OWN, VISIT, Pool, admit
from footfall.nextplace.ranker.precedents import pace_of, weigh_precedent
from footfall.nextplace.steps import Steps
from footfall.tables import DAY, HOUR, MINUTE, SECOND


@inner
def _likeness(gap: int, other: int) -> float:
    ratio = (min(gap, other) + MINUTE) / (max(gap, other) + MINUTE)
    return ratio * ratio


@inner
def replay(pool: Pool, ground: Ground, steps: Steps, now: Moment, reach: float) -> None:
    """Tally each own place's habits and its categories', and describe the visitor."""
    last, situation, weight = now.stop - 1, pool.situation[0], pool.weights[0]
    today = day_of(now.wall)
    gap_now = now.time - steps.time[last]
    times_here = today_steps = 0
    for step in range(now.first, now.stop):
        times_here += steps.place[step] == now.here
        today_steps += day_of(steps.wall[step]) == today
    pace, like_moves = pace_of(steps, now), 0.3
    situation.likely_metres = like_moves * np.sqrt(np.sqrt(reach))
    here_to_come, after_here, point, visits, all_recent = times_here - 1, 0.0, 0, 0, 1e-3
    for step in range(now.first, now.stop):
        place, wall = steps.place[step], steps.wall[step]
        slot = admit(pool, place)
        day, is_new = day_of(wall), pool.rows[slot].ever == 0
        has_origin = step > now.first
        follows = has_origin and steps.follows[step]
        origin = steps.place[step - 1] if has_origin else -1
        gap = steps.time[step] - steps.time[step - 1] if has_origin else 0
        point = point + 1 if has_origin and day_of(steps.wall[step - 1]) == day else 0
        days, back = (now.time - steps.time[step]) / DAY, float(last - step)
        fresh = 1 / (1 + days / 20)
        same_weekday = (day - today) % 7 == 0
        same_kind_of_day = 1.0 if is_weekend(day) == is_weekend(today) else 0.25
        if now.is_timed:
            hours = hours_apart(wall, now.wall)
            minute, hour = bell(hours, 0.3), bell(hours, 1.5) ** 2
        else:
            hours = (wall - now.wall) % DAY / HOUR  # only what came later in the day
            minute, hour = bell(hours, 0.7), bell(hours, 4.0) ** 2
        same_gap = _likeness(gap, gap_now) if now.is_timed and has_origin else 1.0 * follows
        alike = 1.0 if follows == now.follows else 0.3 * has_origin
        from_here = alike * (origin == now.here)
        origin_hour = close_by = from_near = crosses = from_category = 0.0
        if has_origin:
            origin_hour = alike * bell(hours_apart(steps.wall[step - 1], steps.wall[last]), 1.5)
            apart = metres(ground, origin, now.here)
            from_near = from_here if np.isnan(apart) else alike * bell(apart, reach / 3)
            close_by = 1.0 * (origin == now.here) if np.isnan(apart) else bell(apart, reach / 7)
            crosses = follows and (steps.wall[last] - steps.wall[step - 1]) % DAY < gap
            from_category = alike * (ground.category[origin] == ground.category[now.here])
        after_here = follows * (1.0 if origin == now.here else 0.7 * after_here)
        here_to_come -= origin == now.here

        weight.ever = 1
        weight.lately = bell(days, 1.5)
        weight.this_week = bell(days, 7.0)
        weight.this_month = bell(days, 30.0)
        weight.last_steps = bell(back, 4.0)
        weight.last_dozens = bell(back, 25.0)
        weight.this_visit = step >= now.visit_begins
        weight.this_day = day == today
        weight.on_this_weekday = fresh * same_weekday * (day != today)
        weight.at_this_minute = fresh * minute * same_kind_of_day
        weight.at_this_hour = hour * same_kind_of_day
        weight.at_this_hour_lately = hour * same_kind_of_day * bell(days, 14.0)
        weight.at_this_hour_and_weekday = fresh * hour * same_weekday * (day != today)
        weight.after_this_hour = fresh * origin_hour * same_kind_of_day
        weight.next_on_the_clock = fresh * crosses * same_kind_of_day
        weight.at_this_point = fresh * same_kind_of_day * (point == today_steps)
        weight.from_here = from_here
        weight.from_here_lately = from_here * bell(days, 14.0)
        weight.from_here_last_times = from_here * bell(float(here_to_come), 1.0)
        weight.from_here_at_this_hour = from_here * fresh * origin_hour * same_kind_of_day
        weight.from_here_on_this_weekday = from_here * same_weekday
        weight.from_here_after_this_gap = from_here * same_gap * (hour if now.is_timed else fresh)
        weight.from_both = from_here * (
            step > now.first + 1 and steps.place[step - 2] == now.earlier
        )
        weight.from_this_category = fresh * from_category
        weight.from_near_here = fresh * from_near * (0.2 + origin_hour)
        weight.soon_after_here = fresh * after_here
        weight.before_here = fresh * (
            step < last and steps.follows[step + 1] and steps.place[step + 1] == now.here
        )
        weight.after_this_gap = fresh * same_gap * (0.1 + hour) * (0.2 + from_near)
        weight.all_alike = (
            (fresh * fresh * same_kind_of_day * (0.05 + from_near + from_here))
            * (0.05 + origin_hour)
            * ((0.02 + hour) * (0.1 + same_gap) if now.is_timed else same_gap)
            * 10
        )
        like_moves += weigh_precedent(pool, ground, steps, step, now, pace, close_by)
        for habit in range(HABIT_COUNT):
            pool.numbers[slot, habit] += pool.weight_numbers[habit]
            pool.habit_totals[habit] += pool.weight_numbers[habit]
        for category in (ground.category[place], len(pool.by_category) - 1):
            pool.by_category[category, OWN] += fresh
            pool.by_category[category, NOW] += fresh * hour * same_kind_of_day
            pool.by_category[category, NEXT] += fresh * from_category
            pool.by_category[category, VISIT] += day == today

        visits += not follows
        all_recent += weight.last_dozens
        situation.novelty += weight.last_dozens * is_new
        situation.repeats += weight.last_dozens * (place == origin)
        situation.here_own_closes += origin == now.here and not follows

    situation.history = now.stop - now.first
    situation.likely_metres = (situation.likely_metres / like_moves) ** 4
    situation.novelty /= all_recent
    situation.repeats /= all_recent
    situation.usual_steps = situation.history / visits
    situation.here_times = times_here
    situation.here_own_closes = (situation.here_own_closes + 0.5) / times_here
    situation.gap = gap_now / SECOND if now.is_timed else MISSING
    situation.visit_steps = now.stop - now.visit_begins
    if now.follows:
        situation.visit_seconds = (now.time - steps.time[now.visit_begins]) / SECOND
    if last > now.first:
        situation.last_gap = (steps.time[last] - steps.time[last - 1]) / SECOND
        situation.last_dwell = steps.dwell[last if now.is_timed else last - 1]
        situation.last_metres = metres(ground, now.here, steps.place[last - 1])
