"""From a log's rows to a trained model."""

import numpy as np

from footfall import progress
from footfall.kernels import Ints
from footfall.recommend.cases import validation_visits
from footfall.recommend.contexts import Contexts
from footfall.recommend.live import Live
from footfall.recommend.memory import Memory, Settings
from footfall.recommend.options import RecommendOptions
from footfall.recommend.rows import Rows, owners
from footfall.recommend.scale import Scale
from footfall.recommend.shops import shops_of_sensors
from footfall.recommend.sources import Log
from footfall.recommend.tuning import Tuning, tune

CASES = 2_000  # validation visits
_REPEATED = 0.01  # of rows, in a log whose items are had again and again
_SAMPLE = 200_000


def remember(log: Log, rows: Rows, options: RecommendOptions) -> Memory:
    progress.step("Indexing visits")
    scale = Scale.of(rows.rating, options.liked_from)
    if scale is not None and options.liked_from is None:
        likes = "all are likes"
        if scale.liked_from > scale.low:
            likes = f"{scale.liked_from:g} or more is a like"
        progress.note(f"Of ratings from {scale.low:g} to {scale.high:g}, {likes} (--liked-from).")
    repeats = log.venue is not None or (scale is None and _has_repeats(rows))
    settings = Settings(
        visit_gap=log.reading["visit_gap"],
        repeats=repeats if options.repeats is None else options.repeats == "allow",
        neighbours=options.neighbours,
        last_visits=options.last_visits,
        depth=options.depth,
        expected=options.expected,
    )
    return Memory(rows, log.catalogue, scale, settings, log.until)


def train(log: Log, memory: Memory, method: str, validation: Ints | None = None) -> Live:
    if validation is None:
        validation = validation_visits(memory.rows, CASES)
    needs_tuning = method in ("auto", "sclt", "sclt0")
    tuning = tune(memory, validation, with_blend=method == "auto") if needs_tuning else Tuning()
    suggests, sensors = log.reading["suggest"], shops_of_sensors(log.venue)
    return Live(memory, method, tuning, Contexts.find(memory), suggests, sensors)


def _has_repeats(rows: Rows) -> bool:
    visitor = owners(rows.visit_edges[rows.visitor_edges])[:_SAMPLE].astype(np.int64)
    pairs = visitor << 32 | rows.item[:_SAMPLE]
    return len(np.unique(pairs)) < (1 - _REPEATED) * len(pairs)
