"""A made-up shop whose visits each keep to one value of one attribute."""

import numpy as np
import polars as pl

VALUES = {"maker": 60, "colour": 12, "department": 8, "price": 8}
DAY = 86_400
START = 1_767_600_000


def shop(visits, items=1200, drivers=tuple(VALUES), sizes=(6, 13), noise=0.15, seed=0):
    """Interactions, the items table, and each visit's driver in order of time."""
    rng = np.random.default_rng(seed)
    values = {name: rng.integers(count, size=items) for name, count in VALUES.items()}
    appeal = rng.lognormal(0, 0.5, items)
    rows, truth = [], rng.choice(drivers, visits)
    for visit, driver in enumerate(truth):
        suits = values[driver] == rng.choice(values[driver])
        chance = (1 - noise) * suits * appeal / appeal[suits].sum() + noise * appeal / appeal.sum()
        chosen = rng.choice(items, rng.integers(*sizes), replace=False, p=chance)
        visitor, start = f"v{rng.integers(visits // 3)}", START + visit * DAY // 8
        rows += [(visitor, start + 60 * step, f"i{item}") for step, item in enumerate(chosen)]
    written = {name: [f"{name} {code}" for code in codes] for name, codes in values.items()}
    written["price"] = [f"{10 * band + rng.uniform(1, 9):.2f}" for band in values["price"]]
    table = pl.DataFrame({"item": [f"i{item}" for item in range(items)], **written})
    facts = table.unpivot(index="item", variable_name="attribute")
    return pl.DataFrame(rows, ["visitor", "time", "item"], orient="row"), facts, truth


def found_contexts(model, log):
    """The context that the model gives each visit, in order of time."""
    visits = log.group_by(
        pl.col("time").sub(START).floordiv(DAY // 8).alias("n"), maintain_order=True
    )
    return [
        model.live.recommend([time * 1_000_000 for time in times], items, top=1).context
        for times, items in visits.agg("time", "item").select("time", "item").rows()
    ]
