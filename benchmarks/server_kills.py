"""Twenty times: start a server, send it events from four threads, and kill -9 it."""

import os
import random
import sys
import tempfile
from pathlib import Path

import _shared  # noqa: F401
from helpers import dated, steady
from serving import Server, kill_under_load, stored_events

import footfall

KILLS = 20

os.environ["FOOTFALL_KEY"] = "benchmark"
rng, acknowledged = random.Random(0), set()
with tempfile.TemporaryDirectory() as folder:
    results = footfall.analyze(
        dated(*steady(3)), out=Path(folder, "results"), timezone="UTC"
    ).folder
    for kill in range(KILLS):
        with Server(results, "--workers", 1 + kill % 2) as server:
            acknowledged |= kill_under_load(server, f"run-{kill}", "shop", rng.uniform(0.1, 0.6))
    with Server(results) as server:
        lost = acknowledged - stored_events(server, {visitor for visitor, _ in acknowledged})
print(f"{KILLS} kills: {len(lost):,} of {len(acknowledged):,} acknowledged events were lost.")
sys.exit(bool(lost))
