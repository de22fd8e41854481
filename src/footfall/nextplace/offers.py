"""From any method's guesses to answers: what is possible, what was asked for, and in what order."""

from typing import NamedTuple

import numpy as np

from footfall.kernels import Bools, Floats, Ints, inner, kernel
from footfall.nextplace.ground import Ground, is_possible, metres
from footfall.nextplace.method import HISTORY, Guesses, popularity
from footfall.nextplace.steps import Queries, Steps, sealed


class Wishes(NamedTuple):
    """Which places an answer may have. They leave each place's probability as it is."""

    allowed: Bools
    radius: float  # from the visitor's last place; infinite for any distance
    only_new: bool


class Crowd(NamedTuple):
    """Popularity, which answers for the places that a method does not list."""

    share: Floats
    order: Ints  # places, the most popular first
    standing: Ints  # each place's position in that order
    dated: Ints  # the places that have a tenant's dates


def crowd_of(stays: Ints, ground: Ground) -> Crowd:
    share = popularity(stays, ground)
    order = np.argsort(-share, kind="stable")
    is_dated = (ground.first_day > 0) | (ground.last_day < 1 << 30)
    return sealed(Crowd(share, order, np.argsort(order), np.flatnonzero(is_dated)))


class _Sheet(NamedTuple):
    """Places that differ from plain popularity. A mark is the query's number, so none is erased."""

    places: Ints
    chance: Floats
    listed: Ints
    been: Ints


@kernel
def _blank(places: int) -> _Sheet:
    return _Sheet(
        np.empty(places, np.int64), np.empty(places), np.full(places, -1), np.full(places, -1)
    )


@inner
def _enter(sheet: _Sheet, query: int, count: int, place: int, chance: float) -> int:
    if sheet.listed[place] != query:
        sheet.places[count], sheet.listed[place] = place, query
        count += 1
    sheet.chance[place] = chance
    return count


@inner
def _fill(
    sheet: _Sheet,
    ground: Ground,
    crowd: Crowd,
    steps: Steps,
    queries: Queries,
    guesses: Guesses,
    query: int,
) -> int:
    """List the guesses, and every impossible place that has a share, at no chance."""
    stop, day, count = queries.stop[query], queries.day[query], 0
    first = max(queries.first[query], stop - HISTORY)
    for step in range(first, stop):
        sheet.been[steps.place[step]] = query
    here = steps.place[stop - 1] if stop > first and queries.follows[query] else -1
    for row in range(guesses.edges[query], guesses.edges[query + 1]):
        place = guesses.place[row]
        possible = is_possible(ground, place, here, day, sheet.been[place] == query)
        count = _enter(sheet, query, count, place, guesses.chance[row] * possible)
    for place in crowd.dated:
        if not is_possible(ground, place, -1, day, True):
            count = _enter(sheet, query, count, place, 0.0)
    if here >= 0 and not ground.may_repeat:
        zone = here
        while zone >= 0:
            count, zone = _enter(sheet, query, count, zone, 0.0), ground.tree.parent[zone]
    return count


@inner
def _beats(crowd: Crowd, chance: float, place: int, other_chance: float, other: int) -> bool:
    return chance > other_chance or (
        chance == other_chance and crowd.standing[place] < crowd.standing[other]
    )


@kernel
def ranks(ground: Ground, crowd: Crowd, steps: Steps, queries: Queries, guesses: Guesses) -> Ints:
    """The rank among all places of the step that came next; 0 if it was not offered."""
    sheet, found = _blank(len(crowd.share)), np.zeros(len(queries.stop), np.int64)
    for query in range(len(found)):
        count = _fill(sheet, ground, crowd, steps, queries, guesses, query)
        target, left = steps.place[queries.stop[query]], guesses.left[query]
        own = sheet.chance[target] if sheet.listed[target] == query else left * crowd.share[target]
        # First as if no place were listed, by bisection, and then corrected for those that are.
        ahead, behind = 0, len(crowd.order)
        while ahead < behind:
            middle = (ahead + behind) // 2
            place = crowd.order[middle]
            if _beats(crowd, left * crowd.share[place], place, own, target):
                ahead = middle + 1
            else:
                behind = middle
        for place in sheet.places[:count]:
            ahead += _beats(crowd, sheet.chance[place], place, own, target)
            ahead -= _beats(crowd, left * crowd.share[place], place, own, target)
        found[query] = ahead + 1 if own > 0 else 0
    return found


@inner
def _is_wished(ground: Ground, wishes: Wishes, place: int, last: int, has_been: bool) -> bool:
    if not wishes.allowed[place] or (wishes.only_new and has_been):
        return False
    return wishes.radius == np.inf or last < 0 or metres(ground, last, place) <= wishes.radius


@kernel
def best(
    ground: Ground,
    crowd: Crowd,
    steps: Steps,
    queries: Queries,
    guesses: Guesses,
    wishes: Wishes,
    top: int,
) -> tuple[Ints, Ints, Floats]:
    """query, place and probability: the best `top` places for each query, in order."""
    sheet, size = _blank(len(crowd.share)), len(queries.stop) * top
    asked, places, chances = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size)
    found = 0
    for query in range(len(queries.stop)):
        count = _fill(sheet, ground, crowd, steps, queries, guesses, query)
        stop, left = queries.stop[query], guesses.left[query]
        last = steps.place[stop - 1] if stop > queries.first[query] else -1
        total, unlisted = left if crowd.share[crowd.order[0]] else 0.0, 0
        for place in sheet.places[:count]:
            total += sheet.chance[place] - left * crowd.share[place]
        for place in crowd.order:
            if unlisted == top or not crowd.share[place]:
                break
            if sheet.listed[place] != query and _is_wished(
                ground, wishes, place, last, sheet.been[place] == query
            ):
                count = _enter(sheet, query, count, place, left * crowd.share[place])
                unlisted += 1
        began = found
        for place in sheet.places[:count]:
            chance, at = sheet.chance[place], found
            while at > began and _beats(
                crowd, chance, place, sheet.chance[places[at - 1]], places[at - 1]
            ):
                at -= 1
            if (
                chance > 0
                and at < began + top
                and _is_wished(ground, wishes, place, last, sheet.been[place] == query)
            ):
                found = min(found + 1, began + top)
                for later in range(found - 1, at, -1):
                    places[later] = places[later - 1]
                places[at] = place
        for row in range(began, found):
            chance = sheet.chance[places[row]]
            asked[row], chances[row] = query, chance / max(chance, total)
    return asked[:found], places[:found], chances[:found]
