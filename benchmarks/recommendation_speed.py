"""One visitor's suggestions, with reasons: on films, and on ten million made-up interactions.

Each call gets plain lists of that visitor's rows, as the server's does.
"""

import resource
import sys
import time

import numpy as np
import polars as pl
from _shared import real

import footfall

ITEMS, ROWS, TOPICS = 100_000, 10_000_000, 500
CALLS = 1_000


def made_up():
    """A year of visits that keep to a topic, with a long tail of items and of visitors."""
    rng = np.random.default_rng(0)
    visit = np.repeat(np.arange(ROWS), rng.geometric(1 / 6, ROWS))[:ROWS]
    visits = visit[-1] + 1
    visitor = (400_000 * rng.random(visits) ** 2).astype(int)
    topic = (TOPICS * rng.random(visits) ** 2).astype(int)[visit]
    topic = np.where(rng.random(ROWS) < 0.8, topic, rng.integers(TOPICS, size=ROWS))
    item = topic + TOPICS * (ITEMS // TOPICS * rng.random(ROWS) ** 2).astype(int)
    start = 1_767_600_000 + rng.integers(365 * 86_400, size=visits)
    step = np.arange(ROWS) - np.searchsorted(visit, visit)
    log = pl.DataFrame({"visitor": visitor[visit], "time": start[visit] + 40 * step, "item": item})
    ids = np.arange(ITEMS)
    facts = pl.DataFrame({"item": ids, "price": rng.lognormal(3, 1, ITEMS).round(2)}).with_columns(
        topic=pl.format("topic {}", pl.Series(ids % TOPICS)),
        brand=pl.format("brand {}", pl.Series(rng.integers(5_000, size=ITEMS))),
    )
    return log, facts.cast(pl.String).unpivot(index="item", variable_name="attribute")


def measure(name, log, items):
    began = time.perf_counter()
    live = footfall.Recommender().fit(log, items=items).live
    live.warm()
    trained = time.perf_counter() - began
    asked = log["visitor"].unique().sort().shuffle(seed=0).head(CALLS).implode()
    columns = [pl.col("time") * 1_000_000, pl.col("item").cast(pl.String), pl.col("^rating$")]
    visitors = log.filter(pl.col("visitor").is_in(asked)).group_by("visitor").agg(*columns)
    times = []
    for _, *rows in visitors.rows():
        began = time.perf_counter()
        live.recommend(*rows, top=10)
        times.append(1000 * (time.perf_counter() - began))
    median, slow = np.quantile(times, [0.5, 0.99])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"{name}: {log.height:,} rows, {len(live.memory.catalogue):,} items, trained in "
        f"{trained:.1f} s, peak {peak:.1f} GB. One call: median {median:.2f} ms, "
        f"mean {np.mean(times):.2f} ms, 99th percentile {slow:.2f} ms"
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or ("simulated", "films"):
        if name == "films":
            ratings = pl.read_csv(real(name) / "ratings.csv")
            ratings.columns = ["visitor", "item", "rating", "time"]
            measure(name, ratings, real(name) / "items.csv")
        else:
            measure(name, *made_up())
