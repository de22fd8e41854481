"""Suggestions for a whole log, as a table, each made by the call that the server makes."""

from functools import partial
from itertools import zip_longest
from typing import Any

import polars as pl

from footfall import progress
from footfall.kernels import ints
from footfall.recommend.live import Live
from footfall.recommend.processes import in_processes
from footfall.recommend.rows import Rows
from footfall.recommend.sources import Log

_COLUMNS = pl.Schema(
    {
        "person": pl.Int64(),
        "rank": pl.Int64(),
        "item": pl.String(),
        "score": pl.Float64(),
        "reason": pl.String(),
        "rating": pl.Float64(),
        "context": pl.String(),
    }
)
_BATCH = 200  # people


def predictions(live: Live, log: Log, top: int) -> pl.DataFrame:
    """For each id in the log. Linked ids get the same suggestions."""
    memory, ids = live.memory, log.ids
    rows, at = log.rows(memory.catalogue), max(log.until, memory.trained_until)
    people = int(ints(ids["person"]).max()) + 1

    live.warm()
    answers = partial(_answers, live, rows, range(people), _BATCH, top, at)
    parts: list[pl.DataFrame] = []
    for part in in_processes(answers, -(-people // _BATCH)):
        progress.step("Suggesting", len(parts) * _BATCH, people)
        parts.append(part)
    absent = ["rating"] * (memory.scale is None) + ["context"] * (not live.contexts.names)
    return ids.join(pl.concat(parts), "person", maintain_order="left_right").drop("person", *absent)


def _answers(
    live: Live, rows: Rows, people: range, size: int, top: int, at: int, batch: int
) -> pl.DataFrame:
    found: list[tuple[Any, ...]] = []
    for person in people[batch * size : (batch + 1) * size]:
        items, scores, reasons, ratings, context = live.answer(rows.of_visitor(person), top, at)
        suggestions = enumerate(zip_longest(items, scores, reasons, ratings or []), 1)
        found += [(person, rank, *each, context) for rank, each in suggestions]
    return pl.DataFrame(found, _COLUMNS, orient="row")
