"""Which places get a closer look: the visitor's own, usual next ones, near ones, searched ones."""

from typing import NamedTuple

import numpy as np

from footfall.kernels import Ints, inner
from footfall.nextplace.ground import Ground, is_possible, metres
from footfall.nextplace.ranker.columns import IN_THE_PRIOR, PRIOR
from footfall.nextplace.ranker.everyone import Everyone
from footfall.nextplace.ranker.links import Links
from footfall.nextplace.ranker.moment import Moment, bell
from footfall.nextplace.ranker.pool import SEARCHED, Pool, admit, keep_best
from footfall.nextplace.steps import Hints, Steps, sealed
from footfall.tables import HOUR, MINUTE, SECOND

SHORTLIST = 40  # what is learned from
LONG_LIST = 100  # what is scored
_NEAREST, _POPULAR = 128, 512
_FROM_LINKS = 25
_FROM_A_SOURCE = 30
_HEARD_ROWS, _HEARD_FOR = 60, 30 * MINUTE
_HINTS = 200  # a visitor's latest that count


class Surroundings(NamedTuple):
    """Lists of places to draw candidates from."""

    near: Ints  # places by _NEAREST; -1 where there are no more
    popular: Ints
    category_edges: Ints
    by_category: Ints


def nearest_places(ground: Ground) -> Ints:
    placed = np.flatnonzero(np.isfinite(ground.x) & np.isfinite(ground.y))
    offered = placed[ground.is_destination[placed] & ~ground.sensitive[placed]]
    near = np.full((len(ground.x), min(_NEAREST, len(offered))), -1, np.int32)
    if len(offered) > _NEAREST:
        from scipy.spatial import KDTree  # slow to import, and a mall does without

        points = np.column_stack([ground.x, ground.y])
        near[placed] = offered[
            KDTree(points[offered]).query(points[placed], _NEAREST, workers=-1)[1]
        ]
    else:
        near[placed] = offered
    return near


def surroundings(everyone: Everyone, ground: Ground, near: Ints) -> Surroundings:
    visitors = np.pad(everyone.tallies.visitors, (0, len(near) - len(everyone.tallies.visitors)))
    offered = np.flatnonzero((ground.is_destination | (visitors > 0)) & ~ground.sensitive)
    popular = offered[np.argsort(-visitors[offered], kind="stable")]
    by_category = popular[np.argsort(ground.category[popular], kind="stable")]
    categories = np.arange(len(everyone.tallies.category_moves) + 1)
    edges = np.searchsorted(ground.category[by_category], categories)
    return sealed(Surroundings(near, popular[:_POPULAR], edges, by_category))


@inner
def _pull(ground: Ground, everyone: Everyone, here: int, place: int) -> float:
    """Gravity: how much a place draws someone who knows nothing of it."""
    visitors = everyone.tallies.visitors
    mass = 0.5 + (visitors[place] if place < len(visitors) else 0.0)
    apart = metres(ground, here, place) if here >= 0 else np.nan
    return float(np.sqrt(mass) / (1 + 20 * (1 if np.isnan(apart) else apart / everyone.reach)))


@inner
def admit_strongest(
    pool: Pool, ground: Ground, everyone: Everyone, here: int, places: Ints, most: int
) -> None:
    kept = 0
    for place in places:
        if place >= 0 and pool.slot[place] < 0:
            kept = keep_best(pool, kept, most, place, _pull(ground, everyone, here, place))
    for at in range(kept):
        admit(pool, pool.order[at])


@inner
def _links_from(links: Links, origin: int) -> tuple[int, int]:
    if 0 <= origin < len(links.edges) - 1:
        return links.edges[origin], links.edges[origin + 1]
    return 0, 0


@inner
def _pair_of(everyone: Everyone, now: Moment) -> int:
    """The origin in `everyone.second` of the last two places, or -1."""
    pairs, places = everyone.tallies.pairs, len(everyone.tallies.stays)
    if not (0 <= now.earlier < places and now.here < places):
        return -1
    key, low, high = now.earlier * places + now.here, 0, len(pairs)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if pairs[middle] < key else (low, middle)
    return low if low < len(pairs) and pairs[low] == key else -1


@inner
def take_hints(
    pool: Pool,
    ground: Ground,
    everyone: Everyone,
    lists: Surroundings,
    hints: Hints,
    first: int,
    stop: int,
    now: Moment,
) -> None:
    """Searches fade within hours. One made since the last arrival counts in full."""
    situation, has_clock = pool.situation[0], now.is_timed or now.here >= 0
    situation.search_age = -1
    for hint in range(max(first, stop - _HINTS), stop):
        place, category, weight = hints.place[hint], hints.category[hint], hints.weight[hint]
        if hints.searched[hint]:
            age = max(0, (now.time if has_clock else hints.time[stop - 1]) - hints.time[hint])
            weight *= 0.02 + bell(age / HOUR, 1.5)
            situation.search_age = age / SECOND
        slot = admit(pool, place) if place >= 0 else -1
        if slot >= 0 and hints.searched[hint]:
            pool.rows[slot].searched += weight
        elif slot >= 0:
            pool.rows[slot].companions += weight
        elif category >= 0:
            if weight > 0.05 and pool.by_category[category, SEARCHED] <= 0.05:
                low, high = lists.category_edges[category], lists.category_edges[category + 1]
                admit_strongest(pool, ground, everyone, now.here, lists.by_category[low:high], 10)
            pool.by_category[category, SEARCHED] += weight


