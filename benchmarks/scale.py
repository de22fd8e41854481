"""`analyze` from 1 to 100 million rows at one crowd density, and `update` with one more day.

python benchmarks/scale.py [MILLIONS...]
"""

import os
import sys
import tempfile
from datetime import timedelta

import polars as pl
from _shared import in_own_process, mall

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


def timed(work):
    return in_own_process(
        "from footfall.cli import main",
        f"try: main({work!r})\nexcept SystemExit as end: assert not end.code",
        runs=1,
    )


if __name__ == "__main__":
    os.environ["FOOTFALL_KEY"] = "benchmark"
    print(
        "| Rows | Polars | `analyze` | Peak | Growth | `--workers 2` | The day alone | `update` | Peak |"
    )
    print("|---|---|---|---|---|---|---|---|---|")
    before = None
    for millions in map(int, sys.argv[1:] or MALLS):
        visitors, days = MALLS[millions]
        folder = mall(f"scale-{millions}", visitors=visitors, days=days, tables=["presence"])
        log, day = str(log_in(folder)), str(next_day(folder, days))
        rows = pl.scan_parquet(log).select(pl.len()).collect().item()
        sort = f"pl.read_parquet({log!r}).sort('visitor', 'time')"
        floor = in_own_process("import polars as pl", sort, runs=1)
        with tempfile.TemporaryDirectory() as scratch:
            out = ["--out", f"{scratch}/all"]
            several, _ = timed(["analyze", str(folder), *out, "--workers", "2"])
            took, peak = timed(["analyze", str(folder), *out])
            added, added_peak = timed(["update", out[1], day])
            plan = [f"--places={folder}/places.geojson", f"--sensors={folder}/sensors.parquet"]
            zone = pl.read_json(f"{scratch}/all/manifest.json")["timezone"].item()
            alone, _ = timed(
                ["analyze", day, *plan, f"--timezone={zone}", "--out", f"{scratch}/day"]
            )
        growth = f"{took / before:.1f}×" if before else ""
        print(
            f"| {rows / 1e6:.1f} million | {floor[0]:.1f} s, {floor[1]:.1f} GB | {took:.1f} s "
            f"| {peak:.1f} GB | {growth} | {several:.1f} s | {alone:.1f} s | {added:.1f} s "
            f"| {added_peak:.1f} GB |",
            flush=True,
        )
        before = took
