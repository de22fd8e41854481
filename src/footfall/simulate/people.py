"""Who there is: devices, in circles of family or friends that share their habits."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import polars as pl
from numpy.random import Generator

from footfall.kernels import Ints
from footfall.simulate.arrays import Columns, chance, expand, new_keys, offsets, pick


class Kind(IntEnum):
    VISITOR = 0
    PASSER_BY = 1
    STAFF = 2
    FIXED = 3


class Habit(IntEnum):
    ONE_OFF = 0
    OCCASIONAL = 1
    WEEKLY = 2
    DAILY_COFFEE = 3


KIND_NAMES = pl.Series([kind.name.lower().replace("_", "-") for kind in Kind])
_STAFF_SHARE, _FIXED_SHARE, _PASSER_BY_SHARE = 0.02, 0.001, 0.25
_HABIT_SHARES = (0.55, 0.33, 0.095, 0.025)
_CIRCLE_SIZE_SHARES = (0.68, 0.20, 0.07, 0.035, 0.015)
_PRIVATE_ADDRESS_SHARE = 0.6
_AGE_BANDS = {"18-24": 16, "25-34": 24, "35-44": 22, "45-54": 17, "55-64": 12, "65+": 9}


@dataclass(frozen=True)
class Circles(Columns):
    """Only shoppers have circles of more than one. A circle's devices are numbered in a run."""

    kind: Ints
    habit: Ints
    size: Ints
    first_device: Ints
    taste: Ints  # the key to their favourite shops, doors and hours

    def of_kind(self, kind: Kind) -> Ints:
        return np.flatnonzero(self.kind == kind)

    def device_kinds(self) -> Ints:
        return np.repeat(self.kind, self.size)


def make_circles(rng: Generator, devices: int, *, with_fixed: bool) -> Circles:
    others = {
        Kind.PASSER_BY: int(devices * _PASSER_BY_SHARE),
        Kind.STAFF: round(devices * _STAFF_SHARE),
        Kind.FIXED: max(round(devices * _FIXED_SHARE), devices >= 100) * with_fixed,
    }
    shoppers = devices - sum(others.values())
    habit = pick(_HABIT_SHARES, rng.random(devices))
    size = 1 + pick(_CIRCLE_SIZE_SHARES, rng.random(devices)) * (habit != Habit.DAILY_COFFEE)
    size = np.minimum(size, shoppers - offsets(size))
    size = size[size > 0]
    kind = np.repeat([Kind.VISITOR, *others], [len(size), *others.values()])
    size = np.concatenate([size, np.ones(devices - shoppers, dtype=np.int64)])
    return Circles(kind, habit[: len(kind)], size, offsets(size), new_keys(rng, len(kind)))


def mac_addresses(rng: Generator, circles: Circles, first_number: int, salt: int) -> pl.Series:
    """Addresses whose last four bytes scramble the device's number, so that none repeats."""
    kinds = circles.device_kinds()
    low = (np.arange(len(kinds)) + first_number + salt).astype(np.uint32)
    for multiplier in (0x7FEB352D, 0x846CA68B):  # each step is reversible
        low = (low ^ (low >> np.uint32(15))) * np.uint32(multiplier)
    octets = rng.integers(0, 256, (len(kinds), 6), dtype=np.uint8)
    octets[:, 2:] = low.astype(">u4").view(np.uint8).reshape(-1, 4)
    private = chance(rng, _PRIVATE_ADDRESS_SHARE, len(kinds)) & (kinds != Kind.FIXED)
    octets[:, 0] = (octets[:, 0] & 0b11111100) | (private * 0b10)
    return pl.Series([address.tobytes().hex(":") for address in octets])


def visitor_table(rng: Generator, circles: Circles, ids: pl.Series) -> pl.DataFrame:
    """What the venue knows: something of some shoppers, and a few of its staff."""
    circle, _ = expand(circles.size)
    kind, habit = circles.kind[circle], circles.habit[circle]
    member = (kind == Kind.VISITOR) & chance(rng, 0.1 + 0.15 * habit, len(ids))
    listed = (kind == Kind.STAFF) & chance(rng, 0.1, len(ids))
    age = pl.Series(list(_AGE_BANDS)).gather(pick(list(_AGE_BANDS.values()), rng.random(len(ids))))
    age_known = member | (np.isin(kind, [Kind.VISITOR, Kind.STAFF]) & chance(rng, 0.4, len(ids)))
    return pl.select(
        visitor=ids,
        age_band=pl.when(pl.Series(age_known)).then(age),
        member=pl.when(pl.Series(member)).then(pl.lit("yes")).otherwise(pl.lit("no")),
        staff=pl.when(pl.Series(listed)).then(pl.lit("yes")),
    ).sort("visitor")