@inner
def take_heard(pool: Pool, ground: Ground, steps: Steps, now: Moment) -> None:
    """Zones overlap, and those that also hear the device are where it is heading.

    Only what was logged up to the last arrival counts: later rows would give the next away.
    """
    if not now.follows:
        return
    heard, situation = steps.heard, pool.situation[0]
    visitor, arrived = steps.visitor[now.stop - 1], steps.time[now.stop - 1]
    low, high = 0, len(heard.start)
    while low < high:
        middle = (low + high) // 2
        is_known = (heard.visitor[middle], heard.start[middle]) <= (visitor, arrived)
        low, high = (middle + 1, high) if is_known else (low, middle)
    for at in range(max(0, low - _HEARD_ROWS), low):
        place, start, end = heard.place[at], heard.start[at], min(heard.end[at], arrived)
        if heard.visitor[at] != visitor or arrived - end > _HEARD_FOR:
            continue
        freshness = 1 / (1 + (arrived - end) / MINUTE)
        if not ground.is_destination[place]:
            situation.heard_outside = max(situation.heard_outside, freshness)
        elif admit(pool, place) >= 0:
            row = pool.rows[pool.slot[place]]
            situation.heard_places += heard.end[at] > arrived
            row.heard_rows += 1
            row.heard_seconds += (end - start) / SECOND
            row.heard_begin = 1 / (1 + (arrived - start) / MINUTE)
            row.heard_end = max(row.heard_end, freshness)
            row.heard_now += heard.end[at] > arrived
    here = pool.rows[pool.slot[now.here]]
    situation.here_heard_rows, situation.here_heard_seconds = here.heard_rows, here.heard_seconds
    situation.here_heard_begin = here.heard_begin


@inner
def take_usual(
    pool: Pool, ground: Ground, everyone: Everyone, lists: Surroundings, now: Moment
) -> None:
    """Admit where everyone goes from here and what is near, and note everyone's moves."""
    for links in (everyone.moves, everyone.around):
        low, high = _links_from(links, now.here)
        for link in range(low, min(high, low + _FROM_LINKS)):
            admit(pool, links.to[link])
    if now.here >= 0:
        admit_strongest(pool, ground, everyone, now.here, lists.near[now.here], _FROM_A_SOURCE)
    room = max(_FROM_A_SOURCE, SHORTLIST - pool.size[0])
    admit_strongest(pool, ground, everyone, now.here, lists.popular, room)

    moves, around, second = everyone.moves, everyone.around, everyone.second
    for link in range(*_links_from(moves, now.here)):
        if pool.slot[moves.to[link]] >= 0:
            row = pool.rows[pool.slot[moves.to[link]]]
            row.moves, row.movers = moves.share[link], moves.visitors[link]
            row.move_pace = moves.seconds[link]
    for link in range(*_links_from(second, _pair_of(everyone, now))):
        if pool.slot[second.to[link]] >= 0:
            pool.rows[pool.slot[second.to[link]]].second = second.share[link]
    for link in range(*_links_from(around, now.here)):
        if pool.slot[around.to[link]] >= 0:
            row = pool.rows[pool.slot[around.to[link]]]
            row.around, row.around_visitors = around.share[link], around.visitors[link]
    for link in range(*_links_from(around, now.earlier)):
        if pool.slot[around.to[link]] >= 0:
            pool.rows[pool.slot[around.to[link]]].around_earlier = around.share[link]


@inner
def set_priors(
    pool: Pool, ground: Ground, everyone: Everyone, now: Moment, day: int, usual: int
) -> None:
    """A rough chance for each place, which picks the short list. Habits become shares.

    Slots from `usual` on are there only because they were asked for, and change no other's.
    """
    all_pull = 1e-9
    for slot in range(pool.size[0]):
        pool.rows[slot].gravity = _pull(ground, everyone, now.here, pool.place[slot])
        all_pull += pool.rows[slot].gravity * (slot < usual)
    for slot in range(pool.size[0]):
        row, place = pool.rows[slot], pool.place[slot]
        row.times, row.times_from_here = row.ever, row.from_here
        row.times_this_visit = row.this_visit
        if row.times:
            for habit in range(len(pool.habit_totals)):
                pool.numbers[slot, habit] /= pool.habit_totals[habit] + 0.5
        row.pull = row.gravity / all_pull
        row.searched_category = pool.by_category[ground.category[place], SEARCHED]
        if is_possible(ground, place, now.here if now.follows else -1, day, row.times > 0):
            for feature in IN_THE_PRIOR:
                row.prior += PRIOR[feature] * pool.numbers[slot, feature]
