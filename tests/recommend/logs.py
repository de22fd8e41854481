"""Small logs and knowledge bases for the recommender's tests."""

import numpy as np
import polars as pl

from footfall.recommend.catalogue import LIMITS, Catalogue
from footfall.recommend.knowledge import FACTS

START, DAY = 1_767_600_000, 86_400
TOPICS = ("sport", "toy", "book")


def facts(*rows):
    return pl.DataFrame(list(rows), FACTS, orient="row")


def catalogue(*rows, met=None):
    table = facts(*rows)
    return Catalogue(met or table["item"].unique().sort().to_list(), table, LIMITS.to_frame())


def visit(visitor, day, items, ratings=None):
    times = [START + round(day * DAY) + 60 * step for step in range(len(items))]
    rated = {} if ratings is None else {"rating": [float(rating) for rating in ratings]}
    return pl.DataFrame({"visitor": visitor, "time": times, "item": items, **rated})


def topical(visitors=90, rated=False, seed=0):
    """Each visitor has two visits, each to one topic's twelve items. Item 0 of each is poor."""
    rng, visits = np.random.default_rng(seed), []
    for visitor in range(visitors):
        for nth, topic in enumerate(rng.permutation(TOPICS)[:2]):
            numbers = rng.permutation(12)[:6]
            ratings = np.where(numbers == 0, 1, rng.integers(4, 6, 6)) if rated else None
            items = [f"{topic}{number}" for number in numbers]
            visits.append(visit(f"v{visitor}", 30 * nth + visitor / 4, items, ratings))
    return pl.concat(visits)


def topic_facts():
    rows = [(f"{topic}{n}", "topic", topic) for topic in TOPICS for n in range(12)]
    return facts(*rows, *((item, "price", str(n * 7 % 36)) for n, (item, _, _) in enumerate(rows)))


def topics_of(items):
    return [item.rstrip("0123456789") for item in items]


def micros(rows):
    return [time * 1_000_000 for time in rows["time"]]
