"""Gowalla's check-ins as SNAP publishes them. Brightkite's have the same layout."""

from functools import partial

import polars as pl

from footfall.io.formats import checkins
from footfall.io.formats.export import Export, Tables
from footfall.io.formats.fields import from_iso

_COLUMNS = {"visitor": 0, "time": 1, "lat": 2, "lon": 3, "place": 4}


def read(export: Export) -> Tables:
    return {"presence": export.parsed(partial(_checkins, export))}


def _checkins(export: Export, lines: pl.DataFrame) -> pl.DataFrame:
    rows = checkins.cells(lines, _COLUMNS).with_columns(time=from_iso(pl.col("time")))
    # Half of a place's number is another place's, so a line without its end is never trusted.
    is_bad = (pl.col("width") != len(_COLUMNS)) | pl.col("unfinished")
    return checkins.checked(rows, export, is_bad, "user, time, latitude, longitude and location")
