"""Contexts: classes of ontological profiles, each named by what drives it."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from footfall import progress
from footfall.kernels import Floats, Ints, ranges
from footfall.learning.splits import sample
from footfall.recommend.clusters import assign, find_classes, means_and_variances
from footfall.recommend.memory import Memory
from footfall.recommend.rows import owners
from footfall.recommend.visit import Visit
from footfall.tables import MIN_VISITORS
from footfall.wording import listed

_MOST_VISITS = 15_000
_SLIGHT = 0.1  # nats: impacts well below this in all are chance
_MARGIN = 1.0  # deviations: with none, random visits too would fall into contexts
_DRIVES = 0.25  # of a profile
_NO_DRIVER = "no clear driver"
_TYPICAL = 3
TABLE = pl.Schema(
    {
        "context": pl.String(),
        "visits": pl.Int64(),
        "visitors": pl.Int64(),
        "share": pl.Float64(),
        "strength": pl.Float64(),
        "typical": pl.String(),
    }
)


def as_shares(profiles: Floats) -> Floats:
    """A longer visit has larger impacts, but is not of another kind for that."""
    return np.asarray(profiles / (profiles.sum(axis=-1, keepdims=True) + _SLIGHT))


class Profiled(NamedTuple):
    """A sample of the visits with two likes or more."""

    vector: Ints  # on the shelf of visits
    edges: Ints
    item: Ints
    shares: Floats


def profiled_visits(memory: Memory) -> Profiled:
    shelf, impacts = memory.visits, memory.impacts
    likes = np.diff(np.append(0, (shelf.weight > 0).cumsum())[shelf.edges])
    vector = sample(np.flatnonzero(likes >= 2), _MOST_VISITS if len(impacts.attributes) else 0)
    entries = ranges(shelf.edges[vector], shelf.edges[vector + 1])[1]
    item, edges = (
        shelf.item[entries[shelf.weight[entries] > 0]],
        np.append(0, likes[vector].cumsum()),
    )
    profiles, eras = (
        np.zeros((len(vector), len(impacts.attributes))),
        impacts.era_at(shelf.time[vector]),
    )
    for era in np.unique(eras).tolist():
        low, high = np.searchsorted(eras, [era, era + 1])
        profiles[low:high] = impacts.of(edges[low : high + 1], item, era, _MARGIN)
    return Profiled(vector, edges, item, as_shares(profiles))


@dataclass(frozen=True, eq=False)
class Contexts:
    attributes: list[str]
    classes: Floats  # each context's moments
    names: list[str]

    @classmethod
    def none(cls) -> Self:
        return cls([], np.empty((0, 1)), [])

    @classmethod
    def find(cls, memory: Memory) -> Self:
        progress.step("Finding contexts")
        shares, knowledge = profiled_visits(memory).shares, memory.catalogue.knowledge
        if len(shares) == 0:
            return cls.none()
        classes, columns = find_classes(shares), memory.impacts.attributes
        attributes = [knowledge.attributes[column] for column in columns]
        labels = [knowledge.attribute_label(column) for column in columns]
        return cls(attributes, classes, _names(means_and_variances(classes)[0], labels))

    def codes(self, memory: Memory, shares: Floats) -> Ints:
        """Items added since training may have brought other attributes."""
        now = [memory.catalogue.knowledge.attributes[at] for at in memory.impacts.attributes]
        if now != self.attributes:
            shares = shares @ (np.array(now, object)[:, None] == np.array(self.attributes, object))
        return assign(self.classes, shares)

    def name_of(self, visit: Visit) -> str | None:
        if not self.names:
            return None
        edges = np.array([0, len(visit.liked)])
        profile = visit.memory.impacts.of(edges, visit.liked, visit.era, _MARGIN)
        name = self.names[int(self.codes(visit.memory, as_shares(profile))[0])]
        # A blank profile has a likeliest class too, even where every class has a driver.
        return name if profile.any() or name.startswith(_NO_DRIVER) else _NO_DRIVER

    def table(self, memory: Memory) -> pl.DataFrame:
        """A row a context, counted over the sample of visits."""
        visits = profiled_visits(memory)
        if not (self.names and len(visits.vector)):
            return TABLE.to_frame()
        context, visitor = self.codes(memory, visits.shares), memory.visits.visitor[visits.vector]
        means, rows = means_and_variances(self.classes)[0], []
        for code in np.unique(context).tolist():
            name, is_in = self.names[code], context == code
            driver = self.attributes[means[code].argmax()]
            typical = (
                None if name.startswith(_NO_DRIVER) else _typical(memory, visits, is_in, driver)
            )
            counts = int(is_in.sum()), len(np.unique(visitor[is_in]))
            rows.append((name, *counts, is_in.mean(), means[code].max(), typical))
        table = pl.DataFrame(rows, TABLE, orient="row")
        return table.sort("visits", descending=True, maintain_order=True)


def _names(means: Floats, labels: list[str]) -> list[str]:
    """
    >>> _names(np.array([[0.8, 0.1], [0.5, 0.1], [0.4, 0.5], [0.1, 0.1]]), ["genre", "year"])
    ['genre', 'genre, with some year', 'year and genre', 'no clear driver']
    """
    names = [""] * len(means)
    for code in np.argsort(-means.max(axis=1), kind="stable"):
        order = np.argsort(-means[code], kind="stable")
        drivers = [labels[at] for at in order[:3] if means[code, at] >= _DRIVES]
        plain = listed(drivers) or _NO_DRIVER
        lesser = [labels[at] for at in order[len(drivers) :][:1] if means[code, at] >= 0.1]
        choices = [plain, *(f"{plain}, with some {each}" for each in lesser)]
        choices += [f"{plain}, weaker"] * bool(drivers)
        choices += [f"{plain} ({number})" for number in range(2, len(means) + 2)]
        names[code] = next(choice for choice in choices if choice not in names)
    return names


def _typical(memory: Memory, visits: Profiled, is_in: Ints, attribute: str) -> str | None:
    """The values that most visitors kept to within a visit. None is private, or a handful's."""
    knowledge, visit = memory.catalogue.knowledge, owners(visits.edges)
    kept = is_in[visit] & ~memory.catalogue.is_sensitive[visits.item]
    item, graph = visits.item[kept], knowledge.graph
    row, fact = ranges(graph.edges[item], graph.edges[item + 1])
    visit = visit[kept][row]
    visitor = memory.visits.visitor[visits.vector[visit]]
    symbols = (
        pl.DataFrame({"visitor": visitor, "visit": visit, "symbol": graph.symbol[fact]})
        .filter(
            graph.attribute[fact] == knowledge.attributes.index(attribute),
            ~memory.catalogue.is_sensitive_value[graph.symbol[fact]],
        )
        .filter(pl.len().over("visit", "symbol") >= 2)
        .group_by("symbol")
        .agg(visitors=pl.col("visitor").n_unique())
        .filter(pl.col("visitors") >= MIN_VISITORS)
        .sort("visitors", "symbol", descending=[True, False])["symbol"]
    )
    return "; ".join(memory.catalogue.value_name(each) for each in symbols[:_TYPICAL]) or None
