"""`analyze` from 1 to 100 million rows at one crowd density, and `update` with one more day.

python benchmarks/scale.py [1] [10] [100] [brief]
"""

import os
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl
from _shared import DATA, in_own_process, mall

import footfall

# Devices and days that give about 270,000 rows a day.
MALLS = {1: (27_300, 4), 10: (83_600, 37), 100: (110_900, 365)}


def log_in(folder):
    return next(folder.glob("presence*"))


def next_day(folder, days):
    """An earlier day again, with the same devices, as the day after the log's last."""
    file, rows = folder.with_name(f"{folder.name}-next.parquet"), pl.scan_parquet(log_in(folder))
    if not file.exists():
        back = timedelta(days=min(7, days))
        date = pl.col("time").dt.date()
        day = rows.select(date.min()).collect().item() + timedelta(days=days) - back
        rows.filter(date == day).with_columns(pl.col(pl.Datetime) + back).sink_parquet(file)
    return file


def timed(*arguments):
    """Seconds, and the peak gigabytes of the main process."""
    work = f"with suppress(SystemExit): main({list(map(str, arguments))!r})"
    return in_own_process("from contextlib import suppress; from footfall.cli import main", work, 1)


def measured(folder, day):
    log = str(log_in(folder))
    floor = in_own_process(
        "import polars", f"polars.read_parquet({log!r}).sort('visitor', 'time')", 1
    )
    with tempfile.TemporaryDirectory() as scratch:
        out, alone = Path(scratch, "all"), Path(scratch, "day")
        several = timed("analyze", folder, "--out", out, "--workers", 2)
        whole = timed("analyze", folder, "--out", out)
        rows = footfall.Analysis(out).manifest["rows"]["presence"]["read"]
        added = timed("update", out, day)
        assert footfall.Analysis(out).manifest["rows"]["presence"]["read"] > rows
        plan = ["--places", folder / "places.geojson", "--sensors", folder / "sensors.parquet"]
        one_day = timed("analyze", day, *plan, "--timezone", "Europe/Berlin", "--out", alone)
        assert footfall.Analysis(alone).tables
    return rows, floor, whole, several, one_day, added


def brief_visits(days=365, a_day=68_500):
    """A year of visits of four rows, with two visits to a device, as random addresses give."""
    folder, rng = DATA / "scale-brief", np.random.default_rng(0)
    folder.mkdir(exist_ok=True)
    for day in range(days * (not (folder / f"{days - 1:03d}.parquet").exists())):
        sizes = rng.geometric(1 / 4, a_day)
        visit, steps = np.repeat(np.arange(a_day), sizes), rng.integers(30, 400, sizes.sum())
        start = 1_767_600_000 + day * 86_400 + rng.integers(0, 43_200, a_day)
        start -= steps.cumsum()[sizes.cumsum() - sizes]
        rows = {
            "visitor": rng.integers(0, a_day * days * 6 // 10, a_day)[visit],
            "time": start[visit] + steps.cumsum(),
            "dwell": steps // 2,
            "place": (200 * rng.random(len(visit)) ** 2).astype(int),
        }
        pl.DataFrame(rows).sort("time").write_parquet(folder / f"{day:03d}.parquet")
    with tempfile.TemporaryDirectory() as scratch:
        took, peak = timed("analyze", folder, "--timezone", "UTC", "--out", f"{scratch}/out")
        visits, visitors = footfall.Analysis(f"{scratch}/out")["summary"].row(0)[:2]
    print(f"{visits:,} brief visits by {visitors:,} visitors: {took:.0f} s, {peak:.1f} GB")


def malls(sizes):
    print("| Rows | Polars | `analyze` | `--workers 2` | The day alone | `update` | Growth |")
    print("|---" * 7 + "|")
    before = None
    for millions in sizes:
        visitors, days = MALLS[millions]
        folder = mall(f"scale-{millions}", visitors=visitors, days=days, tables=["presence"])
        rows, *runs = measured(folder, next_day(folder, days))
        cells = [f"{took:.1f} s, {peak:.1f} GB" for took, peak in runs]
        growth = f"{runs[1][0] / before:.1f}×" if before else ""
        print(f"| {rows / 1e6:.1f} million |", " | ".join([*cells, growth]), "|", flush=True)
        before = runs[1][0]


if __name__ == "__main__":
    os.environ["FOOTFALL_KEY"] = "benchmark"
    wanted = sys.argv[1:] or [*map(str, MALLS), "brief"]
    if sizes := [int(each) for each in wanted if each != "brief"]:
        malls(sizes)
    if "brief" in wanted:
        brief_visits()
