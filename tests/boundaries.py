"""Seeded logs with all that can go wrong at a boundary."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

START = datetime(2026, 3, 2)
DAYS = 40
PLACES = pl.DataFrame(
    {
        "place": ["hall", "shoes", "books", "cafe", "door", "street"],
        "category": [None, "Shoes", "Books", "Cafe", None, None],
        "parent": [None, "hall", "hall", None, None, None],
        "kind": ["place", "place", "place", "place", "entrance", "outside"],
        "floor": ["0", "0", "0", "1", "0", "0"],
        "x": [10.0, 5, 15, 30, 0, -20],
        "y": [10.0, 5, 15, 30, 0, -20],
    }
)


def day(number):
    return START + timedelta(days=number)


def _visits(rng, visitors):
    """visitor, start and length in seconds. They run round the clock, and some for days."""
    for visitor in range(visitors):
        for start in rng.uniform(0, DAYS * 86400, rng.integers(1, 8)):
            yield f"v{visitor}", int(start), int(rng.choice([60, 1500, 7000, 30_000]))
    yield "till", 0, DAYS * 86400
    for late in range(DAYS - 4, DAYS):  # staff, but not before the last days show it
        yield "new clerk", late * 86400 + 30_000, 8 * 3600


def messy_presence(seed, visitors=60):
    rng, rows = np.random.default_rng(seed), []
    for visitor, start, length in _visits(rng, visitors):
        steps = np.arange(0, length, 1500 if visitor == "till" else rng.choice([200, 900, 1700]))
        for time in start + steps + rng.integers(0, 60, len(steps)):
            place = rng.choice([*PLACES["place"], f"kiosk {time // 864_000}"])
            dwell = rng.choice([None, 0, 40, 600, 2500])
            rows.append((visitor, int(time), "cafe" if visitor == "till" else str(place), dwell))
    schema = {"visitor": pl.String, "time": pl.Int64, "place": pl.String, "dwell": pl.Int64}
    log = pl.DataFrame(rows, schema, orient="row")
    return _dated(pl.concat([log, log.sample(50, seed=seed)]), seed)


def messy_positions(seed, visitors=60):
    """In an open area, so that stops make the places."""
    rng, frames = np.random.default_rng(seed), []
    for visitor, start, length in _visits(rng, visitors):
        times = start + np.arange(0, length, max(30, length // 40) if length < 4e4 else 1500)
        moves = rng.normal(0, 30, (len(times), 2)) * (rng.random((len(times), 1)) < 0.3)
        x, y = (rng.uniform(0, 300, 2) + moves.cumsum(axis=0) * (visitor != "till")).T
        frames.append(pl.DataFrame({"visitor": visitor, "time": times, "x": x, "y": y}))
    log = pl.concat(frames)
    return _dated(pl.concat([log, log.sample(50, seed=seed).with_columns(pl.col("x") + 1)]), seed)


def _dated(log, seed):
    dated = log.with_columns(time=pl.lit(START) + pl.duration(seconds="time"))
    return dated.sample(fraction=1, shuffle=True, seed=seed)
