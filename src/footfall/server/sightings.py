"""Live presence and position rows as who was where, and when."""

import polars as pl

from footfall.inputs import Inputs
from footfall.kernels import ints
from footfall.store import events
from footfall.venue.locate import nearest
from footfall.venue.venue import Venue
from footfall.visits import sightings
from footfall.visits.calendar import Calendar
from footfall.visits.rules import Rules

SIGHTINGS = pl.Schema(
    {
        "visitor": pl.String(),
        "start": pl.Int64(),
        "end": pl.Int64(),
        "place": pl.String(),  # null between places, and at a sensitive one
        "floor": pl.String(),
        "depth": pl.Int64(),
        "outside": pl.Boolean(),
        "is_fix": pl.Boolean(),
        "is_open": pl.Boolean(),  # a presence row with no end, which says only that one came
    }
)


def sightings_of(
    rows: pl.DataFrame, venue: Venue, calendar: Calendar, rules: Rules
) -> pl.DataFrame:
    inputs, parts = Inputs({}, venue, calendar.clock), [SIGHTINGS.to_frame()]
    for kind in events.MOVES:
        if (table := events.as_table(rows, kind)).height:
            inputs.add(events.TABLE_OF[kind], table)
    if (presence := inputs.rows("presence")) is not None:
        seen, wider = sightings.from_presence(presence, venue, calendar)
        seen = seen.with_columns(is_open=pl.col("start") == pl.col("end"), floor=None)
        parts.append(_named(seen, wider))
    if (fixes := inputs.rows("positions")) is not None and fixes.height:
        seen = sightings.from_polygons(fixes, venue, rules, calendar)
        if rules.stop_radius is not None:  # too few fixes have come to tell a stop
            near = nearest(
                venue, ~venue.places["is_sensor"].to_numpy(), fixes, 2 * rules.stop_radius
            )
            seen = seen.with_columns(place=pl.max_horizontal("place", pl.Series(near)))
        floor = fixes["floor"] if "floor" in fixes.columns else None
        parts.append(_named(seen.with_columns(is_open=False, floor=floor), venue))
    return pl.concat(parts)


def _named(seen: pl.DataFrame, venue: Venue) -> pl.DataFrame:
    """A sensor that covers one shop stands for that shop."""
    own = venue.places.with_columns(depth=venue.tree.depth, is_part=venue.is_part_of_a_place)
    code = pl.Series(ints(seen["place"]))
    at = own.select(pl.all().gather(code.set(code < 0, None)))
    stands_for = pl.when("is_part").then("parent").otherwise("place")
    named = at.select(
        pl.when(~pl.col("sensitive")).then(stands_for).alias("place"),
        pl.col("depth").fill_null(-1),
        floor=pl.when(~pl.col("floor").str.contains(";")).then("floor"),
    )
    floor = pl.col("floor").cast(pl.String).fill_null(named["floor"])
    return (
        seen.with_columns(named["place"], named["depth"], floor).select(*SIGHTINGS).cast(SIGHTINGS)
    )
