"""The tables that detectors are scored against."""

import numpy as np
import polars as pl

from footfall.simulate.arrays import expand
from footfall.simulate.clock import instants
from footfall.simulate.people import KIND_NAMES, Kind
from footfall.simulate.purposes import PURPOSE_NAMES
from footfall.simulate.sensors import SENSOR_IDS, cell_at, coverage
from footfall.simulate.sites import IS_SHOP, column
from footfall.simulate.world import World


def truth_tables(world: World) -> dict[str, pl.DataFrame]:
    visits = _visits(world)
    kinds = KIND_NAMES.gather(world.circles.device_kinds())
    return {
        "truth/visits": visits,
        "truth/stays": _stays(world, visits),
        "truth/parties": _parties(world, visits),
        "truth/visitors": pl.DataFrame({"visitor": world.ids, "kind": kinds}),
    }


def _visits(world: World) -> pl.DataFrame:
    visits = world.visits
    purpose = pl.Series(PURPOSE_NAMES).gather(visits.purpose)
    return pl.select(
        visitor=world.ids.gather(visits.device),
        visit=pl.Series(1 + expand(np.bincount(visits.device))[1]),
        start=instants(visits.start),
        end=instants(visits.end),
        kind=KIND_NAMES.gather(visits.kind),
        purpose=pl.when(pl.Series(visits.kind != Kind.FIXED)).then(purpose),
    )


def _stays(world: World, visits: pl.DataFrame) -> pl.DataFrame:
    stays = world.stops.take(IS_SHOP[world.stops.site])
    midway = (stays.arrive + stays.leave) / 2 + world.paths.shift[stays.owner]
    return visits.select("visitor", "visit")[stays.owner].with_columns(
        place=pl.Series(column("place")).gather(stays.site),
        start=instants(stays.arrive),
        end=instants(stays.leave),
        sensor=SENSOR_IDS.gather(coverage().nearest[cell_at(*world.paths.locate(midway))]),
    )


def _parties(world: World, visits: pl.DataFrame) -> pl.DataFrame:
    """A party is named after its first member's visit, which no other batch can share."""
    name = pl.format("{}/{}", "visitor", "visit").first().over("outing")
    return (
        visits.with_columns(outing=pl.Series(world.visits.outing))
        .filter(world.visits.party_size > 1)
        .sort("outing", maintain_order=True)
        .select(name.alias("party"), "visitor", "visit", "start", "end")
    )
