"""Whole commands, start-up included, against Python only importing Polars and Numba."""

import os
import subprocess
import sys
import tempfile

from _shared import best_of, real


def seconds(*arguments, runs=3, **variables):
    environment = os.environ | {"FOOTFALL_KEY": "benchmark"} | variables
    command = [sys.executable, *map(str, arguments)]
    return best_of(
        runs, lambda: subprocess.run(command, env=environment, capture_output=True, check=True)
    )[0]


with tempfile.TemporaryDirectory() as scratch:
    out = ("--out", f"{scratch}/results")
    floor = seconds("-c", "import polars, numba")
    print(f"{'import polars, numba':28}{floor:6.2f} s")
    cold = seconds("-m", "footfall", "demo", *out, runs=1, NUMBA_CACHE_DIR=f"{scratch}/cache")
    print(f"{'demo, compiling':28}{cold:6.2f} s")
    for name, arguments in {
        "--help": ["--help"],
        "demo": ["demo", *out],
        "analyze store-b": ["analyze", real("store-b"), "--timezone", "Asia/Seoul", *out],
        "analyze new-york": ["analyze", real("new-york"), "--checkins", *out],
        "analyze grand-central": ["analyze", real("grand-central"), *out],
        "parties walkers/eth": ["parties", real("walkers/eth/positions.csv")],
        "next evaluate new-york": ["next", "evaluate", real("new-york"), "--checkins"],
    }.items():
        took = seconds("-m", "footfall", *arguments)
        print(f"{name:28}{took:6.2f} s {took / floor:5.1f}×")
