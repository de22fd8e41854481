"""Foursquare's check-ins as Yang and others publish them: of a city, or of the world."""

from functools import partial

import polars as pl

from footfall.io.formats import checkins
from footfall.io.formats.export import ORIGIN, Export, Tables
from footfall.io.formats.fields import from_text

# A city's file has eight columns. The world's has user, venue, time and offset.
_COLUMNS = {"visitor": 0, "place": 1, "third": 2, "category": 3, "lat": 4, "lon": 5, "time": 7}
_LAYOUT = "user, venue, category id, category, latitude, longitude, offset and UTC time"


def read(export: Export) -> Tables:
    rows = export.parsed(partial(_checkins, export))
    # A venue's category and position vary a little from one check-in to the next.
    places = rows.drop_nulls("category").unique("place", keep="first", maintain_order=True)
    return {
        "presence": rows.select(*ORIGIN, "visitor", "time", "place"),
        "places": places.select(*ORIGIN, "place", "category", "lat", "lon"),
    }


def _checkins(export: Export, lines: pl.DataFrame) -> pl.DataFrame:
    of_a_city = pl.col("width") == 8
    time = pl.when(of_a_city).then("time").otherwise("third")
    rows = checkins.cells(lines, _COLUMNS).with_columns(
        time=from_text(time.str.slice(4), "%b %d %H:%M:%S %z %Y"),
        category=pl.when(of_a_city).then("category"),
    )
    return checkins.checked(rows.drop("third"), export, ~pl.col("width").is_in([4, 8]), _LAYOUT)
