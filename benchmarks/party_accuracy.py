"""Pair precision, recall and F1 of `find_parties`, with no thresholds given."""

import polars as pl
from _shared import crowds, mall, real

import footfall


def show(name, found, true):
    print(f"{name:44}", *(f"{score:.3f}" for score in crowds.pair_scores(found, true)))


for scene in ("eth", "zara01", "students03"):
    folder = real("walkers") / scene
    found = crowds.pairs_in(footfall.find_parties(folder / "positions.csv"))
    show(scene, found, crowds.pairs_in(pl.read_csv(folder / "true-parties.csv")))

for store, change in (
    ("store-a", {}),
    ("store-b", {}),
    ("store-b", {"loss": 0.6}),
    ("store-b", {"jitter": 150}),
    ("store-b", {"days": 1, "a_day": 2500}),
):
    log, true = crowds.composed_crowd(real(store), seed=100, **change)
    show(f"{store} composed {change or ''}", crowds.pairs_in(footfall.find_parties(log)), true)

for name, size in (("quiet", {"visitors": 6000}), ("crowded", {"visitors": 12_000, "days": 3})):
    folder = mall(name, seed=100, **size)
    tables = {"places": folder / "places.geojson", "sensors": folder / "sensors.parquet"}
    for log in ("presence", "positions"):
        parties = footfall.find_parties(folder / f"{log}.parquet", **tables)
        show(f"simulated mall, {name}, {log}", *crowds.simulated_pairs(parties, folder))
