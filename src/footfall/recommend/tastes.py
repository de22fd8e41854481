"""What the knowledge base says: which values a visitor favours, and which items have them."""

import numpy as np

from footfall.kernels import Floats, Ints, kernel, ranges
from footfall.recommend.knowledge import Graph
from footfall.recommend.visit import Visit

_KIN_ITEMS, _KIN_VALUES, _KIN_EACH = 5, 6, 8
_COMPARED = 4
_DOUBT = 5.0  # a visitor starts with this many items' worth of everyone's taste
_RAREST = 1e-4


def kin(visit: Visit) -> Ints:
    """Items that share the visit's most telling values. This is how a new item gets a hearing."""
    knowledge, liked = visit.memory.catalogue.knowledge, visit.liked[-_KIN_ITEMS:]
    edges = knowledge.graph.edges
    held = knowledge.graph.symbol[ranges(edges[liked], edges[liked + 1])[1]]
    symbols, counts = np.unique(held, return_counts=True)
    weight = visit.attribute_weights[knowledge.symbol_attribute[symbols]]
    telling = counts * weight * visit.memory.impacts.rarity(symbols, visit.era)
    symbols = symbols[np.argsort(-telling, kind="stable")[:_KIN_VALUES]]
    edges, holders = visit.memory.holders
    stop = np.minimum(edges[symbols + 1], edges[symbols] + _KIN_EACH)
    return holders[ranges(edges[symbols], stop)[1]]


def likeness(visit: Visit, item: Ints) -> tuple[Floats, Floats]:
    """Each item's mean and greatest similarity to the visit's latest likes."""
    liked = visit.liked[-_COMPARED:]
    similar = visit.similarity(liked, item)
    similar[liked[:, None] == item] = 0
    return similar.sum(axis=0) / max(1, len(liked)), similar.max(axis=0, initial=0)


def lift(visit: Visit, liked: Ints, fading: float, item: Ints) -> Floats:
    """The log of how much commoner each item's values are among some likes than expected."""
    knowledge = visit.memory.catalogue.knowledge
    log_expected = visit.memory.impacts.log_expected[visit.era]
    return _lift(knowledge.graph, len(knowledge.attributes), log_expected, liked, fading, item)


@kernel
def _lift(
    graph: Graph, attributes: int, log_expected: Floats, liked: Ints, fading: float, item: Ints
) -> Floats:
    counts, totals = np.zeros(len(log_expected), np.float32), np.zeros(attributes)
    weight = 1.0
    for each in liked[::-1]:
        for fact in range(graph.edges[each], graph.edges[each + 1]):
            counts[graph.symbol[fact]] += weight
            totals[graph.attribute[fact]] += weight
        weight *= fading
    lifts = np.zeros(len(item))
    for at in range(len(item)):
        low, high = graph.edges[item[at]], graph.edges[item[at] + 1]
        for fact in range(low, high):
            symbol = graph.symbol[fact]
            seen = counts[symbol] / max(np.exp(log_expected[symbol]), _RAREST)
            lifts[at] += np.log((seen + _DOUBT) / (totals[graph.attribute[fact]] + _DOUBT))
        lifts[at] /= np.sqrt(max(1, high - low))  # many facts mostly say the same thing again
    return lifts
