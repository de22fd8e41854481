"""Precision and recall of the three gap methods as drop-outs grow, on simulated walks.

The truth is the valid pairs of the complete log. Each fix then starts a drop-out at random.
"""

import numpy as np
import polars as pl
from _shared import crowds

import footfall

VISITORS, FIXES, DROP_OUT = 600, 600, 40
LIMITS = {"max_distance": 6, "min_duration": 5, "min_weight": 0.5, "max_gap": 1}

random = np.random.default_rng(0)
turns = random.normal(0, 0.15, (VISITORS, FIXES)).cumsum(axis=1) + random.uniform(
    0, 7, (VISITORS, 1)
)
points = np.stack([np.cos(turns), np.sin(turns)], axis=2).cumsum(axis=1) + random.uniform(
    0, 200, (VISITORS, 1, 2)
)
# Every second visitor follows the one before for a random part of the time, and is otherwise apart.
phase = (np.arange(FIXES) / 150 + random.random((VISITORS // 2, 1))) % 1
apart = np.clip((phase - random.random((VISITORS // 2, 1))) * 150, 0, 30)
points[1::2] = points[::2] + random.normal(0, 0.7, points[::2].shape) + apart[:, :, None]
x, y = points.reshape(-1, 2).T
log = pl.DataFrame(
    {
        "visitor": np.repeat(np.arange(VISITORS), FIXES),
        "time": np.tile(np.arange(FIXES), VISITORS),
        "x": x,
        "y": y,
    }
)


def pairs(frame, gaps):
    return set(
        footfall.mine_groups(frame, gaps=gaps, **LIMITS).pairs.select("visitor", "other").rows()
    )


truth = pairs(log, "proportional")
print(
    f"{len(truth)} true pairs. Precision / recall:\nlost   proportional   pessimistic        linear"
)
for share in (0.1, 0.2, 0.4, 0.6):
    begins = random.random(log.height) < 1 - (1 - share) ** (1 / DROP_OUT)
    lost = np.convolve(begins, np.ones(DROP_OUT))[: log.height] > 0
    scores = (
        crowds.pair_scores(pairs(log.filter(~lost), gaps), truth)
        for gaps in ("proportional", "pessimistic", "linear")
    )
    print(
        f"{lost.mean():4.0%}",
        *(f"   {precision:.2f} / {recall:.2f}" for precision, recall, _ in scores),
    )
