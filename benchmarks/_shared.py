"""Timing, peak memory and inputs for the benchmarks."""

import importlib
import subprocess
import sys
import time
from pathlib import Path

from footfall.simulate import simulate

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
crowds = importlib.import_module("crowds")  # logs with known parties

DATA = Path(__file__).resolve().parent / "data"
SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


def real(name):
    if not (SHARED / name).exists():
        print(f"Skipped: ../shared/data/{name} is not there.")
        sys.exit(0)
    return SHARED / name


def mall(name, **arguments):
    """A simulation, made once and kept in benchmarks/data."""
    if not (DATA / name / "truth" / "simulation.json").exists():
        simulate(DATA / name, **{"format": "parquet", **arguments})
    return DATA / name


def best_of(runs, work):
    """The shortest time in seconds, and the last result."""
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return min(times), result


def in_own_process(setup, work, runs=2):
    """Seconds for some code after its setup, and the process's peak gigabytes (on Linux)."""
    script = (
        f"import re, time\n{setup}\nbegan = time.perf_counter()\n{work}\n"
        "took = time.perf_counter() - began\n"
        "peak = re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1]\n"
        "print(took, int(peak) / 2**20)"
    )
    outputs = [subprocess.check_output([sys.executable, "-c", script]) for _ in range(runs)]
    return min(tuple(map(float, output.split()[-2:])) for output in outputs)
