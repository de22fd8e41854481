"""One visitor's rows as sightings, in a millisecond or so.

A frame's every step costs some tens of microseconds however few its rows, and `observe` takes
hundreds. So plain rows are sorted here, and go straight to the rules. Any others take that way.
"""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import polars as pl

from footfall.inputs import Inputs
from footfall.io.ids import in_natural_order
from footfall.kernels import Bools, Floats, Ints, ints
from footfall.tables import LOGS
from footfall.venue.locate import Points
from footfall.venue.venue import Venue
from footfall.visits.calendar import Calendar
from footfall.visits.observe import observe, positions_first
from footfall.visits.rules import Rules
from footfall.visits.sightings import Seen, at_places, at_points

_NONE = Seen._make(np.empty(0, kind) for kind in (int, int, int, int, bool, int, bool))


def observe_one(
    logs: Mapping[str, pl.DataFrame], venue: Venue, calendar: Calendar, rules: Rules
) -> tuple[Seen, Venue]:
    """As `observe`. Ids are text and times microseconds; rows come in any order, and twice."""
    given = {name: logs[name] for name in LOGS if name in logs and logs[name].height}
    parts = [
        _presence(rows, venue, calendar)
        if name == "presence"
        else _positions(rows, venue, calendar, rules)
        for name, rows in given.items()
    ]
    plain = [part for part in parts if part is not None]
    if len(plain) < len(parts):
        return observe_frames(given, venue, calendar, rules)
    if len(plain) < 2:
        return (plain or [_NONE])[0], venue
    both = Seen._make(map(np.concatenate, zip(*plain, strict=True)))
    both = both.take(np.argsort(both.start, kind="stable"))
    return both._replace(place=positions_first(both, rules)), venue


def observe_frames(
    logs: Mapping[str, pl.DataFrame], venue: Venue, calendar: Calendar, rules: Rules
) -> tuple[Seen, Venue]:
    inputs = Inputs({}, venue, calendar.clock)
    for name, rows in logs.items():
        inputs.add(name, rows.with_columns(visitor=pl.lit("")))
    inputs.tables = {log.name: log for log in inputs.logs if log.rows.height}
    if not inputs.tables:
        return _NONE, venue
    observed = observe(inputs, calendar, rules)
    return Seen.of(observed.sightings), observed.venue


@lru_cache(4)
def _places_in_order(venue: Venue) -> tuple[dict[str, int], Ints]:
    """Each id's rank in the order that breaks a log's ties, and the code at each rank."""
    ids = in_natural_order(venue.places["place"])
    return {place: rank for rank, place in enumerate(ids)}, ints(venue.codes(ids))


def _is_new(*sorted_keys: Ints | Floats) -> Bools:
    is_new = np.ones(len(sorted_keys[0]), bool)
    is_new[1:] = np.logical_or.reduce([key[1:] != key[:-1] for key in sorted_keys])
    return is_new


def _presence(rows: pl.DataFrame, venue: Venue, calendar: Calendar) -> Seen | None:
    """None if a place is not the venue's, as spelled."""
    ranks, codes = _places_in_order(venue)
    rank = np.array([ranks.get(place, -1) for place in rows["place"].to_list()])
    if rank.min() < 0:
        return None
    start = end = ints(rows["time"])
    has_end = np.zeros(len(start), bool)
    if "end" in rows.columns:
        has_end = rows["end"].is_not_null().to_numpy()
        end = np.where(has_end, ints(rows["end"]), start)
    keys = (rank, -end, has_end, start)
    order = np.lexsort(keys)
    order = order[_is_new(*(key[order] for key in keys))]
    nobody = np.zeros(len(order), np.int64)
    return at_places(nobody, start[order], end[order], codes[rank[order]], venue, calendar)


def _positions(rows: pl.DataFrame, venue: Venue, calendar: Calendar, rules: Rules) -> Seen | None:
    """None where stops are detected, a cell is blank, or two fixes at one time differ."""
    axes = ("x", "y") if venue.projection is None else ("lat", "lon")
    if rules.stop_radius is not None or not set(axes) <= set(rows.columns):
        return None
    x, y = (rows[axis].to_numpy() for axis in axes)
    if venue.projection is not None:
        x, y = venue.projection.to_metres(x, y)
    named = rows["floor"].to_list() if "floor" in rows.columns else [None] * len(x)
    floors = {name: code for code, name in enumerate(dict.fromkeys(named))}
    if (None in floors and len(floors) > 1) or not np.isfinite(x + y).all():
        return None
    time, points = ints(rows["time"]), Points(x, y, np.array([floors[n] for n in named]), [*floors])
    order = np.argsort(time, kind="stable")
    is_new = _is_new(time[order])
    if (is_new != _is_new(time[order], *(key[order] for key in points[:3]))).any():
        return None
    order = order[is_new]
    nobody = np.zeros(len(order), np.int64)
    return at_points(nobody, time[order], points.take(order), venue, rules, calendar)
