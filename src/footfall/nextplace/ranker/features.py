"""The one feature pass: for training, for batches, and for a live request."""

from typing import NamedTuple

import numpy as np

from footfall.kernels import Floats, Ints, inner, kernel
from footfall.nextplace.ground import Ground, metres
from footfall.nextplace.ranker import candidates
from footfall.nextplace.ranker.candidates import SHORTLIST, Surroundings
from footfall.nextplace.ranker.columns import (
    FEATURE_COUNT,
    FEW_PLACES,
    HEARS_PLACE,
    IS_PLACE,
    MISSING,
    ROW,
    SITUATION_BEGINS,
)
from footfall.nextplace.ranker.everyone import Everyone, slot_of
from footfall.nextplace.ranker.habits import replay
from footfall.nextplace.ranker.moment import Moment, bell, day_of, moment_of
from footfall.nextplace.ranker.pool import (
    NEXT,
    NOW,
    OWN,
    VISIT,
    Pool,
    clear,
    empty_pool,
    keep_best,
)
from footfall.nextplace.ranker.routine import describe_clock, describe_routine
from footfall.nextplace.steps import Queries, Steps
from footfall.tables import DAY, HOUR
from footfall.venue.tree import holds

ELSEWHERE = -1  # the place of the row that stands for all places off the short list
_HAUNTS = 12
_WANTED = 60


class Described(NamedTuple):
    """For query q, rows edges[q] to edges[q + 1]: its short list, best prior first, and ELSEWHERE.

    Places beyond the short list, if more were asked for, come between the two.
    """

    edges: Ints
    place: Ints
    features: Floats


@kernel
def describe(
    ground: Ground,
    everyone: Everyone,
    lists: Surroundings,
    steps: Steps,
    queries: Queries,
    most: int,
) -> Described:
    asked, places = len(queries.stop), len(ground.x)
    pool = empty_pool(places, len(everyone.tallies.category_moves))
    size, row = asked * (min(places, most + min(_WANTED, len(ground.wanted))) + 1), 0
    numbers, haunts = np.zeros(size * FEATURE_COUNT, np.float32), np.empty(_HAUNTS, np.int64)
    rows, features = numbers.view(ROW), numbers.reshape(size, FEATURE_COUNT)
    edges, place = np.zeros(asked + 1, np.int64), np.empty(size, np.int64)
    for query in range(asked):
        clear(pool)
        now, day = moment_of(steps, queries, query), queries.day[query]
        if now.here >= 0:
            replay(pool, ground, steps, now, everyone.reach)
            describe_routine(pool, steps, now)
        own = pool.size[0]
        first, stop = queries.hint_first[query], queries.hint_stop[query]
        candidates.take_hints(pool, ground, everyone, lists, steps.hints, first, stop, now)
        candidates.take_heard(pool, ground, steps, now)
        candidates.take_usual(pool, ground, everyone, lists, now)
        usual = pool.size[0]
        candidates.admit_strongest(pool, ground, everyone, now.here, ground.wanted, _WANTED)
        candidates.set_priors(pool, ground, everyone, now, day, usual)
        _name_places(pool, len(everyone.tallies.stays))

        known = 0
        for slot in range(own):
            known = keep_best(pool, known, _HAUNTS, slot, pool.rows[slot].this_month)
        for at in range(known):
            haunts[at] = pool.order[at]
        _describe_situation(pool, ground, everyone, now, pool.place[haunts[0]] if known else -1)
        listed, total, unlisted = _choose(pool, usual, most)
        for standing in range(listed + 1):
            if standing < listed:
                slot = pool.order[standing]
                _describe_place(pool, slot, ground, everyone, now, haunts[:known])
                for feature in range(SITUATION_BEGINS):
                    features[row, feature] = pool.numbers[slot, feature]
                place[row], rows[row].prior = pool.place[slot], pool.rows[slot].prior / total
            else:
                place[row], rows[row].is_elsewhere = ELSEWHERE, 1
                rows[row].prior = 1e-3 + unlisted / total
            rows[row].standing = min(standing, SHORTLIST)
            for feature in range(SITUATION_BEGINS, FEATURE_COUNT):
                features[row, feature] = pool.situation_numbers[feature]
            for feature in range(FEATURE_COUNT):
                if np.isnan(features[row, feature]):
                    features[row, feature] = MISSING
            row += 1
        edges[query + 1] = row
    return Described(edges, place[:row], features[:row])


@inner
def _choose(pool: Pool, usual: int, most: int) -> tuple[int, float, float]:
    """Put slots in `pool.order`. Returns how many, all priors' sum, and that off the short list."""
    listed, total = 0, 1e-9
    for slot in range(usual):
        if pool.rows[slot].prior > 0:
            listed = keep_best(pool, listed, most, slot, pool.rows[slot].prior)
            total += pool.rows[slot].prior
    unlisted = total
    for standing in range(min(listed, SHORTLIST)):
        unlisted -= pool.keys[standing]
    for slot in range(usual, pool.size[0]):
        if pool.rows[slot].prior > 0:
            pool.order[listed], listed = slot, listed + 1
    return listed, total, max(unlisted, 0.0)


