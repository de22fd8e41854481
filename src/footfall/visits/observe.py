"""Both logs as one sorted frame of sightings, under rules chosen to suit them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from footfall.inputs import Inputs
from footfall.io.ids import categories, codes_among, in_natural_order
from footfall.kernels import Ints
from footfall.options import StayOptions
from footfall.tables import MINUTE
from footfall.tracks.tracks import as_tracks, measure_sampling
from footfall.venue.venue import Venue
from footfall.visits import sightings
from footfall.visits.calendar import Calendar
from footfall.visits.rules import Rules, choose_visit_gap, with_stop_rules
from footfall.visits.runs import runs_of
from footfall.visits.sightings import Seen
from footfall.visits.stays import UNPLACED

_FIX_DELAY = 5 * MINUTE  # that a positioning system may take to find a device, and lose it


@dataclass
class Observed:
    sightings: pl.DataFrame
    visitor_ids: pl.Series
    venue: Venue
    rules: Rules


def choose_rules(inputs: Inputs, options: StayOptions) -> Rules:
    venue, fixes = inputs.venue, inputs.rows("positions")
    gap = choose_visit_gap(max(inputs.logs, key=lambda log: log.counts.used).rows, options)
    open_area = "presence" not in inputs.tables and not (venue.outlines or venue.drawn.any())
    staff_hours = 0.0 if options.checkins or open_area else options.staff_hours
    rules = Rules(options.checkins, gap, options.min_stay, staff_hours)
    if fixes is None or (venue.drawn & venue.is_kind("place")).any():
        return rules
    return with_stop_rules(rules, measure_sampling(as_tracks(fixes, venue.projection)), options)


def observe(inputs: Inputs, calendar: Calendar, rules: Rules) -> Observed:
    venue, presence, fixes = inputs.venue, inputs.rows("presence"), inputs.rows("positions")
    parts = []
    if presence is not None:
        part, venue = sightings.from_presence(presence, venue, calendar)
        parts.append(part)
    if fixes is not None:
        if rules.stop_radius is None:
            part = sightings.from_polygons(fixes, venue, rules, calendar)
        else:
            part, venue = sightings.from_stops(fixes, venue, rules)
        parts.append(part)
    ids = pl.concat(categories(part["visitor"]) for part in parts)
    ids = in_natural_order(ids) if len(parts) > 1 else ids
    parts = [part.with_columns(visitor=codes_among(part["visitor"], ids)) for part in parts]
    merged = parts[0] if len(parts) == 1 else _merged(pl.concat(parts), rules)
    return Observed(merged, ids.alias("visitor"), venue, rules)


def _merged(both: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    merged = both.sort("visitor", "start", maintain_order=True)
    return merged.with_columns(place=positions_first(Seen.of(merged), rules))


def positions_first(both: Seen, rules: Rules) -> Ints:
    """Both logs make the visits, but where positions follow a visit they alone make its stays.

    Gives the places that follow from that.
    """
    runs = runs_of(both.visitor, both.start, both.end, both.outside, rules.visit_gap)
    times = np.where(both.is_fix & ~both.outside, both.start, np.nan)
    followed = np.fmax.reduceat(times, runs.first) - np.fmin.reduceat(times, runs.first)
    mostly = np.repeat(2 * (followed + _FIX_DELAY) >= runs.end - runs.start, runs.stop - runs.first)
    # Otherwise positions saw too little of the visit, and it is they that give way.
    return np.where(both.is_fix != mostly, UNPLACED, both.place)
