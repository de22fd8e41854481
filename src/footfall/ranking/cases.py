"""Clicks as rows of a matrix, each with the features that were known just before it."""

from array import array
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
import polars as pl
from scipy import sparse

from footfall import progress
from footfall.kernels import Bools, Ints
from footfall.ranking.context import choose_columns
from footfall.ranking.features import Recipe
from footfall.ranking.logs import Logs
from footfall.ranking.replay import at_each_click
from footfall.tables import MIN_VISITORS
from footfall.visits.rules import USUAL_GAP
from footfall.wording import counted, percent

MAX_ITEMS = 300
MAX_CASES = 300_000
MAX_CELLS = 20_000_000  # cases times items
_MOST_OF_ONE_VISITOR = 5_000


@dataclass(frozen=True)
class Cases:
    """In order of person. `item` and `last` index `items`; `last` is -1 for a visit's first."""

    matrix: sparse.csr_array
    features: list[str]
    items: list[str]
    item: Ints
    last: Ints
    person: Ints
    time: Ints

    def __len__(self) -> int:
        return len(self.item)

    def where(self, kept: Bools) -> "Cases":
        rows = {name: getattr(self, name)[kept] for name in ("item", "last", "person", "time")}
        return replace(self, matrix=self.matrix[kept], **rows)

    def design(self, features: list[str]) -> sparse.csr_array:
        """The columns of some of the features, and then the intercept's."""
        column = {name: index for index, name in enumerate(self.features)}
        chosen = self.matrix[:, [column[name] for name in features]]
        return sparse.hstack([chosen, np.ones((len(self), 1))], format="csr")

    def positions(self, items: list[str]) -> Ints:
        """Where each of our items is among these, or -1; and then -1 for no item."""
        position = {item: index for index, item in enumerate(items)}
        return np.array([*(position.get(item, -1) for item in self.items), -1])

    def clicks_on(self, items: list[str]) -> Ints:
        return np.bincount(self.positions(items)[self.item] + 1, minlength=len(items) + 1)[1:]


def find_cases(logs: Logs, recipe: Recipe) -> Cases:
    features: dict[str, int] = defaultdict(count().__next__)
    items: dict[str, int] = defaultdict(count().__next__)
    columns, values, edges, facts = array("i"), array("d"), array("i", [0]), array("q")
    for (person, time, item), last, known in at_each_click(logs, recipe):
        columns.extend(map(features.__getitem__, known))
        values.extend(known.values())
        edges.append(len(columns))
        facts.extend((items[item], -1 if last is None else items[last], person, time))
    shape = (len(edges) - 1, len(features))
    matrix = sparse.csr_array((np.array(values), np.array(columns), np.array(edges)), shape)
    return Cases(matrix, list(features), list(items), *np.array(facts).reshape(-1, 4).T)


def within_limits(logs: Logs) -> Logs:
    """A large log is thinned to some of its visitors, whole, so that work stays bounded."""
    clicks = logs.clicks
    most = min(MAX_CASES, MAX_CELLS // min(MAX_ITEMS, max(1, clicks["item"].n_unique())))
    if clicks.height <= most:
        return logs
    sizes = clicks.group_by("person").len().sort("person")
    sizes = sizes[np.random.default_rng(0).permutation(sizes.height)]
    chosen = sizes.filter(pl.col("len").clip(0, _MOST_OF_ONE_VISITOR).cum_sum() <= most)
    logs = logs.where(pl.col("person").is_in(chosen["person"].implode()))
    latest = logs.clicks.sort("time", "order", "item").group_by("person").tail(_MOST_OF_ONE_VISITOR)
    progress.note(
        f"Ranking uses {latest.height:,} of {clicks.height:,} interactions: "
        f"those of {counted(chosen.height, 'visitor')} drawn at random."
    )
    return replace(logs, clicks=latest)


def prepare(logs: Logs, context: list[str] | None, visit_gap: float | None) -> tuple[Recipe, Cases]:
    logs = within_limits(logs)
    _tell_weaknesses(logs.clicks)
    columns = choose_columns(logs, context)
    gap = USUAL_GAP if visit_gap is None else visit_gap
    recipe = Recipe(columns, gap, logs.clock.zone, not logs.clock.elapsed)
    return recipe, find_cases(logs, recipe)


def _tell_weaknesses(clicks: pl.DataFrame) -> None:
    counts = clicks["item"].unique_counts()
    if len(counts) > MAX_ITEMS:
        share = percent(int(counts.top_k(MAX_ITEMS).sum()) / clicks.height)
        progress.note(
            f"Only the {MAX_ITEMS} most clicked items are ranked, which have {share} of the "
            "interactions. For a whole catalogue, use footfall recommend."
        )
    if 0 < clicks["person"].n_unique() < MIN_VISITORS:
        progress.note(
            f"With fewer than {MIN_VISITORS} visitors, everyone gets the most clicked items first."
        )
    elif 2 * clicks.select("person", "time", "order").n_unique() < clicks.height:
        progress.note(
            "Most interactions share their time with another of the same visitor, so their "
            "sequence is unknown. If a column gives it, name it with --column order=HEADER."
        )