@inner
def _name_places(pool: Pool, learned: int) -> None:
    for slot in range(pool.size[0] if learned <= FEW_PLACES else 0):
        if pool.place[slot] < learned:
            pool.numbers[slot, IS_PLACE + pool.place[slot]] = 1
            pool.situation_numbers[HEARS_PLACE + pool.place[slot]] = pool.rows[slot].heard_end


@inner
def _describe_situation(
    pool: Pool, ground: Ground, everyone: Everyone, now: Moment, home: int
) -> None:
    situation, tallies = pool.situation[0], everyone.tallies
    situation.hour, situation.weekday = MISSING, MISSING
    if now.is_timed or now.here >= 0:
        situation.hour, situation.weekday = now.wall % DAY / HOUR, day_of(now.wall) % 7
        describe_clock(pool, now)
    if now.here >= 0:
        situation.here_from_home = metres(ground, now.here, home)
    if 0 <= now.here < len(tallies.stays):
        situation.here_visitors = tallies.visitors[now.here]
        situation.here_closes = (tallies.closes[now.here] + 0.5) / (tallies.stays[now.here] + 1)
        situation.here_dwell = tallies.dwell[now.here]


@inner
def _lift(hours: Floats, now: Moment, prior: float) -> float:
    """How much busier than at other times: at the time asked, or in the hours after the last."""
    amount = total = 0.0
    for later in range(3):
        offset = (later - 1 if now.is_timed else later) * HOUR
        amount += hours[slot_of(now.wall + offset)] * (2 if later == 1 else 1)
    for slot in range(len(hours)):
        total += hours[slot]
    return (12 * amount + 5 * prior) / (total + 5)


@inner
def _describe_place(
    pool: Pool, slot: int, ground: Ground, everyone: Everyone, now: Moment, haunts: Ints
) -> None:
    row, place, tallies = pool.rows[slot], pool.place[slot], everyone.tallies
    category, gap = ground.category[place], pool.situation[0].gap
    if not row.times:
        row.seconds_since = row.steps_since = row.seconds_since_first = 1e12
    tally, totals = pool.by_category[category], pool.by_category[len(pool.by_category) - 1]
    row.own_category = tally[OWN] / (totals[OWN] + 1)
    row.own_category_now = tally[NOW] / (totals[NOW] + 0.5)
    row.own_category_next = tally[NEXT] / (totals[NEXT] + 0.5)
    row.category_this_visit, row.has_category = tally[VISIT], category > 0

    row.category_hour_lift = row.hour_lift = _lift(tallies.category_hours[category], now, 1.0)
    if place < len(tallies.stays):
        stays = tallies.stays[place]
        row.popularity, row.visitors = stays / everyone.all_stays, tallies.visitors[place]
        row.loyalty = (stays + 2) / (row.visitors + 1)
        expected = row.popularity * everyone.all_recent
        row.trend = (tallies.recent[place] + 0.5) / (expected + 0.5)
        row.opens = (tallies.opens[place] + 0.5) / (stays + 1)
        row.closes = (tallies.closes[place] + 0.5) / (stays + 1)
        row.dwell = tallies.dwell[place]
        row.hour_lift = _lift(tallies.hours[place], now, row.category_hour_lift)
    row.metres = row.metres_earlier = row.speed = row.metres_home = MISSING
    if now.here < 0:
        return

    origin = ground.category[now.here]
    between = tallies.category_moves[origin, category]
    leaving, arriving = tallies.category_totals[origin], tallies.category_totals[category]
    row.category_moves = between / (leaving + 1)
    row.category_lift = (between + 1) / (leaving * arriving / everyone.all_stays + 1)
    row.metres = metres(ground, now.here, place)
    row.of_the_likely_metres = (row.metres + 1) / (pool.situation[0].likely_metres + 1)
    row.nearness = bell(row.metres, everyone.reach)
    row.metres_home = metres(ground, pool.place[haunts[0]], place)
    if now.earlier >= 0:
        row.metres_earlier = metres(ground, now.earlier, place)
    for haunt in haunts:
        if haunt != slot:
            apart = metres(ground, pool.place[haunt], place)
            row.own_ground += pool.rows[haunt].this_month * bell(apart, everyone.reach / 4)
    if now.is_timed:
        row.speed = row.metres / (gap + 180)
        row.within_reach = bell(row.metres, 60 + 2.5 * gap)
        row.move_pace /= gap + 1
    row.same_category = category == origin
    row.same_zone = ground.tree.parent[place] == ground.tree.parent[now.here]
    row.within_here = place != now.here and holds(ground.tree, now.here, place)
    row.same_floor = ground.floor[place] == ground.floor[now.here]
