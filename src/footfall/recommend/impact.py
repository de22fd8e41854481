"""Impact: how far each attribute steered a visit. A visit's impacts are its ontological profile."""

import numpy as np

from footfall.kernels import Floats, Ints, kernel
from footfall.recommend.catalogue import Catalogue
from footfall.recommend.knowledge import Graph
from footfall.recommend.shelf import Shelf

LONGEST = 48  # a longer visit is judged by its latest items
_SIZES = np.array([1, 2, 3, 4, 5, 6, 8, 11, 16, 24, LONGEST])
_RANDOM_VISITS = 200  # of each size
_ERA_ROWS, _MOST_ERAS = 10_000, 8
_MOST_ATTRIBUTES = 16


class Impacts:
    """KL divergence from an expected distribution, less that of random visits of the same size.

    Popularity drifts, so the log is cut into eras that each have their own.
    """

    def __init__(self, catalogue: Catalogue, visits: Shelf, expected: str) -> None:
        self._knowledge = knowledge = catalogue.knowledge
        self.attributes = _telling_attributes(catalogue)
        eras = int(np.clip(len(visits.item) // _ERA_ROWS, 1, _MOST_ERAS))
        eras = eras if expected == "popularity" else 1
        cuts = np.linspace(0, len(visits.item), eras + 1).astype(int)
        self._era_starts = visits.time[np.searchsorted(visits.edges, cuts[1:-1], "right") - 1]
        self.log_expected, self._by_chance = [], []
        for era in range(eras):
            chance = catalogue.is_offered / catalogue.is_offered.sum()
            if expected == "popularity":
                rows = slice(cuts[era], cuts[era + 1])
                liked = np.bincount(visits.item[rows], visits.weight[rows] > 0, len(catalogue))
                chance = 0.1 * chance + 0.9 * liked / max(1, liked.sum())
            mass = self._symbol_mass(chance)
            mass = (mass > 0).astype(float) if expected == "uniform" else mass
            totals = np.bincount(knowledge.symbol_attribute, mass)[knowledge.symbol_attribute]
            self.log_expected.append(np.log(np.maximum(mass, 1e-12) / np.maximum(totals, 1e-12)))
            self._by_chance.append(self._of_random_visits(chance, era))

    def _symbol_mass(self, chance: Floats) -> Floats:
        """An item's values of one attribute share its mass."""
        graph, subject = self._knowledge.graph, self._knowledge.subject
        begins = (np.diff(subject, prepend=-1) != 0) | (np.diff(graph.attribute, prepend=-1) != 0)
        run = begins.cumsum() - 1
        return np.bincount(graph.symbol, chance[subject] / np.bincount(run)[run]).astype(float)

    def _of_random_visits(self, chance: Floats, era: int) -> Floats:
        """The divergence's mean and deviation, by attribute and by size from 0 on."""
        sizes = np.repeat(_SIZES, _RANDOM_VISITS)
        item = np.random.default_rng(0).choice(len(chance), sizes.sum(), p=chance / chance.sum())
        drawn = self.divergences(np.append(0, sizes.cumsum()), item, era)[0]
        drawn = drawn.reshape(len(_SIZES), _RANDOM_VISITS, len(self.attributes))
        measured = np.hstack([drawn.mean(axis=1), drawn.std(axis=1)])
        steps = np.log(np.arange(LONGEST + 1).clip(1))
        by_size = [np.interp(steps, np.log(_SIZES), column) for column in measured.T]
        return np.array(by_size).reshape(2, len(self.attributes), LONGEST + 1)

    def era_at(self, time: Ints | int) -> Ints:
        return np.searchsorted(self._era_starts, time, "right")

    def divergences(self, edges: Ints, item: Ints, era: int) -> tuple[Floats, Ints]:
        """For each visit and attribute: the divergence, and how many items have the attribute."""
        column = np.full(len(self._knowledge.attributes), -1)
        column[self.attributes] = np.arange(len(self.attributes))
        graph, item = self._knowledge.graph, item.astype(np.int32)
        return _divergences(
            graph, edges, item, column, len(self.attributes), self.log_expected[era]
        )

    def of(self, edges: Ints, item: Ints, era: int, margin: float = 0) -> Floats:
        """A row for each visit, and a column for each of `attributes`.

        `margin` takes that many of chance's deviations off as well.
        """
        divergence, counts = self.divergences(edges, item, era)
        mean, deviation = self._by_chance[era][:, np.arange(len(self.attributes)), counts]
        # One item shows no preference among its own attributes.
        return np.where(counts > 1, np.maximum(divergence - mean - margin * deviation, 0), 0)

    def rarity(self, symbols: Ints, era: int) -> Floats:
        return -self.log_expected[era][symbols]


def _telling_attributes(catalogue: Catalogue) -> Ints:
    """The commonest of those that part the items into groups: no constants, no serial numbers."""
    knowledge = catalogue.knowledge
    holders = np.bincount(knowledge.graph.symbol, catalogue.is_offered[knowledge.subject])
    attribute = knowledge.symbol_attribute
    facts, values = np.bincount(attribute, holders), np.bincount(attribute, holders > 0)
    telling = np.flatnonzero((values > 1) & (values < facts))
    return np.sort(telling[np.argsort(-facts[telling], kind="stable")][:_MOST_ATTRIBUTES])


@kernel
def _divergences(
    graph: Graph, edges: Ints, item: Ints, column: Ints, columns: int, log_expected: Floats
) -> tuple[Floats, Ints]:
    divergence = np.zeros((len(edges) - 1, columns))
    counts = np.zeros((len(edges) - 1, columns), np.int64)
    mass = np.zeros(len(log_expected))
    for visit in range(len(edges) - 1):
        first = max(edges[visit], edges[visit + 1] - LONGEST)
        for row in range(first, edges[visit + 1]):
            fact, end = graph.edges[item[row]], graph.edges[item[row] + 1]
            while fact < end:
                begin, at = fact, column[graph.attribute[fact]]
                while fact < end and graph.attribute[fact] == graph.attribute[begin]:
                    fact += 1
                if at >= 0:
                    counts[visit, at] += 1
                    for each in range(begin, fact):
                        mass[graph.symbol[each]] += 1 / (fact - begin)
        for row in range(first, edges[visit + 1]):
            for fact in range(graph.edges[item[row]], graph.edges[item[row] + 1]):
                symbol, at = graph.symbol[fact], column[graph.attribute[fact]]
                if mass[symbol] > 0:
                    share = mass[symbol] / counts[visit, at]
                    divergence[visit, at] += share * (np.log(share) - log_expected[symbol])
                    mass[symbol] = 0
    return divergence, counts
