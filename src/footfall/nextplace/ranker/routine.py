"""A visitor's routine: when each of their places is due, and when they will next move."""

import numpy as np

from footfall.kernels import inner
from footfall.nextplace.ranker.moment import Moment, bell, day_of, hours_apart, is_weekend
from footfall.nextplace.ranker.pool import HALF_HOURS, Pool
from footfall.nextplace.steps import Steps
from footfall.tables import DAY, HOUR, MINUTE, SECOND

_BREAK = 6 * HOUR  # with no step, after which an outing begins
_TURNS = 288
_COS = np.cos(2 * np.pi * np.arange(_TURNS) / _TURNS)
_SIN = np.sin(2 * np.pi * np.arange(_TURNS) / _TURNS)
_SPREAD = np.array([0.3, 0.7, 1, 0.7, 0.3])  # over neighbouring half hours
_MOVES, _STEPS, _LIKELY = range(3)


@inner
def _half_hour(wall: int) -> int:
    return wall % DAY * HALF_HOURS // DAY


@inner
def _root(gap: int) -> float:
    """Nearly a logarithm, and cheaper."""
    return float(np.sqrt(np.sqrt(gap / MINUTE)))


@inner
def _expect_the_time(pool: Pool, steps: Steps, now: Moment) -> int:
    """From how long such stays lasted before. Returns the visitor's active days before today."""
    situation, clock, last = pool.situation[0], pool.clock, now.stop - 1
    for half_hour in range(HALF_HOURS):
        clock[_MOVES, half_hour] = clock[_STEPS, half_hour] = 0
    days, total, mean, square = 0, 1e-3, 0.0, 0.0
    for step in range(now.first, now.stop):
        fresh = 1 / (1 + (now.time - steps.time[step]) / (30 * DAY))
        clock[_STEPS, _half_hour(steps.wall[step])] += fresh
        day = day_of(steps.wall[step])
        days += day != day_of(steps.wall[step + 1] if step < last else now.wall)
        if step > now.first and steps.follows[step]:
            gap, began = steps.time[step] - steps.time[step - 1], steps.wall[step - 1]
            weight = fresh * (1.0 if steps.place[step - 1] == now.here else 0.05)
            weight *= 0.05 + bell(hours_apart(began, steps.wall[last]), 1.5)
            clock[_MOVES, _half_hour(steps.wall[last] + gap)] += weight
            root = _root(gap)
            total, mean, square = total + weight, mean + weight * root, square + weight * root**2
            situation.same_day += weight * (day == day_of(began))
    for half_hour in range(HALF_HOURS):
        moves, taken = 0.0, 0.5
        for offset in range(len(_SPREAD)):
            near = (half_hour + offset - 2) % HALF_HOURS
            moves += _SPREAD[offset] * clock[_MOVES, near]
            taken += _SPREAD[offset] * clock[_STEPS, near]
        clock[_LIKELY, half_hour] = moves / (total + 0.1) / taken
    situation.likely_gap, situation.like_stays = (mean / total) ** 4, total
    situation.gap_spread = np.sqrt(max(0.0, square / total - (mean / total) ** 2))
    situation.same_day /= total + 0.1
    situation.active_share = days / ((now.time - steps.time[now.first]) / DAY + 1)
    situation.steps_a_day = (now.stop - now.first) / (days + 1)
    situation.is_a_new_day = day_of(now.wall) != day_of(steps.wall[last])
    return days


@inner
def describe_clock(pool: Pool, now: Moment) -> None:
    situation, turn = pool.situation[0], now.wall % DAY * _TURNS // DAY
    situation.clock_cos, situation.clock_sin = np.exp(2 * _COS[turn]), np.exp(2 * _SIN[turn])
    situation.weekend = is_weekend(day_of(now.wall))
    situation.weekend_next = is_weekend(day_of(now.wall) + 1)


