"""Small logs and plans for tests."""

import json
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl
import pytest

MONDAY = datetime(2026, 1, 5)
SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
needs_real_data = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared/data is not there")


def presence(*rows):
    """Rows of visitor, start, end, place, in plain seconds."""
    schema = {"visitor": pl.String, "time": pl.Float64, "end": pl.Float64, "place": pl.String}
    return pl.DataFrame(list(rows), schema, orient="row")


def dated(*rows):
    """Rows of visitor, day, hour, minutes, place, counted from a Monday."""
    starts = [MONDAY + timedelta(days=day, hours=hour) for _, day, hour, _, _ in rows]
    visitors, _, _, minutes, places = zip(*rows, strict=True)
    dwell = [60.0 * length for length in minutes]
    return pl.DataFrame({"visitor": visitors, "time": starts, "dwell": dwell, "place": places})


def steady(days, a_day=20, place="shop", first=0):
    """The same number of new visitors each day, from ten o'clock on."""
    return [
        (f"{place}-{day}-{n}", day, 10 + n * 8 / a_day, 10, place)
        for day in range(first, first + days)
        for n in range(a_day)
    ]


def box(west, south, east, north, **properties):
    ring = [[west, south], [east, south], [east, north], [west, north], [west, south]]
    geometry = {"type": "Polygon", "coordinates": [ring]}
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def write_plan(folder, *features):
    path = folder / "places.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def standing(*spots, step=10):
    """Fixes for each of visitor, from, until, x, y and perhaps floor."""
    rows = [
        (visitor, float(time), float(x), float(y), *floor)
        for visitor, start, end, x, y, *floor in spots
        for time in range(start, end + 1, step)
    ]
    return pl.DataFrame(rows, ["visitor", "time", "x", "y", "floor"][: len(rows[0])], orient="row")


def log_of(routes, end=None):
    return presence(
        *(
            (who, 100 * n, end and 100 * n + end, place)
            for who, route in routes.items()
            for n, place in enumerate(route)
        )
    )
