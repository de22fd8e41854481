"""Reading interactions where no presence log is needed, and who made them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.inputs import Inputs
from footfall.io.folder import INTERACTIONS, LOG, find_tables, read_settings
from footfall.io.ids import categories
from footfall.io.reader import Reader, Table
from footfall.io.sheet import Source
from footfall.options import ReadOptions
from footfall.tables import SCHEMAS
from footfall.venue.places import venue_from_places
from footfall.venue.siting import Site
from footfall.venue.venue import Venue
from footfall.wording import listed


def find_interactions(source: Source, other_logs: Sequence[str] = ()) -> dict[str, Any]:
    return find_tables(source, (INTERACTIONS, *other_logs))


def read_interactions(
    source: Source, found: Mapping[str, Any], beside: Collection[str], options: ReadOptions
) -> Inputs:
    """The interactions among the tables found at a source, and those of `beside` that are there."""
    reader, log = Reader(options), found.get(INTERACTIONS, found.get(LOG))
    if log is None:
        raise InputError("The folder holds no interactions. Add interactions.csv.")
    sources = {INTERACTIONS: log} | {name: found[name] for name in beside if name in found}
    tables = {name: reader.read(each, SCHEMAS[name]) for name, each in sources.items()}
    if not read_settings(source).get("column"):  # those may be for tables that are not read here
        reader.finder.refuse_unmet_choices()
    site = Site(list(tables.values()))
    clock = site.clock(options.timezone, list(tables.values()), needs_zone=False)
    for table in tables.values():
        reader.settle(table, clock)
    venue = venue_from_places(tables["places"], site) if "places" in tables else Venue()
    return Inputs(tables, venue, clock)


def account_for(interactions: Table) -> None:
    """Say which rows were not used, and refuse a table that has none left."""
    counts = interactions.counts
    unused = listed(f"{rows:,} ({why})" for why, rows in counts.not_used.items())
    if not counts.used:
        raise InputError(
            f"{interactions.origin} has no rows that can be used{f': {unused}' * bool(unused)}. "
            "Give a table with a visitor, a time and an item in each row."
        )
    if unused:
        progress.note(f"Interactions not used: {unused}.")


def people(links: pl.DataFrame | None, *active: pl.Series) -> Callable[[pl.Series], pl.Series]:
    """A function from ids to the people behind the `active` ids; null for anyone else.

    A linked device goes by its login: the first listed, since hashing would change any other order.

    >>> links = pl.DataFrame({"id": ["zoe", "ann"], "visitor": ["phone", "phone"]})
    >>> ids = pl.Series(["phone", "zoe", "ann"], dtype=pl.Enum(["ann", "phone", "zoe"]))
    >>> people(links, ids)(ids).to_list()
    ['zoe', 'zoe', 'ann']
    """
    links = pl.DataFrame(schema=["id", "visitor"]) if links is None else links
    logins = links.select(pl.col("id", "visitor").cast(pl.String)).unique("visitor", keep="first")

    def names(ids: pl.Series) -> pl.Series:
        return categories(ids).replace(logins["visitor"], logins["id"])

    everyone = pl.Enum(pl.concat(map(names, active)).unique(maintain_order=True))
    return lambda ids: names(ids).cast(everyone, strict=False).gather(ids.to_physical())