@inner
def describe_routine(pool: Pool, steps: Steps, now: Moment) -> None:
    """For the visitor's own places, which must be the only ones in the pool."""
    days_back, today, last = _expect_the_time(pool, steps, now), day_of(now.wall), now.stop - 1
    for step in range(now.first, now.stop):
        place, day = steps.place[step], day_of(steps.wall[step])
        slot, seconds = pool.slot[place], (now.time - steps.time[step]) / SECOND
        row, fresh = pool.rows[slot], 1 / (1 + seconds / (30 * 86_400))
        gap = steps.time[step] - steps.time[step - 1] if step > now.first else DAY
        days_back -= step > now.first and day != day_of(steps.wall[step - 1])
        turn = (steps.wall[step] - now.wall) % DAY * _TURNS // DAY
        if row.weight == 0 or pool.last_day[slot] != day:
            row.days += fresh
            row.on_last_days += (days_back > 0) * bell(float(days_back), 2.0)
            row.on_recent_days += (days_back > 0) * bell(float(days_back), 10.0)
            row.yesterday += today - day == 1
            row.a_week_ago += (today - day == 7) + 0.5 * (today - day == 14)
        else:
            row.again_that_day += fresh
        pool.last_day[slot] = day
        if row.weight == 0:
            row.seconds_since_first = seconds
        row.weight += fresh
        row.usual_cos += fresh * _COS[turn]
        row.usual_sin += fresh * _SIN[turn]
        row.own_opens += fresh * (gap > _BREAK)
        row.own_closes += fresh * (step < last and steps.time[step + 1] - steps.time[step] > _BREAK)
        row.own_repeats += fresh * (step > now.first and steps.place[step - 1] == place)
        row.on_such_days += fresh * (is_weekend(day) == is_weekend(today))
        row.on_days_like_tomorrow += fresh * (is_weekend(day) == is_weekend(today + 1))
        row.on_tomorrows_weekday += fresh * ((day - today) % 7 == 1)
        row.at_the_likely_time += fresh * pool.clock[_LIKELY, _half_hour(steps.wall[step])]
        row.own_gap += np.sqrt(min(gap, DAY) / SECOND)
        if step > now.first and steps.follows[step] and steps.place[step - 1] == now.here:
            row.own_pace += _root(gap)
        # The last stay's length tells when the next begins, so it counts only if that is known.
        if step < last or now.is_timed:
            row.own_dwell += steps.dwell[step]
        row.seconds_since_third, row.seconds_since_second = (
            row.seconds_since_second,
            row.seconds_since,
        )
        row.seconds_since, row.steps_since, row.days_since = seconds, last - step, days_back
        row.last_time_of_day = turn
    for slot in range(pool.size[0]):
        _sums_to_means(pool, slot, now)


@inner
def _sums_to_means(pool: Pool, slot: int, now: Moment) -> None:
    row, gap = pool.rows[slot], pool.situation[0].gap
    cos, sin = row.usual_cos / (row.weight + 0.3), row.usual_sin / (row.weight + 0.3)
    row.usual_cos, row.usual_sin = np.exp(2 * cos), np.exp(2 * sin)
    row.regularity, part = np.sqrt(cos * cos + sin * sin), 1 / (row.weight + 0.5)
    row.fits_the_time *= part
    row.fits_the_pace *= part
    row.own_opens *= part
    row.own_closes *= part
    row.own_repeats *= part
    row.on_such_days *= part
    row.on_days_like_tomorrow *= part
    row.on_tomorrows_weekday *= part
    row.again_that_day /= row.days + 0.5
    row.last_interval = max(0, row.seconds_since_second - row.seconds_since)
    row.week_phase = np.exp(2 * _COS[int(row.seconds_since * _TURNS / (7 * 86_400)) % _TURNS])
    known_for = row.seconds_since_first - row.seconds_since + 1
    row.overdue = row.seconds_since * (row.ever - 1) / known_for
    row.own_dwell /= row.ever
    row.own_gap /= row.ever * (np.sqrt(gap + 1) if now.is_timed else 1)
    if row.own_pace:
        row.own_pace = (row.own_pace / row.from_here) ** 4 / (gap / 60 + 1 if now.is_timed else 1)
