from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from helpers import MONDAY

import footfall

CAROUSELS = ["flights", "hotels", "food", "deals"]


@pytest.fixture(scope="session")
def clicks():
    """People repeat themselves. Otherwise phones favour food, and desks flights."""
    rng, rows = np.random.default_rng(0), []
    for visitor in range(300):
        device = ["phone", "desk"][visitor % 2]
        taste = [0.15, 0.1, 0.7, 0.05] if device == "phone" else [0.7, 0.15, 0.1, 0.05]
        for day in rng.choice(30, 2, replace=False).tolist():
            item = None
            for step in range(rng.integers(1, 5)):
                item = item if item and rng.random() < 0.5 else str(rng.choice(CAROUSELS, p=taste))
                time = MONDAY + timedelta(days=day, hours=8 + visitor % 12, minutes=step)
                rows.append((f"v{visitor}", time, item, device))
    return pl.DataFrame(rows, ["visitor", "time", "item", "device"], orient="row")


@pytest.fixture(scope="session")
def model(clicks):
    return footfall.Ranking().fit(clicks)
