"""What people set out to do, before it is put on the clock."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from footfall.kernels import Bools, Floats, Ints
from footfall.simulate.arrays import Columns, chance, offsets
from footfall.simulate.people import Kind
from footfall.simulate.purposes import purpose_code
from footfall.simulate.sites import DOOR_ACROSS, with_role


@dataclass(frozen=True)
class Outings(Columns):
    """One trip by some or all of a circle."""

    circle: Ints
    kind: Ints
    day: Ints
    start: Floats  # when they mean to arrive
    purpose: Ints


@dataclass(frozen=True)
class Calls(Columns):
    """The sites that outings call at, each outing's in order."""

    outing: Ints
    site: Ints
    dwell: Floats
    spots: Ints  # at how many spots they stand or sit while there


@dataclass(frozen=True)
class Plans:
    outings: Outings
    calls: Calls


def outings_of(kind: Kind, circle: Ints, day: Ints, start: Floats, purpose: str | Ints) -> Outings:
    codes = np.full(len(circle), purpose_code(purpose)) if isinstance(purpose, str) else purpose
    return Outings(circle, np.full(len(circle), kind), day, start, codes)


def calls_at(site: Ints, dwell: Floats | float = 0.0, spots: Ints | int = 0) -> Calls:
    """One call for each outing. By default people walk straight through."""
    return Calls(np.arange(len(site)), site, np.full(len(site), dwell), np.full(len(site), spots))


def in_turn(*legs: Calls) -> Calls:
    """Put each outing's calls in the order of the arguments."""
    calls = Calls.stack(legs)
    return calls.take(np.argsort(calls.outing, kind="stable"))


def through_doors(rng: Generator, calls: Calls, way_in: Ints) -> Calls:
    """Add the way in and out. Those who use a street door also walk along the pavement."""
    count = len(way_in)
    from_street: Bools = DOOR_ACROSS[way_in] < 0
    doors = with_role("entrance")
    other_door = rng.choice(doors[DOOR_ACROSS[doors] < 0], count)
    way_out = np.where(from_street & chance(rng, 0.25, count), other_door, way_in)
    come, go = (calls_at(rng.choice(with_role("street"), count)).take(from_street) for _ in "io")
    return in_turn(come, calls_at(way_in), calls, calls_at(way_out), go)


def merge(plans: Sequence[Plans]) -> Plans:
    shifts = offsets(np.array([len(plan.outings) for plan in plans]))
    calls = [
        replace(plan.calls, outing=plan.calls.outing + shift)
        for plan, shift in zip(plans, shifts, strict=True)
    ]
    return Plans(Outings.stack([plan.outings for plan in plans]), Calls.stack(calls))
