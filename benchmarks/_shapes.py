"""The sweep's inputs: folders of tables, made once and kept in benchmarks/data."""

import shutil
from functools import partial
from itertools import product

import numpy as np
import polars as pl
from _shared import DATA

from footfall.simulate import simulate

MINUTE, HOUR, DAY = 60, 3_600, 86_400
_BEGINS = 1_451_865_600  # Monday 4 January 2016
_ROWS, _STEPS_A_VISIT, _METRES_APART = 200_000, 8, 20
_CLICKS = 50_000
_KINDS = ("Shoes", "Books", "Cafe", "Electronics", "Toys", "Pharmacy", "Clothing", "Groceries")
_WANTS = ("running shoes", "cookbook", "latte", "usb cable", "lego", "weather", "bus times")


def one_huge_visitor(random):
    """A device that never falls silent, so that the whole log is one visit."""
    time = np.cumsum(random.integers(40, 200, _ROWS))
    return np.zeros(_ROWS, int), time, random.integers(0, 50, _ROWS), 50


def seen_once(random):
    count = 1_000_000
    return np.arange(count), _arrivals(random, count, 365), random.integers(0, 50, count), 50


def one_zone(random):
    return _visits(random, visitors=10_000, days=7, places=1)


def many_places(random):
    return _visits(random, visitors=5_000, days=60, places=100_000)


def ten_years(random):
    return _visits(random, visitors=2_000, days=3_650, places=50)


def _arrivals(random, count, days):
    return random.integers(0, days, count) * DAY + random.integers(9 * HOUR, 20 * HOUR, count)


def _visits(random, visitors, days, places):
    shape = (_ROWS // _STEPS_A_VISIT, _STEPS_A_VISIT)
    visitor = np.repeat(random.integers(0, visitors, shape[0]), _STEPS_A_VISIT)
    steps = random.integers(MINUTE, 10 * MINUTE, shape).cumsum(axis=1)
    time = _arrivals(random, shape[0], days)[:, None] + steps
    return visitor, time.ravel(), random.integers(0, places, _ROWS), places


def _write(draw, folder):
    """The same rows as presence and as positions, some as clicks, and one in twenty as a search."""
    random = np.random.default_rng(0)
    visitor, time, place, count = draw(random)
    north, east = np.divmod(np.arange(count), int(count**0.5) + 1)
    places = pl.DataFrame({"x": east * _METRES_APART, "y": north * _METRES_APART}).with_columns(
        place=pl.format("shop-{}", pl.int_range(count)),
        category=pl.Series(np.resize(_KINDS, count)),
    )
    rows = pl.DataFrame({"visitor": visitor, "time": time + _BEGINS}).select(
        pl.format("device-{}", "visitor").alias("visitor"), pl.from_epoch("time")
    )
    there, (across, along) = places[place], random.normal(0, 3, (2, len(place)))
    searches = rows.gather_every(20)
    queries = [f"{want} {number}" for want, number in product(_WANTS, range(30))]
    tables = {
        "places": places,
        "presence": rows.with_columns(place=there["place"], dwell=MINUTE),
        "interactions": rows.with_columns(item=there["place"]).head(_CLICKS),
        "searches": searches.with_columns(query=random.choice(queries, searches.height)),
        "apart/positions": rows.with_columns(x=there["x"] + across, y=there["y"] + along),
    }
    (folder / "apart").mkdir(parents=True)
    for name, table in tables.items():
        in_order = table.sort("time") if "time" in table else table
        in_order.write_parquet(folder / f"{name}.parquet")
    (folder / "footfall.toml").write_text('timezone = "UTC"\n')


MALLS = {
    "small": {"visitors": 60, "days": 14, "format": "csv"},
    "usual": {"visitors": 1_500, "days": 28, "format": "parquet"},
    "tenfold": {"visitors": 15_000, "days": 28, "format": "parquet"},
}
SHAPES = {name: partial(simulate, **size) for name, size in MALLS.items()} | {
    draw.__name__.replace("_", "-"): partial(_write, draw)
    for draw in (one_huge_visitor, seen_once, one_zone, many_places, ten_years)
}


def read(path):
    return (
        pl.read_csv(path, try_parse_dates=True) if path.suffix == ".csv" else pl.read_parquet(path)
    )


def _write_a_later_day(folder):
    """The log's last day, again a day later."""
    rows, day = read(next(folder.glob("presence.*"))), pl.duration(days=1)
    last = rows.filter(pl.col("time") > pl.col("time").max() - day)
    (folder / "apart").mkdir(exist_ok=True)
    last.with_columns(pl.selectors.datetime() + day).write_parquet(folder / "apart/later.parquet")


def folder_of(shape):
    folder = DATA / "sweep" / shape
    if not folder.exists():
        draft = folder.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        SHAPES[shape](draft)
        _write_a_later_day(draft)
        draft.rename(folder)
    return folder
