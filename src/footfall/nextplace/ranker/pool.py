"""The places under consideration for one question, each with a row of features."""

from typing import Any, NamedTuple

import numpy as np

from footfall.kernels import Floats, Ints, inner, kernel
from footfall.nextplace.ranker.columns import FEATURE_COUNT, HABIT_COUNT, ROW, WEIGHTS

OWN_STEPS = 1_000  # a visitor's latest steps that count
CAPACITY = OWN_STEPS + 600
HALF_HOURS = 48
OWN, NOW, NEXT, VISIT, SEARCHED = range(5)


class Pool(NamedTuple):
    """Scratch space. Some arrays come twice: with names, and as plain numbers to loop over."""

    size: Ints  # one number
    place: Ints  # by slot
    slot: Ints  # by place; -1 if it is not in the pool
    rows: Any
    numbers: Floats
    last_day: Ints  # by slot: when the visitor was last there
    weights: Any  # one record: the weight of a past step in each habit
    weight_numbers: Floats
    habit_totals: Floats
    by_category: Floats  # columns OWN to SEARCHED, with their totals in the last row
    situation: Any  # one record
    situation_numbers: Floats
    clock: Floats  # a few rows by HALF_HOURS
    order: Ints
    keys: Floats


@kernel
def empty_pool(places: int, categories: int) -> Pool:
    size = min(places, CAPACITY)
    numbers, weights = np.empty(size * FEATURE_COUNT, np.float32), np.empty(HABIT_COUNT, np.float32)
    situation = np.empty(FEATURE_COUNT, np.float32)
    return Pool(
        np.zeros(1, np.int64),
        np.empty(size, np.int64),
        np.full(places, -1),
        numbers.view(ROW),
        numbers.reshape(size, FEATURE_COUNT),
        np.empty(size, np.int64),
        weights.view(WEIGHTS),
        weights,
        np.zeros(HABIT_COUNT, np.float32),
        np.zeros((categories + 1, SEARCHED + 1), np.float32),
        situation.view(ROW),
        situation,
        np.empty((3, HALF_HOURS)),
        np.empty(size, np.int64),
        np.empty(size),
    )


@inner
def clear(pool: Pool) -> None:
    for slot in range(pool.size[0]):
        pool.slot[pool.place[slot]] = -1
    pool.size[0] = 0
    for category in range(len(pool.by_category)):
        for column in range(SEARCHED + 1):
            pool.by_category[category, column] = 0
    for habit in range(HABIT_COUNT):
        pool.habit_totals[habit] = 0
    for feature in range(FEATURE_COUNT):
        pool.situation_numbers[feature] = 0


@inner
def admit(pool: Pool, place: int) -> int:
    """The place's slot; -1 if the pool is full."""
    if pool.slot[place] < 0 and pool.size[0] < len(pool.place):
        slot = pool.size[0]
        pool.place[slot], pool.slot[place], pool.size[0] = place, slot, slot + 1
        for feature in range(FEATURE_COUNT):
            pool.numbers[slot, feature] = 0
    return int(pool.slot[place])


@inner
def keep_best(pool: Pool, kept: int, most: int, value: int, key: float) -> int:
    """Keep in `pool.order` the `most` values with the highest keys. Returns how many it holds."""
    most = min(most, len(pool.order))
    if kept == most and key <= pool.keys[kept - 1]:
        return kept
    at = min(kept, most - 1)
    while at > 0 and pool.keys[at - 1] < key:
        pool.order[at], pool.keys[at] = pool.order[at - 1], pool.keys[at - 1]
        at -= 1
    pool.order[at], pool.keys[at] = value, key
    return min(kept + 1, most)
