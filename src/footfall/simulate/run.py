"""Simulate a mall batch by batch, and write its folder."""

import json
import os
from collections.abc import Iterable
from numbers import Integral
from zlib import crc32

import numpy as np
import polars as pl
from numpy.random import Generator

from footfall import progress
from footfall.errors import InputError
from footfall.io.paths import local_path
from footfall.kernels import Ints
from footfall.options import not_valid, one_of, parsed
from footfall.simulate.app import App, item_table, query_table
from footfall.simulate.clock import OPENING_HOURS, TIMEZONE, Calendar
from footfall.simulate.counter import count_people, device_entries
from footfall.simulate.directory import NAME
from footfall.simulate.floorplan import floor_plan
from footfall.simulate.folder import Folder
from footfall.simulate.people import visitor_table
from footfall.simulate.positions import position_table
from footfall.simulate.sensors import sensor_table
from footfall.simulate.truth import truth_tables
from footfall.simulate.wifi import presence_table
from footfall.simulate.world import make_world

LOGS = ("presence", "positions", "searches", "interactions")
MAX_VISITORS, MAX_DAYS, MAX_SEED = 50_000_000, 730, 2**63 - 1
BATCH_DEVICE_DAYS = 250_000  # bounds memory
_SETTINGS = f"""\
name = "{NAME}"
timezone = "{TIMEZONE}"
opening_hours = "{OPENING_HOURS}"
simulated = true
"""


def simulate(
    out: str | os.PathLike[str],
    *,
    visitors: int = 3000,
    days: int = 42,
    seed: int = 0,
    format: str = "csv",
    tables: Iterable[str] | None = None,
) -> pl.DataFrame:
    """Write a made-up mall's tables to the folder `out`, and the truth to `out/truth`.

    `visitors` counts every device: shoppers, passers-by, staff and fixed ones. `tables` limits
    which of presence, positions, searches and interactions are made, and does not change their
    rows. `out` must be new, empty or an earlier simulation, which is then replaced.

    Returns the number of rows in each table.
    """
    visitors = _whole_number("visitors", visitors, 1, MAX_VISITORS)
    days = _whole_number("days", days, 1, MAX_DAYS)
    seed = _whole_number("seed", seed, 0, MAX_SEED)
    format = parsed("format", format, one_of("csv", "parquet"))
    logs = _chosen_logs(tables)
    arguments = {"visitors": visitors, "days": days, "seed": seed, "format": format, "tables": logs}
    try:
        folder = Folder(local_path(out, "simulate"), format, arguments)
        _fill(folder, visitors, Calendar(days), seed, logs)
    except OSError as error:
        raise InputError(
            f"Cannot write to {out}: {error}. Name a folder that you can write to, with free space."
        ) from error
    return pl.DataFrame({"table": list(folder.rows), "rows": list(folder.rows.values())})


def _whole_number(name: str, value: object, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise not_valid(name, value, f"give a whole number from {low} to {high:,}")
    return int(value)


def _chosen_logs(tables: Iterable[str] | None) -> list[str]:
    names = LOGS if tables is None else [tables] if isinstance(tables, str) else list(tables)
    chosen = {parsed("table", name, one_of(*LOGS)) for name in names}
    return [name for name in LOGS if name in chosen]


def _stream(seed: int, topic: str, batch: int = 0) -> Generator:
    """Each log has its own random numbers, so leaving one out changes no other."""
    return np.random.default_rng([crc32(topic.encode()), batch, seed])


def _fill(folder: Folder, visitors: int, calendar: Calendar, seed: int, logs: list[str]) -> None:
    _describe_venue(folder, calendar, logs)
    # Everyone comes at least once, so a short log costs more than its days suggest.
    size = BATCH_DEVICE_DAYS // max(calendar.days, 14)
    entries: Ints = np.zeros(calendar.hours, dtype=np.int64)
    for first in range(0, visitors, size):
        progress.step("Simulating visitors", first, visitors)
        tables, came = _batch(range(first, min(first + size, visitors)), calendar, seed, logs)
        entries += came
        for name, rows in tables.items():
            folder.append(name, rows)
    progress.step("Simulating visitors", visitors, visitors)
    counts, people_per_device = count_people(_stream(seed, "counts"), entries)
    folder.append("counts", counts)
    progress.step("Writing tables")
    folder.finish(people_per_device=round(people_per_device, 4))


def _describe_venue(folder: Folder, calendar: Calendar, logs: list[str]) -> None:
    plan = floor_plan(calendar)
    folder.write_text("footfall.toml", _SETTINGS)
    folder.write_text("places.geojson", json.dumps(plan, ensure_ascii=False) + "\n")
    folder.rows["places"] = len(plan["features"])
    folder.append("sensors", sensor_table())
    if "interactions" in logs:
        folder.append("items", item_table())
    if "searches" in logs:
        folder.append("truth/queries", query_table().drop("weight"))


def _batch(
    devices: range, calendar: Calendar, seed: int, logs: list[str]
) -> tuple[dict[str, pl.DataFrame], Ints]:
    """The rows of these devices over all days, and their entries in each hour."""

    def stream(topic: str) -> Generator:
        return _stream(seed, topic, devices.start)

    salt = int(_stream(seed, "addresses").integers(2**32))
    world = make_world(stream("world"), devices, calendar, salt)
    tables = {}
    if "presence" in logs:
        tables["presence"] = presence_table(stream("presence"), world, calendar)
    if "positions" in logs:
        tables["positions"] = position_table(stream("positions"), world)
    if "searches" in logs or "interactions" in logs:
        app = App(stream("app"), world)
        if "searches" in logs:
            tables["searches"], tables["labels"] = app.searches_and_labels(stream("searches"))
        if "interactions" in logs:
            tables["interactions"] = app.interactions(stream("interactions"))
        tables["links"] = app.links()
    tables["visitors"] = visitor_table(stream("visitors"), world.circles, world.ids)
    return tables | truth_tables(world), device_entries(world.visits, calendar)
